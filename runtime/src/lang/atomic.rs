//! Atomic operations on buffers, globals and shared memory.
//!
//! Each update returns the value that was there before. Updates are relaxed: they never race with each other, but order
//! no other memory. For that, use [`store()`] and [`load()`], or [fences](crate::fence).
//!
//! ```
//! use warpsmith::prelude::*;
//!
//! #[kernel]
//! fn keep_odd(values: &[u32], kept: &mut [u32], count: &mut usize) {
//!     for i in grid_stride(values.len()) {
//!         if values[i] % 2 == 1 {
//!             kept[atomic::add(count, 1)] = values[i];
//!         }
//!     }
//! }
//!
//! # let stream = Device::simulator().default_stream();
//! let (values, mut kept, mut count) = (stream.upload(&[1, 2, 3, 4])?, stream.zeros(4)?, stream.zeros(1)?);
//! stream.launch(1, 32, keep_odd(&values, &mut kept, &mut count))?;
//! assert_eq!(stream.download(&count)?, [2]);
//! # Ok::<(), warpsmith::Error>(())
//! ```

use warpsmith_compiler::ir::{Atomic, Effect};
use warpsmith_macros::library;

use super::mirror::primitives::negated;
use crate::front::description::Intrinsic;
use crate::{Argument, Element, Integer, Number};

mod sealed {
    use super::*;

    #[library(twins)]
    pub trait Addend: Element + Argument {
        const ATOMIC_ADDITION: Atomic = Atomic::Add;

        fn additive_inverse(value: Self) -> Self {
            negated(value)
        }
    }
}
pub(super) use sealed::Addend;

/// What [`add()`] and [`sub()`] take: an [`AtomicNumber`], or with the feature `half`, an `f16` or a `bf16`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a GPU has no atomic arithmetic on `{Self}`",
    note = "use a number of 32 or 64 bits, and give a generic type the bound `atomic::AtomicNumber`"
)]
pub trait AtomicAdd: Addend {}

/// A number that the hardware can update atomically: any of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "a GPU has no atomic arithmetic on `{Self}`",
    note = "use a number of 32 or 64 bits, and give a generic type the bound `atomic::AtomicNumber`"
)]
pub trait AtomicNumber: Number + AtomicAdd {}

/// An integer that the hardware can update atomically: any of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "a GPU has no such atomic operation on `{Self}`",
    note = "use an integer of 32 or 64 bits, and give a generic type the bound `atomic::AtomicInteger`"
)]
pub trait AtomicInteger: AtomicNumber + Integer {}

macro_rules! implement {
    ($name:ident for $($ty:ty)*) => { $(impl $name for $ty {})* };
}
implement!(Addend for u32 u64 usize i32 i64 isize f32 f64);
implement!(AtomicAdd for u32 u64 usize i32 i64 isize f32 f64);
implement!(AtomicNumber for u32 u64 usize i32 i64 isize f32 f64);
implement!(AtomicInteger for u32 u64 usize i32 i64 isize);

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident$(<$generic:ident: $bound:ident>)?($ty:ty) = $op:ident;)*) => {$(
        $(#[$doc])*
        #[library]
        pub fn $name$(<$generic: $bound>)?(target: &mut $ty, value: $ty) -> $ty {
            intrinsic!(Intrinsic::Effect(Effect::Atomic(Atomic::$op)))
        }
    )*};
}

/// Adds `value` to `target`. Integers wrap.
#[library]
pub fn add<T: AtomicAdd>(target: &mut T, value: T) -> T {
    intrinsic!(Intrinsic::Effect(Effect::Atomic(T::ATOMIC_ADDITION)))
}

updates! {
    /// Replaces `target` with `value`.
    exchange<T: AtomicNumber>(T) = Exchange;
    /// Lowers `target` to `value`, if that is less. As with `f32::min`, a NaN loses to a number.
    min<T: AtomicNumber>(T) = Min;
    /// Raises `target` to `value`, if that is greater. As with `f32::max`, a NaN loses to a number.
    max<T: AtomicNumber>(T) = Max;
    /// Clears the bits of `target` that are clear in `value`.
    and<T: AtomicInteger>(T) = And;
    /// Sets the bits of `target` that are set in `value`.
    or<T: AtomicInteger>(T) = Or;
    /// Flips the bits of `target` that are set in `value`.
    xor<T: AtomicInteger>(T) = Xor;
    /// Counts up to `value` and starts again: stores `if old >= value { 0 } else { old + 1 }`.
    inc(u32) = Inc;
    /// Counts down from `value` and starts again: stores `if old == 0 || old > value { value } else { old - 1 }`.
    dec(u32) = Dec;
}

/// Subtracts `value` from `target`, as [`add()`] adds.
#[library(device_only)]
pub fn sub<T: AtomicAdd>(target: &mut T, value: T) -> T {
    add(target, T::additive_inverse(value))
}

/// Replaces `target` with `new` if it is `expected`. It did so if the result is `expected`.
#[library]
pub fn compare_and_swap<T: AtomicInteger>(target: &mut T, expected: T, new: T) -> T {
    intrinsic!(Intrinsic::Effect(Effect::CompareSwap))
}

/// Reads `source`. If that gives what a [`store()`] wrote, this thread also sees all that came before that store.
#[library]
pub fn load<T: Number>(source: &T) -> T {
    intrinsic!(Intrinsic::AtomicLoad { ordered: true })
}

/// Writes `target`, and publishes all that this thread has done to whichever thread [`load()`]s it.
#[library]
pub fn store<T: Number>(target: &mut T, value: T) {
    intrinsic!(Intrinsic::Effect(Effect::AtomicStore { ordered: true }))
}

/// Reads `source` without racing with other atomics, and orders nothing.
#[library]
pub fn load_relaxed<T: Number>(source: &T) -> T {
    intrinsic!(Intrinsic::AtomicLoad { ordered: false })
}

/// Writes `target` without racing with other atomics, and orders nothing. Many threads may set one flag this way.
#[library]
pub fn store_relaxed<T: Number>(target: &mut T, value: T) {
    intrinsic!(Intrinsic::Effect(Effect::AtomicStore { ordered: false }))
}
