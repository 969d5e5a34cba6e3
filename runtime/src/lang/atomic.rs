//! Atomic operations on buffers and shared memory.

use warpsmith_macros::library;

use crate::Number;
use crate::front::description::Intrinsic;
use crate::ir::Atomic;

/// A number that the hardware can update atomically: any of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "a GPU has no atomic arithmetic on `{Self}`",
    note = "use a number of 32 or 64 bits, and give a generic type the bound `atomic::AtomicNumber`"
)]
pub trait AtomicNumber: Number {}

macro_rules! implement {
    ($name:ident for $($ty:ty)*) => { $(impl $name for $ty {})* };
}
implement!(AtomicNumber for u32 u64 usize i32 i64 isize f32 f64);

/// Adds `value` to `target` in one step, and returns what was there before. Integers wrap.
#[library]
pub fn add<T: AtomicNumber>(target: &mut T, value: T) -> T {
    intrinsic!(Intrinsic::Atomic(Atomic::Add))
}
