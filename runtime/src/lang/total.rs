//! What an iterator's `sum` and `product` can give.

use warpsmith_macros::library;

use crate::front::description::Intrinsic;
use crate::{DeviceType, Number};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot make a sum or a product of type `{Self}`",
    label = "not a number",
    note = "use `fold`, or give a generic type the bound `Number`"
)]
pub trait Total: DeviceType + Sized {
    /// The type that the total is kept in until the last item.
    type Running: Number;

    fn widened(item: Self) -> Self::Running;
    fn rounded(total: Self::Running) -> Self;
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Number> Total for T {
    type Running = T;

    fn widened(item: T) -> T {
        intrinsic!(Intrinsic::Identity)
    }

    fn rounded(total: T) -> T {
        intrinsic!(Intrinsic::Identity)
    }
}
