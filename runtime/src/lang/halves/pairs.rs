//! Two halves in one 32-bit word, which a GPU computes with in one instruction.
//!
//! A pair is held as that word. As two numbers it would be taken apart and put together again in every loop iteration.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, MulAssign, Sub, SubAssign};

use half::{bf16, f16};
use warpsmith_compiler::ir::{Half, Packed, Pairwise, Scalar, eval};
use warpsmith_macros::{DeviceType, library};

use crate::front::description::Intrinsic;
use crate::lang::mirror::compare::DevicePartialEq;
use crate::lang::mirror::operators::traits::*;

/// Defines each operation on words, for the host and as an intrinsic.
macro_rules! on_words {
    ($format:ident: $($name:ident = $op:ident),*) => {$(
        #[inline]
        pub fn $name(a: u32, b: u32, c: u32) -> u32 {
            eval::packed(Packed::Halves(Half::$format, Pairwise::$op), Scalar::U32, a.into(), b.into(), c.into()) as u32
        }

        #[library(twins)]
        pub fn $name(a: u32, b: u32, c: u32) -> u32 {
            intrinsic!(Intrinsic::Packed(Packed::Halves(Half::$format, Pairwise::$op)))
        }
    )*};
}

/// The twins are written out so that rustc does not offer a pair for every type that lacks an operator.
macro_rules! operators {
    ($pair:ident in $words:ident: $($binary:ident $twin:ident $method:ident, $assign:ident $assign_twin:ident $update:ident;)*) => {$(
        impl $binary for $pair {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self { bits: $words::$method(self.bits, other.bits, 0) }
            }
        }

        impl $assign for $pair {
            #[inline]
            fn $update(&mut self, other: Self) {
                self.bits = $words::$method(self.bits, other.bits, 0);
            }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl $twin<$pair> for $pair {
            fn $method(self, other: $pair) -> Self::Output { Self { bits: $words::$method(self.bits, other.bits, 0) } }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl $assign_twin<$pair> for $pair {
            fn $update(&mut self, other: $pair) { self.bits = $words::$method(self.bits, other.bits, 0); }
        }
    )*};
}

macro_rules! pair {
    ($(#[$doc:meta])* $pair:ident of $half:ident as $format:ident in $words:ident) => {
        mod $words {
            use super::*;

            on_words!($format: add = Add, sub = Sub, mul = Mul, mul_add = MulAdd, min = Min, max = Max);
        }

        $(#[$doc])*
        ///
        /// `+`, `-`, `*` and the methods work on the low numbers and on the high ones. Each rounds once, to nearest with ties
        /// to even, keeps subnormal numbers, and gives every NaN as `0x7FFF`. So the host, the simulator and every GPU give
        /// the same bits. It needs the feature `half`.
        #[derive(Clone, Copy, Default, DeviceType)]
        #[repr(transparent)]
        pub struct $pair {
            bits: u32,
        }

        #[library]
        impl $pair {
            /// The pair of these two. In memory, `low` comes first.
            #[must_use]
            pub fn new(low: $half, high: $half) -> Self {
                Self { bits: low.to_bits() as u32 | (high.to_bits() as u32) << 16 }
            }

            /// The pair that has `value` twice.
            #[must_use]
            pub fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// The pair with these bits, of which the low 16 are its low number.
            #[must_use]
            pub const fn from_bits(bits: u32) -> Self {
                Self { bits }
            }

            /// The word that holds both numbers.
            #[must_use]
            pub const fn to_bits(self) -> u32 {
                self.bits
            }

            /// The first number.
            #[must_use]
            pub fn low(self) -> $half {
                $half::from_bits(self.bits as u16)
            }

            /// The second number.
            #[must_use]
            pub fn high(self) -> $half {
                $half::from_bits((self.bits >> 16) as u16)
            }

            /// `self * factor + addend`, rounded once.
            #[must_use]
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self { bits: $words::mul_add(self.bits, factor.bits, addend.bits) }
            }

            /// The lesser in each place. A NaN loses to a number, and -0.0 is less than 0.0.
            #[must_use]
            pub fn min(self, other: Self) -> Self {
                Self { bits: $words::min(self.bits, other.bits, 0) }
            }

            /// The greater in each place. A NaN loses to a number, and 0.0 is greater than -0.0.
            #[must_use]
            pub fn max(self, other: Self) -> Self {
                Self { bits: $words::max(self.bits, other.bits, 0) }
            }
        }

        operators! {
            $pair in $words:
            Add DeviceAdd add, AddAssign DeviceAddAssign add_assign;
            Sub DeviceSub sub, SubAssign DeviceSubAssign sub_assign;
            Mul DeviceMul mul, MulAssign DeviceMulAssign mul_assign;
        }

        /// Whether both numbers are equal, as halves.
        impl PartialEq for $pair {
            fn eq(&self, other: &Self) -> bool {
                (self.low() == other.low()) & (self.high() == other.high())
            }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for $pair {
            fn eq(&self, other: &Self) -> bool { (self.low() == other.low()) & (self.high() == other.high()) }
        }

        impl fmt::Debug for $pair {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($pair)).field(&self.low()).field(&self.high()).finish()
            }
        }
    };
}

pair! {
    /// Two `f16`s in one 32-bit word: CUDA's `__half2`.
    ///
    /// ```
    /// use warpsmith::half::f16;
    /// use warpsmith::math::F16x2;
    ///
    /// let x = F16x2::new(f16::ONE, f16::from_f32(3.0));
    /// assert_eq!(x.mul_add(x, x).high(), f16::from_f32(12.0));
    /// ```
    F16x2 of f16 as F16 in f16_words
}

pair! {
    /// Two `bf16`s in one 32-bit word: CUDA's `__nv_bfloat162`.
    Bf16x2 of bf16 as Bf16 in bf16_words
}
