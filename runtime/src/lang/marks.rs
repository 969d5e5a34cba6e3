//! What expansions use to find out whether a macro, a trait or a function is marked `#[device]`.

/// The value that a marked macro leads to, when a twin asks it for its rules.
pub struct Expanded;

#[diagnostic::on_unimplemented(
    message = "device code can call this macro only if its `macro_rules!` is marked `#[device]`",
    label = "not a `#[device]` macro",
    note = "for another crate's macro, write a `#[device]` macro or function that does the same"
)]
pub trait Marked {}

#[diagnostic::do_not_recommend]
impl Marked for Expanded {}

pub fn marked(_: impl Marked) {}

/// Leads from the number of a function that has the name of a crate to the type `T` that holds its twin.
pub trait Holds<const KEY: u64, T> {
    type Holder;
}

/// Stands in for the macro that such a function declares.
#[doc(hidden)]
#[macro_export]
macro_rules! __usual_holder {
    ($usual:ty) => {
        $usual
    };
}

/// Stands in for the macro that a `#[device]` trait declares, and gives the impl's error in place of its twins.
#[doc(hidden)]
#[macro_export]
macro_rules! __unmarked_trait {
    ({ $($error:tt)* } $twins:tt) => { $($error)* };
    ($($block:tt)*) => {};
}

pub use {__unmarked_trait as unmarked_trait, __usual_holder as usual_holder};
