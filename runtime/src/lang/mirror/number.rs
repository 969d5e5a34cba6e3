//! The methods that integers and floats both have, each in its own way. A `Number` bound brings these twins.

use warpsmith_macros::library;

use super::primitives::select;
use crate::{Float, Integer, Number};

#[library(twins)]
pub trait NumberTwins: Sized {
    fn div_euclid(self, other: Self) -> Self;
    fn rem_euclid(self, other: Self) -> Self;
    fn midpoint(self, other: Self) -> Self;
}

#[library(twins)]
fn integer_div_euclid<T: Integer>(a: T, b: T) -> T {
    let quotient = a / b;
    select(a % b < T::ZERO, select(b < T::ZERO, quotient.wrapping_add(T::ONE), quotient.wrapping_sub(T::ONE)), quotient)
}

#[library(twins)]
fn integer_rem_euclid<T: Integer>(a: T, b: T) -> T {
    let rest = a % b;
    select(rest < T::ZERO, rest.wrapping_add(select(b < T::ZERO, b.wrapping_neg(), b)), rest)
}

/// Rounds towards zero.
#[library(twins)]
fn integer_midpoint<T: Integer>(a: T, b: T) -> T {
    let floor = (a ^ b).wrapping_shr(1).wrapping_add(a & b);
    select(floor < T::ZERO, floor.wrapping_add((a ^ b) & T::ONE), floor)
}

#[library(twins)]
fn float_div_euclid<T: Float>(a: T, b: T) -> T {
    let quotient = (a / b).trunc();
    select(a % b < T::ZERO, select(b > T::ZERO, quotient - T::ONE, quotient + T::ONE), quotient)
}

#[library(twins)]
fn float_rem_euclid<T: Float>(a: T, b: T) -> T {
    let rest = a % b;
    select(rest < T::ZERO, rest + b.abs(), rest)
}

/// Halving first would lose a subnormal's last bit, so it is kept for sums that overflow.
#[library(twins)]
fn float_midpoint<T: Float>(a: T, b: T) -> T {
    let (sum, half) = (a + b, 0.5f32.cast::<T>());
    select(sum.is_finite(), sum * half, a * half + b * half)
}

macro_rules! numbers {
    ($($ty:ty)*: $div_euclid:ident, $rem_euclid:ident, $midpoint:ident) => {$(
        #[library(twins)]
        impl NumberTwins for $ty {
            fn div_euclid(self, other: Self) -> Self { $div_euclid(self, other) }
            fn rem_euclid(self, other: Self) -> Self { $rem_euclid(self, other) }
            fn midpoint(self, other: Self) -> Self { $midpoint(self, other) }
        }
    )*};
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize: integer_div_euclid, integer_rem_euclid, integer_midpoint);
numbers!(f32 f64: float_div_euclid, float_rem_euclid, float_midpoint);
