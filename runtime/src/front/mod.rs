//! What expansions name, and lowering to IR.

use std::any::TypeId;

use crate::ir;

/// A type that device code can use.
pub trait DeviceType {}

/// A type that buffers and shared memory may hold.
///
/// # Safety
/// Every bit pattern must be a valid value.
pub unsafe trait Element: DeviceType + Copy + Send + Sync + 'static {}

/// A type that a launch may pass by value.
///
/// # Safety
/// It must hold no reference.
pub unsafe trait Argument: DeviceType + Copy {}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl DeviceType for $ty {}
        // SAFETY: every bit pattern is a number.
        unsafe impl Element for $ty {}
    )*};
}
numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

/// One instance of a kernel, before lowering.
#[derive(Clone, Copy)]
pub struct KernelRef {
    /// The same for every call of this instance, and for no other.
    pub id: TypeId,
    pub name: &'static str,
    /// Gives simplified, verified IR. Slow: keep the result.
    pub lower: fn() -> Result<ir::Kernel, Box<ir::Refusal>>,
}

/// Appends the words that the kernel's parameters take for `value`.
pub fn encode_argument<T: Argument>(_value: &T, _words: &mut Vec<u64>) {}
