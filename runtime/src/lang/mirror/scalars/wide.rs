//! `u128` and `i128`, with the routines that lowering calls for their longer operations.

use warpsmith_compiler::ir::{Binary, Scalar, Unary};
use warpsmith_macros::library;

use crate::front::description::Callee;
use crate::front::numeric::Routine;
use crate::front::probe::{callee_of, never};
use crate::front::ty::Ty;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::mirror::primitives::{add_overflows, mul_high, mul_overflows, quotient, select, smaller};
use crate::lang::number::IntegerMethods;
use crate::{Argument, DeviceType, Element, Float, Integer, Number};

const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

#[library]
fn words<T: Integer>(value: T) -> (u64, u64) {
    (value.cast(), value.wrapping_shr(64).cast())
}

#[library]
fn product(a: u64, b: u64) -> u128 {
    (a as u128).wrapping_mul(b as u128)
}

#[library(twins)]
fn joined(low: u64, high: u64) -> u128 {
    (high as u128).wrapping_shl(64) | low as u128
}

#[library(twins)]
fn negated_if<T: Integer>(is_negative: bool, value: T) -> T {
    select(is_negative, value.wrapping_neg(), value)
}

#[library(twins)]
fn magnitude<T: Integer>(value: T) -> u128 {
    negated_if(value < T::ZERO, value).cast()
}

/// The high half of the exact product of two 128-bit integers.
#[library]
pub fn high_product<T: Integer>(a: T, b: T) -> T {
    let ((a_low, a_high), (b_low, b_high)) = (words(a), words(b));
    let first = product(a_high, b_low).wrapping_add(product(a_low, b_low).wrapping_shr(64));
    let second = product(a_low, b_high).wrapping_add(first as u64 as u128);
    let high = product(a_high, b_high).wrapping_add(first.wrapping_shr(64)).wrapping_add(second.wrapping_shr(64));
    // The bits of a negative factor stand for 2^128 more than it is.
    let excess = |factor: T, other: T| if factor < T::ZERO { other } else { T::ZERO };
    high.cast::<T>().wrapping_sub(excess(a, b)).wrapping_sub(excess(b, a))
}

/// One step of long division in base 2^32: the quotient and remainder of `rest * 2^32 + digit`. The divisor's top bit
/// is set, and `rest` is below it, so an estimate from its top digit is at most two too high.
#[library(twins)]
fn next_digit(rest: u64, digit: u32, divisor: u64) -> (u64, u64) {
    let mut estimate = smaller(quotient(rest, divisor.wrapping_shr(32)), u32::MAX as u64);
    let mut left = ((rest as u128).wrapping_shl(32) | digit as u128).wrapping_sub(product(estimate, divisor)) as i128;
    #[unroll]
    for _ in 0..2 {
        estimate = estimate.wrapping_sub((left < 0) as u64);
        left = left.wrapping_add(select(left < 0, divisor, 0) as i128);
    }
    (estimate, left as u64)
}

/// `dividend / divisor`, where that fits in 64 bits.
#[library(twins)]
fn short_quotient(dividend: u128, divisor: u64) -> u64 {
    let spare = divisor.leading_zeros();
    let ((low, high), divisor) = (words(dividend.wrapping_shl(spare)), divisor.wrapping_shl(spare));
    let (upper, rest) = next_digit(high, low.wrapping_shr(32) as u32, divisor);
    upper.wrapping_shl(32) | next_digit(rest, low as u32, divisor).0
}

/// The quotient and the remainder. `b` is not zero.
#[library(twins)]
fn divide(a: u128, b: u128) -> (u128, u128) {
    let ((a_low, a_high), spare) = (words(a), words(b).1.leading_zeros());
    // `top` is all of a divisor that fits in a word, and else its leading 64 bits.
    let (is_short, top) = (words(b).1 == 0, words(b.wrapping_shl(spare)).1);
    let upper = if is_short & (a_high >= top) { quotient(a_high, top) } else { 0 };
    let dividend = select(is_short, joined(a_low, a_high.wrapping_sub(upper.wrapping_mul(top))), a.wrapping_shr(1));
    let lower = short_quotient(dividend, top);
    // With a long divisor that is at most one too high, so one less is at most one too low.
    let estimate =
        joined(select(is_short, lower, lower.wrapping_shr(63u32.wrapping_sub(spare)).saturating_sub(1)), upper);
    let rest = a.wrapping_sub(estimate.wrapping_mul(b));
    let is_low = !is_short & (rest >= b);
    (estimate.wrapping_add(is_low as u128), rest.wrapping_sub(select(is_low, b, 0)))
}

/// Each means what the IR's operation of that name would, with 128 bits. Users cannot call these.
#[library(twins)]
trait Routines: Integer {
    fn ones(self) -> u32 {
        let (low, high) = words(self);
        low.count_ones().wrapping_add(high.count_ones())
    }

    fn zeros_above(self) -> u32 {
        let (low, high) = words(self);
        select(high == 0, low.leading_zeros().wrapping_add(64), high.leading_zeros())
    }

