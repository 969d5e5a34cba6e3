//! The methods of integers, against std's. Overflow follows the profile on both sides, so these hold in any profile.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid::{Flat, mix};
use warpsmith_tests::{agree, grid};

use super::samples::samples;

fn edges<T: Integer>() -> Vec<T> {
    let small = [0, 1, 2, 7, 10, -1, -2, T::BITS as i32 - 1, T::BITS as i32].map(Number::cast);
    let large = [T::MIN + T::ONE, T::ONE << (T::BITS - 1), T::MAX, T::MAX.isqrt() + T::ONE];
    small.into_iter().chain(large).collect()
}

/// The methods that the `Integer` bound has, after the head of a `grid!`.
macro_rules! shared_methods {
    ($a:ident $b:ident: $($head:tt)*) => {
        grid!($($head)* [
            ($a.wrapping_add($b), $a.checked_add($b)), ($a.saturating_add($b), $a.overflowing_add($b)),
            ($a.wrapping_sub($b), $a.checked_sub($b)), ($a.saturating_sub($b), $a.overflowing_sub($b)),
            ($a.wrapping_mul($b), $a.checked_mul($b)), ($a.saturating_mul($b), $a.overflowing_mul($b)),
            $a.wrapping_div($b), $a.saturating_div($b), $a.overflowing_div($b), $a.div_euclid($b),
            $a.wrapping_rem($b), $a.overflowing_rem($b), $a.rem_euclid($b), ($a.checked_div($b), $a.checked_rem($b)),
            ($a.wrapping_div_euclid($b), $a.overflowing_div_euclid($b)),
            ($a.wrapping_rem_euclid($b), $a.overflowing_rem_euclid($b)),
            ($a.checked_div_euclid($b), $a.checked_rem_euclid($b)),
            (($a.wrapping_shl($b.cast()), $a.checked_shl($b.cast())), ($a.overflowing_shl($b.cast()), $a.unbounded_shl($b.cast()))),
            (($a.wrapping_shr($b.cast()), $a.checked_shr($b.cast())), ($a.overflowing_shr($b.cast()), $a.unbounded_shr($b.cast()))),
            ($a.rotate_left($b.cast()), $a.rotate_right($b.cast())), $a.pow($b.cast()),
            (($a.wrapping_pow($b.cast()), $a.checked_pow($b.cast())), ($a.overflowing_pow($b.cast()), $a.saturating_pow($b.cast()))),
            ($a.wrapping_neg(), ($a.checked_neg(), $a.overflowing_neg())), ($a.reverse_bits(), $a.swap_bytes()),
            (($a.count_ones(), $a.count_zeros()), (($a.leading_zeros(), $a.leading_ones()), ($a.trailing_zeros(), $a.trailing_ones()))),
            $a.isqrt(), $a.ilog2(), $a.ilog10(), $a.ilog($b), ($a.to_be(), $a.to_le()),
            ($a.checked_ilog2(), ($a.checked_ilog10(), $a.checked_ilog($b))),
            (($a.min($b), $a.max($b)), ($a.midpoint($b), $a.abs_diff($b))), $a.clamp($b, 100u8.cast()),
        ])
    };
}

#[test]
fn the_integer_bound_has_the_shared_methods() {
    shared_methods!(a b: for T: Integer = u8, u16, u32, u64, usize, i8, i16, i32, i64, isize; edges, |a, b|);
}

#[test]
fn integers_of_128_bits_have_them_too() {
    shared_methods!(a b: for T: Integer = u128, i128; samples, |a, b|);
}

#[test]
fn named_types_have_them_too() {
    shared_methods!(a b: edges::<i32>(), |a, b: i32|);
}

macro_rules! signed {
    ($($ty:ident)*) => {$(
        grid!(edges::<$ty>(), |a, b: $ty| [
            a.abs(), ((a.wrapping_abs(), a.checked_abs()), (a.overflowing_abs(), a.saturating_abs())),
            ((a.unsigned_abs(), a.cast_unsigned()), (a.saturating_neg(), a.signum())), (a.is_negative(), a.is_positive()),
            ($ty::from_be_bytes(a.to_le_bytes()), $ty::from_ne_bytes(a.to_be_bytes())), [a, b].iter().sum::<$ty>(),
        ]);
    )*};
}

#[test]
fn methods_of_signed_integers() {
    signed!(i8 i16 i32 i64 i128 isize);
}

macro_rules! unsigned {
    ($($ty:ident)*) => {$(
        grid!(edges::<$ty>(), |a, b: $ty| [
            a.div_ceil(b), a.next_multiple_of(b), a.is_multiple_of(b), a.next_power_of_two(),
            (a.is_power_of_two(), a.checked_next_power_of_two()), a.checked_add_signed(b.cast_signed()),
            (a.wrapping_add_signed(b.cast_signed()), a.saturating_add_signed(b.cast_signed())),
            (a.to_ne_bytes()[0], $ty::from_le_bytes(a.to_be_bytes())), [a, b].into_iter().product::<$ty>(),
        ]);
    )*};
}

#[test]
fn methods_of_unsigned_integers() {
    unsigned!(u8 u16 u32 u64 u128 usize);
}

#[test]
fn the_number_bound_has_what_floats_share() {
    grid!(for T: Number = u8, i32, u64; edges, |a, b| [
        a.div_euclid(b), a.rem_euclid(b), a.midpoint(b), T::min(a, b), [a, b].iter().sum::<T>(),
        [a, b].iter().copied().fold(T::LOWEST, T::max), (a.cast::<f32>(), a.cast::<i8>()), (&a).midpoint(T::HIGHEST),
    ]);
}

#[test]
fn methods_by_path_and_on_references() {
    grid!(edges::<i16>(), |a, b: i16| [
        (i16::max(a, b), i16::wrapping_mul(a, b)),
        (u32::from(a as u8), f32::from(a)),
        {
            let wide: i64 = a.into();
            wide
        },
        (std::cmp::min(a, b), std::cmp::max(a, b)),
        (&a).pow(2),
        (&&a).rem_euclid(b),
        a.cmp(&b) as i8,
        [a, b].iter().zip(&[b, 3]).map(|(x, y)| *x.max(y)).fold(0, mix),
        [a, b].iter().map(|x| x.abs_diff(3)).map(u32::from).map(u32::count_ones).fold(0, mix),
        {
            let (mut x, mut y) = (a, b);
            std::mem::swap(&mut x, &mut y);
            (std::mem::replace(&mut x, 1), (x, y))
        },
    ]);
}

#[test]
fn overflow_inside_a_method_follows_the_profile() {
    if cfg!(debug_assertions) {
        agree!((a: i8 = -128) -> i8 { a.abs() } => fault Overflow);
        agree!((a: u8 = 3) -> u8 { a.pow(6) } => fault Overflow);
        agree!((a: u8 = 23) -> u8 { (0..=a).sum() } => fault Overflow);
    } else {
        agree!((a: i8 = -128) -> i8 { a.abs() } => -128);
        agree!((a: u8 = 3) -> u8 { a.pow(6) } => 217);
        agree!((a: u8 = 23) -> u8 { (0..=a).sum() } => 20);
    }
}
