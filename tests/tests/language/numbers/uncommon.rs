//! The less common methods of integers and floats, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use std::num::FpCategory;

use warpsmith::prelude::*;
use warpsmith_tests::grid::Flat;
use warpsmith_tests::{agree, grid};

use super::samples::samples;

/// One grid for both integers of each width: `a` and `b` are unsigned, and `x` and `y` are their bits as `S`.
macro_rules! both_signs {
    ($($unsigned:ty, $signed:ty);*: |$a:ident, $b:ident, $x:ident, $y:ident| $rows:tt) => {$(
        both_signs!(@one $unsigned, $signed, $a $b $x $y $rows);
    )*};
    (@one $unsigned:ty, $signed:ty, $a:ident $b:ident $x:ident $y:ident [$($row:expr),* $(,)?]) => {{
        type U = $unsigned;
        type S = $signed;
        grid!(samples::<U>(), |$a, $b: U| [$({ let ($x, $y) = ($a as S, $b as S); let _ = ($x, $y); $row }),*]);
    }};
}

#[test]
fn mixed_signs_bounds_and_unchecked_arithmetic() {
    both_signs!(u8, i8; u64, i64; u128, i128: |a, b, x, y| [
        ((U::min_value(), U::max_value()), (S::min_value(), S::max_value())), (U::from_be(a), S::from_le(y)),
        (a.checked_next_multiple_of(b), (a.overflowing_add_signed(y), x.checked_isqrt())),
        ((x.overflowing_add_unsigned(b), x.wrapping_add_unsigned(b)), (x.checked_add_unsigned(b), x.saturating_add_unsigned(b))),
        ((x.overflowing_sub_unsigned(b), x.wrapping_sub_unsigned(b)), (x.checked_sub_unsigned(b), x.saturating_sub_unsigned(b))),
        // SAFETY: the operands are too small to overflow.
        unsafe { (((a / 2).unchecked_add(b / 2), (x / 2).unchecked_sub(y / 2)), (a / 4).unchecked_mul(b & 3)) },
    ]);
}

#[rustversion::since(1.93)]
#[test]
fn methods_that_are_newer_than_the_oldest_supported_rust() {
    both_signs!(u8, i8; u32, i32; u64, i64; u128, i128: |a, b, x, y| [
        ((a.carrying_add(b, false), a.carrying_add(b, true)), (a.borrowing_sub(b, false), a.borrowing_sub(b, true))),
        (a.carrying_mul(b, a), (a.carrying_mul_add(b, U::MAX, U::MAX), a.carrying_mul_add(b, !b, a))),
        ((a.overflowing_sub_signed(y), a.wrapping_sub_signed(y)), (a.checked_sub_signed(y), a.saturating_sub_signed(y))),
        a.checked_signed_diff(b), a.strict_add_signed(y), a.strict_sub_signed(y), x.strict_add_unsigned(b),
        x.strict_sub_unsigned(b), a.strict_add(b), x.strict_sub(y), x.strict_mul(y), a.strict_neg(), x.strict_abs(),
        x.strict_div(y), x.strict_rem(y), x.strict_div_euclid(y), x.strict_rem_euclid(y),
        a.strict_shl(b as u32), x.strict_shr(b as u32), x.strict_pow(b as u32),
        // SAFETY: the amounts are below every width, and the negated number is not the lowest.
        unsafe { ((a.unchecked_shl(b as u32 & 7), x.unchecked_shr(b as u32 & 7)), (x | 1).unchecked_neg()) },
    ]);
}

#[rustversion::since(1.95)]
#[test]
fn only_zero_and_one_are_bools() {
    agree!((a: i8 = -1) -> [u8; 4] { [a, a + 1, a + 2, a + 3].map(|n| bool::try_from(n).map_or(9, u8::from)) } => [9, 0, 1, 9]);
}

macro_rules! floats {
    ($($ty:ident)*) => {$({
        let sizes = [0.0, $ty::from_bits(1), $ty::MIN_POSITIVE.next_down(), $ty::MIN_POSITIVE, 1.0, 77.9, $ty::MAX, $ty::INFINITY];
        let values: Vec<_> = sizes.into_iter().flat_map(|size| [size, -size]).chain([$ty::NAN]).collect();
        grid!(values, |a, b: $ty| [
            (a.next_up(), a.next_down()), (a.classify() as u8, a.classify() == b.classify()),
            matches!(a.classify(), FpCategory::Zero | FpCategory::Subnormal),
            ($ty::from_le_bytes(a.to_ne_bytes()), ($ty::from_be_bytes(a.to_le_bytes()), $ty::from_ne_bytes(a.to_be_bytes()))),
            // SAFETY: the number is in the range of an `i8`.
            if a.abs() < 100.0 { unsafe { a.to_int_unchecked::<i8>() } } else { 0 },
        ]);
    })*};
}

#[test]
fn neighbours_categories_and_bytes_of_floats() {
    floats!(f32 f64);
    let fault = agree!((a: f32 = 1e-40, b: FpCategory = FpCategory::Nan) -> u8 { panic!("{:?} {b:?}", a.classify()) } => fault Panic);
    assert!(fault.to_string().contains("Subnormal Nan"), "{fault}");
}

#[device]
trait Field {
    type Real: Float;

    fn size(self) -> Self::Real;
}

#[device]
impl Field for [f32; 2] {
    type Real = f32;

    fn size(self) -> f32 {
        self[0] * self[0] + self[1] * self[1]
    }
}

#[test]
fn an_associated_type_has_the_methods_of_its_bound() {
    #[device]
    fn norm<T: Field>(value: T) -> T::Real {
        value.size().sqrt().max(T::Real::ONE).mul_add(T::Real::ONE, T::Real::abs(-T::Real::ONE)).next_up().next_down()
    }

    agree!((a: f32 = 3.0) -> f32 { norm([a, 4.0]) } => 6.0);
}