    fn zeros_below(self) -> u32 {
        let (low, high) = words(self);
        select(low == 0, high.trailing_zeros().wrapping_add(64), low.trailing_zeros())
    }

    fn sum_overflows(self, other: Self) -> bool {
        let sum = self.wrapping_add(other);
        if Self::IS_SIGNED { (self ^ sum) & (other ^ sum) < Self::ZERO } else { self > !other }
    }

    fn difference_overflows(self, other: Self) -> bool {
        if Self::IS_SIGNED { (self ^ other) & (self ^ self.wrapping_sub(other)) < Self::ZERO } else { self < other }
    }

    fn product_overflows(self, other: Self) -> bool {
        if Self::IS_SIGNED {
            return high_product(self, other) != self.wrapping_mul(other).wrapping_shr(127);
        }
        // Each term folds away for factors that were widened from 64 bits.
        let ((a_low, a_high), (b_low, b_high)) = (words(self), words(other));
        let middle = a_high.wrapping_mul(b_low).wrapping_add(a_low.wrapping_mul(b_high));
        ((a_high != 0) & (b_high != 0))
            | mul_overflows(a_high, b_low)
            | mul_overflows(a_low, b_high)
            | add_overflows(mul_high(a_low, b_low), middle)
    }

    fn high_half(self, other: Self) -> Self {
        high_product(self, other)
    }

    fn divided(self, other: Self) -> Self {
        negated_if((self ^ other) < Self::ZERO, divide(magnitude(self), magnitude(other)).0.cast())
    }

    fn left_over(self, other: Self) -> Self {
        negated_if(self < Self::ZERO, divide(magnitude(self), magnitude(other)).1.cast())
    }

    /// Keeps the leading 64 bits, and sets the last of them if any later one is set. So the one rounding is right.
    fn to_float<F: Float>(self) -> F {
        let size = magnitude(self);
        let dropped = 64u32.wrapping_sub(words(size).1.leading_zeros());
        let kept = size.wrapping_shr(dropped) as u64 | (size.trailing_zeros() < dropped) as u64;
        let scale = f64::from_bits((dropped as u64).wrapping_add(1023).wrapping_shl(52)).cast::<F>();
        kept.cast::<F>() * select(self < Self::ZERO, -scale, scale)
    }

    /// Each step is exact. A NaN fails both comparisons, and gives two words of zero.
    fn from_float(value: f64) -> Self {
        let high = (value.abs() * (1.0 / TWO_TO_THE_64)) as u64;
        let low = (value.abs() - high as f64 * TWO_TO_THE_64) as u64;
        let within = negated_if(value < 0.0, joined(low, high).cast());
        select(value >= Self::MAX.cast(), Self::MAX, select(value <= Self::MIN.cast(), Self::MIN, within))
    }
}

fn routines<T: Routines>() -> Vec<(Routine, Callee)> {
    vec![
        (Routine::Unary(Unary::CountOnes), callee_of(|| T::ones_on_device(never()))),
        (Routine::Unary(Unary::LeadingZeros), callee_of(|| T::zeros_above_on_device(never()))),
        (Routine::Unary(Unary::TrailingZeros), callee_of(|| T::zeros_below_on_device(never()))),
        (Routine::Binary(Binary::AddOverflows), callee_of(|| T::sum_overflows_on_device(never(), never()))),
        (Routine::Binary(Binary::SubOverflows), callee_of(|| T::difference_overflows_on_device(never(), never()))),
        (Routine::Binary(Binary::MulOverflows), callee_of(|| T::product_overflows_on_device(never(), never()))),
        (Routine::Binary(Binary::MulHigh), callee_of(|| T::high_half_on_device(never(), never()))),
        (Routine::Binary(Binary::Div), callee_of(|| T::divided_on_device(never(), never()))),
        (Routine::Binary(Binary::Rem), callee_of(|| T::left_over_on_device(never(), never()))),
        (Routine::ToFloat(Scalar::F32), callee_of(|| T::to_float_on_device::<f32>(never()))),
        (Routine::ToFloat(Scalar::F64), callee_of(|| T::to_float_on_device::<f64>(never()))),
        (Routine::FromFloat, callee_of(|| T::from_float_on_device(never()))),
    ]
}

macro_rules! wide {
    ($($ty:ty)*) => {$(
        impl Routines for $ty {}

        impl DeviceType for $ty {
            const WORDS: usize = 2;

            fn describe(types: &mut Types) -> Ty {
                types.wide::<Self>(Self::IS_SIGNED, routines::<Self>)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                words(*self).encode(out);
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::new(0))
            }
        }

        // SAFETY: every bit pattern is a number.
        unsafe impl Element for $ty {}
        // SAFETY: a number holds no reference.
        unsafe impl Argument for $ty {}

        impl Printable for $ty {
            type Owned = Self;

            fn decode(words: &mut Decoder<'_>) -> Self {
                Self::from(words.word()) | Self::from(words.word()) << 64
            }
        }
    )*};
}

wide!(u128 i128);
