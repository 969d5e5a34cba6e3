//! The twins of the methods of `f16` and `bf16`.

use std::cmp::Ordering;

use half::{bf16, f16};
use warpsmith_compiler::ir::{Half, Unary};
use warpsmith_macros::library;

use crate::Element;
use crate::front::Encoded;
use crate::front::description::Intrinsic;
use crate::lang::mirror::primitives::select;

const SIGN: u16 = 0x8000;

/// `value` without the low 32 bits, which the crate's portable conversions from `f64` ignore.
#[library(twins)]
fn high_word(value: f64) -> f64 {
    select(value.is_nan(), value, f64::from_bits(value.to_bits() & 0xFFFF_FFFF_0000_0000))
}

/// `value` if an `f32` holds it, or else its odd neighbour. That is never a tie, so it rounds on as `value` would.
#[library(twins)]
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (size, wanted) = (nearest.abs() as f64, value.abs());
    let towards_zero = nearest.to_bits().wrapping_sub((size > wanted) as u32);
    f32::from_bits(towards_zero | (size != wanted) as u32)
}

/// Whether this host's `f16::from_f64` sees that a number is 2^-`BIT` above a tie. The crate's answer depends on the
/// processor, so it is asked.
#[library(twins)]
fn host_sees<const BIT: u32>() -> bool {
    intrinsic!(Intrinsic::Constant(|| {
        let tie = 1.0 + f16::EPSILON.to_f64() / 2.0;
        Encoded::of(&(f16::from_f64(tie + 1.0 / (1u64 << BIT) as f64) > f16::ONE))
    }))
}

#[rustfmt::skip]
#[library(twins)]
pub trait HalfTwins: Element {
    const HALF_FORMAT: Half;
    const INFINITY_BITS: u16 = Self::HALF_FORMAT.infinity();

    fn from_bits(bits: u16) -> Self { intrinsic!(Intrinsic::Bitcast) }
    fn to_bits(self) -> u16 { intrinsic!(Intrinsic::Bitcast) }
    fn from_f32(value: f32) -> Self { intrinsic!(Intrinsic::Unary(Unary::ToHalf(Self::HALF_FORMAT))) }
    fn to_f32(self) -> f32 { intrinsic!(Intrinsic::Unary(Unary::FromHalf(Self::HALF_FORMAT))) }
    fn from_f64(value: f64) -> Self { Self::from_f64_const(value) }
    fn to_f64(self) -> f64 { self.to_f32() as f64 }
    fn from_f32_const(value: f32) -> Self { Self::from_f32(value) }
    fn to_f32_const(self) -> f32 { self.to_f32() }
    fn from_f64_const(value: f64) -> Self { Self::from_f32(rounded_to_odd(high_word(value))) }
    fn to_f64_const(self) -> f64 { self.to_f64() }

    fn is_nan(self) -> bool { self.to_bits() & !SIGN > Self::INFINITY_BITS }
    fn is_infinite(self) -> bool { self.to_bits() & !SIGN == Self::INFINITY_BITS }
    fn is_finite(self) -> bool { self.to_bits() & !SIGN < Self::INFINITY_BITS }
    fn is_normal(self) -> bool { self.is_finite() & (self.to_bits() & Self::INFINITY_BITS != 0) }
    fn is_sign_negative(self) -> bool { self.to_bits() & SIGN != 0 }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
    fn copysign(self, sign: Self) -> Self { Self::from_bits(self.to_bits() & !SIGN | sign.to_bits() & SIGN) }
    fn signum(self) -> Self { select(self.is_nan(), self, Self::from_f32(1.0).copysign(self)) }

    // Of two zeros these keep `self`, which `f32`'s need not.
    fn min(self, other: Self) -> Self { select(self.is_nan() | (other.to_f32() < self.to_f32()), other, self) }
    fn max(self, other: Self) -> Self { select(self.is_nan() | (other.to_f32() > self.to_f32()), other, self) }
    fn clamp(self, min: Self, max: Self) -> Self { Self::from_f32(self.to_f32().clamp(min.to_f32(), max.to_f32())) }

    fn total_cmp(&self, other: &Self) -> Ordering {
        let rank = |x: Self| select(x.is_sign_negative(), !x.to_bits(), x.to_bits() | SIGN);
        rank(*self).cmp(&rank(*other))
    }
}

#[library(twins)]
impl HalfTwins for f16 {
    const HALF_FORMAT: Half = Half::F16;

    fn from_f64(value: f64) -> Self {
        if host_sees::<52>() {
            Self::from_f32(rounded_to_odd(value))
        } else if host_sees::<23>() {
            Self::from_f32(value as f32)
        } else {
            Self::from_f64_const(value)
        }
    }
}

impl HalfTwins for bf16 {
    const HALF_FORMAT: Half = Half::Bf16;
}
