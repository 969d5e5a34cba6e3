//! What a probe calls in place of a function that has no twin, so that the error says to add `#[device]`.
//!
//! Nothing implements these traits: they exist for their messages.

use crate::front::description::{Refused, Twin};

#[diagnostic::on_unimplemented(
    message = "device code cannot call this host function",
    label = "not a `#[device]` function",
    note = "if it is yours, add `#[device]` to it",
    note = "if it is std's or another crate's, call it on the host and pass the result to the kernel, or write your own"
)]
pub trait DeviceFunction {}

#[diagnostic::on_unimplemented(
    message = "device code cannot call this method of `{Self}`",
    label = "not a `#[device]` method",
    note = "if it is yours, add `#[device]` to the `impl` and to any `trait` that declares it",
    note = "if it is std's or another crate's, call it on the host and pass the result to the kernel, or write your own"
)]
pub trait HasDeviceAttributeOnItsImpl {}

#[diagnostic::on_unimplemented(
    message = "device code cannot call this method of `{Self}`",
    label = "not a `#[device]` method",
    note = "std's needs a heap, which device code lacks; fill an array or a buffer in a `for` loop"
)]
pub trait WithoutHeap {}

#[diagnostic::on_unimplemented(
    message = "device code cannot call this method of `{Self}`",
    label = "not a `#[device]` method",
    note = "std's stable sorts need a heap, which device code lacks; use `sort_unstable`, `sort_unstable_by` or `sort_unstable_by_key`"
)]
pub trait DeviceSort {}

macro_rules! slice_methods {
    ($bound:ident, $receiver:ty: $($name:ident($($arg:ident)?))*) => {$(
        fn $name<$($arg,)? R>(self: $receiver $(, _: $arg)?) -> Twin<R, Refused, $receiver>
        where
            Self: $bound,
        {
            Twin::refused()
        }
    )*};
}

/// The twins of slice methods that people try. A slice is always behind a reference, and for those rustc shows our
/// message only if the method exists.
pub trait SliceRefusals {
    slice_methods!(WithoutHeap, &Self: to_vec_on_device());
    slice_methods! {
        DeviceSort, &mut Self: sort_on_device() sort_by_on_device(F) sort_by_key_on_device(F)
    }
}

impl<T> SliceRefusals for [T] {}

macro_rules! stand_ins {
    ($($name:ident($($arg:ident)*))*) => {$(
        pub enum $name {}

        impl $name {
            #[allow(clippy::too_many_arguments, reason = "as many as the call has")]
            pub fn on_device<$($arg,)* R>($(_: $arg),*) -> Twin<R, Refused>
            where
                for<'any> Self: DeviceFunction,
            {
                Twin::refused()
            }
        }
    )*};
}

stand_ins! {
    Takes0() Takes1(A) Takes2(A B) Takes3(A B C) Takes4(A B C D) Takes5(A B C D E) Takes6(A B C D E F)
    Takes7(A B C D E F G) Takes8(A B C D E F G H)
}
