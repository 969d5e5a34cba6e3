//! The methods of floats.

use std::cmp::Ordering;
use std::num::FpCategory;

use warpsmith_compiler::ir::{Binary, Math, Unary};
use warpsmith_macros::library;

use super::integer::ByteTwins;
use super::primitives::select;
use crate::front::description::Intrinsic;
use crate::lang::number::IntegerMethods;
use crate::{Float, Integer, Number};

#[library(twins)]
fn has_sign_bit<T: Integer>(bits: T) -> bool {
    bits.cast::<T::Signed>() < <T::Signed>::ZERO
}

/// An integer that orders floats as `total_cmp` does.
#[library(twins)]
fn rank<T: Float>(value: T) -> u64 {
    let bits = value.to_bits().cast::<u64>().wrapping_shl(64u32.wrapping_sub(<T::Bits>::BITS));
    select(value.is_sign_negative(), !bits, bits | 0x8000_0000_0000_0000)
}

#[rustfmt::skip]
#[library(twins)]
pub trait FloatTwins: Float {
    fn abs(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Abs)) }
    fn sqrt(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Sqrt)) }
    fn floor(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Floor)) }
    fn ceil(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Ceil)) }
    fn trunc(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Trunc)) }
    fn round(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Round)) }
    fn round_ties_even(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::RoundTiesEven)) }
    fn copysign(self, sign: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Copysign)) }
    fn mul_add(self, factor: Self, addend: Self) -> Self { intrinsic!(Intrinsic::MulAdd) }
    fn to_bits(self) -> Self::Bits { intrinsic!(Intrinsic::Bitcast) }
    fn from_bits(bits: Self::Bits) -> Self { intrinsic!(Intrinsic::Bitcast) }

    fn exp(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Exp))) }
    fn exp2(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Exp2))) }
    fn exp_m1(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::ExpM1))) }
    fn ln(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Ln))) }
    fn ln_1p(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Ln1p))) }
    fn log2(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Log2))) }
    fn log10(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Log10))) }
    fn cbrt(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Cbrt))) }
    fn sin(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Sin))) }
    fn cos(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Cos))) }
    fn tan(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Tan))) }
    fn asin(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Asin))) }
    fn acos(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Acos))) }
    fn atan(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Atan))) }
    fn sinh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Sinh))) }
    fn cosh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Cosh))) }
    fn tanh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Tanh))) }
    fn asinh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Asinh))) }
    fn acosh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Acosh))) }
    fn atanh(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Math(Math::Atanh))) }
    fn powf(self, exponent: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Powf)) }
    fn atan2(self, x: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Atan2)) }
    fn hypot(self, other: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Hypot)) }
    fn log(self, base: Self) -> Self { self.ln() / base.ln() }
    fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }

    fn fract(self) -> Self { self - self.trunc() }
    fn recip(self) -> Self { Self::ONE / self }
    fn signum(self) -> Self { select(self.is_nan(), Self::NAN, Self::ONE.copysign(self)) }
    fn to_degrees(self) -> Self { self * Self::DEGREES_PER_RADIAN }
    fn to_radians(self) -> Self { self * Self::RADIANS_PER_DEGREE }

    fn is_nan(self) -> bool { self != self }
    fn is_finite(self) -> bool { self.abs() < Self::INFINITY }
    fn is_infinite(self) -> bool { self.abs() == Self::INFINITY }
    fn is_normal(self) -> bool { self.is_finite() & (self.abs() >= Self::MIN_POSITIVE) }
    fn is_subnormal(self) -> bool { (self != Self::ZERO) & (self.abs() < Self::MIN_POSITIVE) }
    fn is_sign_negative(self) -> bool { has_sign_bit(self.to_bits()) }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
    fn total_cmp(&self, other: &Self) -> Ordering { rank(*self).cmp(&rank(*other)) }

    fn classify(self) -> FpCategory {
        match self.abs() {
            size if size.is_nan() => FpCategory::Nan,
            size if size == Self::INFINITY => FpCategory::Infinite,
            size if size == Self::ZERO => FpCategory::Zero,
            size if size < Self::MIN_POSITIVE => FpCategory::Subnormal,
            _ => FpCategory::Normal,
        }
    }

    fn next_up(self) -> Self {
        let (bits, one) = (self.to_bits(), <Self::Bits>::ONE);
        let next = select(self == Self::ZERO, one, select(has_sign_bit(bits), bits.wrapping_sub(one), bits.wrapping_add(one)));
        select(self < Self::INFINITY, Self::from_bits(next), self)
    }

    fn next_down(self) -> Self { -(-self).next_up() }

    /// By repeated squaring, in the order that rustc's own runtime multiplies.
    fn powi(self, n: i32) -> Self {
        let (mut base, mut rest, mut power) = (self, n.unsigned_abs(), Self::ONE);
        loop {
            if rest & 1 == 1 {
                power *= base;
            }
            rest = rest.wrapping_shr(1);
            if rest == 0 {
                break if n < 0 { power.recip() } else { power };
            }
            base *= base;
        }
    }
}

impl<T: Float> FloatTwins for T {}

/// What the float of `N` bytes has, but the bound `Float` does not.
#[rustfmt::skip]
#[library(twins)]
pub trait NamedFloatTwins<const N: usize>: Float<Bits: ByteTwins<N>> {
    fn to_int_unchecked<I: Integer>(self) -> I { self.cast() }
    fn to_le_bytes(self) -> [u8; N] { self.to_bits().to_le_bytes() }
    fn to_be_bytes(self) -> [u8; N] { self.to_bits().to_be_bytes() }
    fn to_ne_bytes(self) -> [u8; N] { self.to_bits().to_ne_bytes() }
    fn from_le_bytes(bytes: [u8; N]) -> Self { Self::from_bits(<Self::Bits>::from_le_bytes(bytes)) }
    fn from_be_bytes(bytes: [u8; N]) -> Self { Self::from_bits(<Self::Bits>::from_be_bytes(bytes)) }
    fn from_ne_bytes(bytes: [u8; N]) -> Self { Self::from_bits(<Self::Bits>::from_ne_bytes(bytes)) }
}

impl NamedFloatTwins<4> for f32 {}
impl NamedFloatTwins<8> for f64 {}
