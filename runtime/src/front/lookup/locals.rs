//! Confirms that no item of a block hides a local variable from outside it.

/// What a probe binds a local's name to, just outside a block that has items.
pub struct Local;

#[diagnostic::on_unimplemented(
    message = "this names an item of the block, which hides the local variable of the same name",
    label = "not the local variable",
    note = "rename the item or the variable"
)]
pub trait IsLocal {}

#[diagnostic::do_not_recommend]
impl IsLocal for Local {}

pub fn still_local(_: impl IsLocal) {}
