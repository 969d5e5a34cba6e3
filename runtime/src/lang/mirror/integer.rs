//! The methods of integers. A plain operator here overflows as the calling crate's profile says, as std's do.

use warpsmith_compiler::ir::{Binary, Unary};
use warpsmith_macros::library;

use super::primitives::{
    add_overflows, fault_if_overflowed, larger, mul_high, mul_overflows, select, smaller, sub_overflows,
};
use crate::front::description::Intrinsic;
use crate::{Integer, Number};

#[library(twins)]
fn is_lowest_by_minus_one<T: Integer>(a: T, b: T) -> bool {
    T::IS_SIGNED & (a == T::MIN) & (b == !T::ZERO)
}

/// A divisor that gives the wrapped quotient and remainder, without overflowing.
#[library(twins)]
fn safe_divisor<T: Integer>(a: T, b: T) -> T {
    select(is_lowest_by_minus_one(a, b), T::ONE, b)
}

#[library(twins)]
fn one_below_next_power_of_two<T: Integer>(value: T) -> T {
    select(value <= T::ONE, T::ZERO, T::MAX.wrapping_shr(value.wrapping_sub(T::ONE).leading_zeros()))
}

/// The bound on the side that an overflowing result lies.
#[library(twins)]
pub(super) fn bound<T: Integer>(is_negative: bool) -> T {
    select(is_negative, T::MIN, T::MAX)
}

#[library(twins)]
pub(super) fn unless<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

#[library(twins)]
fn strict<T>((value, overflowed): (T, bool)) -> T {
    fault_if_overflowed(overflowed);
    value
}

#[library(twins)]
fn saturated<T: Integer>((value, overflowed): (T, bool), is_negative: bool) -> T {
    select(overflowed, bound(is_negative), value)
}

/// `overflowing_add`, where `b` has the width of `a` but not its signedness. Casting `b` is off by a whole turn exactly
/// if its top bit is set, and then the sum overflows if it seems not to.
#[library(twins)]
fn add_opposite<T: Integer, U: Integer>(a: T, b: U) -> (T, bool) {
    (a.wrapping_add(b.cast()), add_overflows(a, b.cast()) != (b.cast::<T::Signed>() < <T::Signed>::ZERO))
}

/// As `add_opposite`, for `overflowing_sub`.
#[library(twins)]
fn sub_opposite<T: Integer, U: Integer>(a: T, b: U) -> (T, bool) {
    (a.wrapping_sub(b.cast()), sub_overflows(a, b.cast()) != (b.cast::<T::Signed>() < <T::Signed>::ZERO))
}

/// The low and the high half of `wide`, which has at least twice the bits of the unsigned `T`.
#[library(twins)]
fn halves<T: Integer, Wide: Integer>(wide: Wide) -> (T, T) {
    (wide.cast(), wide.wrapping_shr(T::BITS).cast())
}

#[library(twins)]
fn widened_mul_add<T: Integer, Wide: Integer>(a: T, b: T, carry: T, addend: T) -> (T, T) {
    halves(a.cast::<Wide>().wrapping_mul(b.cast()).wrapping_add(addend.cast()).wrapping_add(carry.cast()))
}

/// `a + b + carry`, or `a - b - carry`, with the carry out.
#[library(twins)]
fn widened_step<T: Integer, Wide: Integer>(a: T, b: T, carry: bool, subtracts: bool) -> (T, bool) {
    let (a, b, carry) = (a.cast::<Wide>(), b.cast::<Wide>(), (carry as u8).cast::<Wide>());
    let wide = if subtracts { a.wrapping_sub(b).wrapping_sub(carry) } else { a.wrapping_add(b).wrapping_add(carry) };
    let (low, high) = halves::<T, Wide>(wide);
    (low, high & T::ONE != T::ZERO)
}

#[rustfmt::skip]
#[library(twins)]
pub trait IntegerTwins: Integer {
    fn wrapping_add(self, other: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Add)) }
    fn wrapping_sub(self, other: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Sub)) }
    fn wrapping_mul(self, other: Self) -> Self { intrinsic!(Intrinsic::Binary(Binary::Mul)) }
    fn wrapping_shl(self, n: u32) -> Self { intrinsic!(Intrinsic::Binary(Binary::Shl)) }
    fn wrapping_shr(self, n: u32) -> Self { intrinsic!(Intrinsic::Binary(Binary::Shr)) }
    fn unbounded_shl(self, n: u32) -> Self { select(n < Self::BITS, self.wrapping_shl(n), Self::ZERO) }
    fn unbounded_shr(self, n: u32) -> Self { select(n < Self::BITS, self.wrapping_shr(n), select(self < Self::ZERO, !Self::ZERO, Self::ZERO)) }
    fn wrapping_neg(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::Neg)) }
    fn wrapping_div(self, other: Self) -> Self { self / safe_divisor(self, other) }
    fn wrapping_rem(self, other: Self) -> Self { self % safe_divisor(self, other) }
    fn wrapping_pow(self, n: u32) -> Self { self.overflowing_pow(n).0 }

    fn overflowing_add(self, other: Self) -> (Self, bool) { (self.wrapping_add(other), add_overflows(self, other)) }
    fn overflowing_sub(self, other: Self) -> (Self, bool) { (self.wrapping_sub(other), sub_overflows(self, other)) }
    fn overflowing_mul(self, other: Self) -> (Self, bool) { (self.wrapping_mul(other), mul_overflows(self, other)) }
    fn overflowing_div(self, other: Self) -> (Self, bool) { (self.wrapping_div(other), is_lowest_by_minus_one(self, other)) }
    fn overflowing_rem(self, other: Self) -> (Self, bool) { (self.wrapping_rem(other), is_lowest_by_minus_one(self, other)) }
    fn overflowing_shl(self, n: u32) -> (Self, bool) { (self.wrapping_shl(n), n >= Self::BITS) }
    fn overflowing_shr(self, n: u32) -> (Self, bool) { (self.wrapping_shr(n), n >= Self::BITS) }
    fn overflowing_neg(self) -> (Self, bool) { Self::ZERO.overflowing_sub(self) }

    fn overflowing_pow(self, n: u32) -> (Self, bool) {
        let (mut base, mut n, mut power, mut overflowed) = (self, n, Self::ONE, false);
        loop {
            if n & 1 == 1 {
                overflowed |= mul_overflows(power, base);
                power = power.wrapping_mul(base);
            }
            n = n.wrapping_shr(1);
            if n == 0 {
                break (power, overflowed);
            }
            overflowed |= mul_overflows(base, base);
            base = base.wrapping_mul(base);
        }
    }

    fn checked_add(self, other: Self) -> Option<Self> { unless(self.overflowing_add(other)) }
    fn checked_sub(self, other: Self) -> Option<Self> { unless(self.overflowing_sub(other)) }
    fn checked_mul(self, other: Self) -> Option<Self> { unless(self.overflowing_mul(other)) }
    fn checked_div(self, other: Self) -> Option<Self> { if other == Self::ZERO { None } else { unless(self.overflowing_div(other)) } }
    fn checked_rem(self, other: Self) -> Option<Self> { if other == Self::ZERO { None } else { unless(self.overflowing_rem(other)) } }
    fn checked_shl(self, n: u32) -> Option<Self> { unless(self.overflowing_shl(n)) }
    fn checked_shr(self, n: u32) -> Option<Self> { unless(self.overflowing_shr(n)) }
    fn checked_neg(self) -> Option<Self> { unless(self.overflowing_neg()) }
    fn checked_pow(self, n: u32) -> Option<Self> { unless(self.overflowing_pow(n)) }

    fn saturating_add(self, other: Self) -> Self {
        // A narrow sum cannot overflow a register, so clamping it costs less than testing it.
        if Self::BITS < 32 {
            let sum = smaller(self.cast::<i32>().wrapping_add(other.cast()), Self::MAX.cast());
            if Self::IS_SIGNED { larger(sum, Self::MIN.cast()).cast() } else { sum.cast() }
        } else {
            select(add_overflows(self, other), bound(other < Self::ZERO), self.wrapping_add(other))
        }
    }

    fn saturating_sub(self, other: Self) -> Self {
        if Self::IS_SIGNED {
            select(sub_overflows(self, other), bound(other > Self::ZERO), self.wrapping_sub(other))
        } else {
            larger(self, other).wrapping_sub(other)
        }
    }

    fn saturating_mul(self, other: Self) -> Self {
        select(mul_overflows(self, other), bound((self ^ other) < Self::ZERO), self.wrapping_mul(other))
    }

    fn saturating_div(self, other: Self) -> Self {
        select(is_lowest_by_minus_one(self, other), Self::MAX, self.wrapping_div(other))
    }

    fn saturating_pow(self, n: u32) -> Self { self.checked_pow(n).unwrap_or(bound((self < Self::ZERO) & (n & 1 == 1))) }

    fn count_ones(self) -> u32 { intrinsic!(Intrinsic::Unary(Unary::CountOnes)) }
    fn leading_zeros(self) -> u32 { intrinsic!(Intrinsic::Unary(Unary::LeadingZeros)) }
    fn trailing_zeros(self) -> u32 { intrinsic!(Intrinsic::Unary(Unary::TrailingZeros)) }
    fn reverse_bits(self) -> Self { intrinsic!(Intrinsic::Unary(Unary::ReverseBits)) }
    fn count_zeros(self) -> u32 { (!self).count_ones() }
    fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
    fn rotate_right(self, n: u32) -> Self { self.rotate_left(n.wrapping_neg()) }

    fn rotate_left(self, n: u32) -> Self {
        let bits = self.cast::<Self::Unsigned>();
        (bits.wrapping_shl(n) | bits.wrapping_shr(n.wrapping_neg())).cast()
    }

    fn swap_bytes(self) -> Self {
        let mut swapped = Self::ZERO;
        #[unroll]
        for shift in (0..Self::BITS).step_by(8) {
            swapped = swapped.wrapping_shl(8) | self.wrapping_shr(shift).cast::<u8>().cast();
        }
        swapped
    }

    fn to_be(self) -> Self { self.swap_bytes() }
    fn to_le(self) -> Self { self }

    fn abs_diff(self, other: Self) -> Self::Unsigned { larger(self, other).wrapping_sub(smaller(self, other)).cast() }

    fn pow(self, n: u32) -> Self {
        let (mut base, mut n, mut power) = (self, n, Self::ONE);
        loop {
            if n & 1 == 1 {
                power *= base;
            }
            n = n.wrapping_shr(1);
            if n == 0 {
                break power;
            }
            base *= base;
        }
    }

    fn wrapping_div_euclid(self, other: Self) -> Self { self.div_euclid(safe_divisor(self, other)) }
    fn wrapping_rem_euclid(self, other: Self) -> Self { self.rem_euclid(safe_divisor(self, other)) }
    fn overflowing_div_euclid(self, other: Self) -> (Self, bool) { (self.wrapping_div_euclid(other), is_lowest_by_minus_one(self, other)) }
    fn overflowing_rem_euclid(self, other: Self) -> (Self, bool) { (self.wrapping_rem_euclid(other), is_lowest_by_minus_one(self, other)) }
    fn checked_div_euclid(self, other: Self) -> Option<Self> { if other == Self::ZERO { None } else { unless(self.overflowing_div_euclid(other)) } }
    fn checked_rem_euclid(self, other: Self) -> Option<Self> { if other == Self::ZERO { None } else { unless(self.overflowing_rem_euclid(other)) } }

    fn checked_ilog2(self) -> Option<u32> { if self > Self::ZERO { Some(self.ilog2()) } else { None } }
    fn checked_ilog10(self) -> Option<u32> { self.checked_ilog(10u8.cast()) }
    fn checked_ilog(self, base: Self) -> Option<u32> { if (self > Self::ZERO) & (base > Self::ONE) { Some(self.ilog(base)) } else { None } }
    fn ilog10(self) -> u32 { self.ilog(10u8.cast()) }

    fn ilog(self, base: Self) -> u32 {
        assert!(base > Self::ONE, "base of integer logarithm must be at least 2");
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        let (mut rest, mut log) = (self, 0u32);
        while rest >= base {
            rest /= base;
            log = log.wrapping_add(1);
        }
        log
    }

    fn ilog2(self) -> u32 {
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        Self::BITS.wrapping_sub(1).wrapping_sub(self.leading_zeros())
    }

    fn isqrt(self) -> Self {
        assert!(self >= Self::ZERO, "argument of integer square root cannot be negative");
        let (value, mut root) = (self.cast::<Self::Unsigned>(), <Self::Unsigned>::ZERO);
        for bit in (0..Self::BITS / 2).rev() {
            let candidate = root | <Self::Unsigned>::ONE.wrapping_shl(bit);
            root = select(candidate.wrapping_mul(candidate) <= value, candidate, root);
        }
        root.cast()
    }
}

impl<T: Integer> IntegerTwins for T {}

#[rustfmt::skip]
#[library(twins)]
pub trait SignedTwins: Integer {
    fn abs(self) -> Self { select(self < Self::ZERO, Self::ZERO - self, self) }
    fn wrapping_abs(self) -> Self { select(self < Self::ZERO, self.wrapping_neg(), self) }
    fn overflowing_abs(self) -> (Self, bool) { (self.wrapping_abs(), self == Self::MIN) }
    fn checked_abs(self) -> Option<Self> { unless(self.overflowing_abs()) }
    fn saturating_abs(self) -> Self { select(self < Self::ZERO, self.saturating_neg(), self) }
    fn unsigned_abs(self) -> Self::Unsigned { self.wrapping_abs().cast() }
    fn saturating_neg(self) -> Self { Self::ZERO.saturating_sub(self) }
    fn signum(self) -> Self { select(self < Self::ZERO, !Self::ZERO, smaller(self, Self::ONE)) }
    fn is_negative(self) -> bool { self < Self::ZERO }
    fn is_positive(self) -> bool { self > Self::ZERO }
    fn cast_unsigned(self) -> Self::Unsigned { self.cast() }
    fn checked_isqrt(self) -> Option<Self> { if self < Self::ZERO { None } else { Some(self.isqrt()) } }
    fn strict_abs(self) -> Self { strict(self.overflowing_abs()) }
    fn unchecked_neg(self) -> Self { self.wrapping_neg() }

    fn overflowing_add_unsigned(self, other: Self::Unsigned) -> (Self, bool) { add_opposite(self, other) }
    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self { self.wrapping_add(other.cast()) }
    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self> { unless(add_opposite(self, other)) }
    fn strict_add_unsigned(self, other: Self::Unsigned) -> Self { strict(add_opposite(self, other)) }
    fn saturating_add_unsigned(self, other: Self::Unsigned) -> Self { saturated(add_opposite(self, other), false) }

    fn overflowing_sub_unsigned(self, other: Self::Unsigned) -> (Self, bool) { sub_opposite(self, other) }
    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self { self.wrapping_sub(other.cast()) }
    fn checked_sub_unsigned(self, other: Self::Unsigned) -> Option<Self> { unless(sub_opposite(self, other)) }
    fn strict_sub_unsigned(self, other: Self::Unsigned) -> Self { strict(sub_opposite(self, other)) }
    fn saturating_sub_unsigned(self, other: Self::Unsigned) -> Self { saturated(sub_opposite(self, other), true) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait UnsignedTwins: Integer {
    fn cast_signed(self) -> Self::Signed { self.cast() }
    fn div_ceil(self, other: Self) -> Self { (self / other).wrapping_add(u8::from(self % other != Self::ZERO).cast()) }
    fn is_multiple_of(self, other: Self) -> bool { if other == Self::ZERO { self == other } else { self % other == Self::ZERO } }
    fn is_power_of_two(self) -> bool { self.count_ones() == 1 }
    fn next_power_of_two(self) -> Self { one_below_next_power_of_two(self) + Self::ONE }
    fn checked_next_power_of_two(self) -> Option<Self> { one_below_next_power_of_two(self).checked_add(Self::ONE) }

    fn next_multiple_of(self, other: Self) -> Self {
        let rest = self % other;
        self + select(rest == Self::ZERO, rest, other.wrapping_sub(rest))
    }

    fn checked_next_multiple_of(self, other: Self) -> Option<Self> {
        let rest = self.checked_rem(other)?;
        self.checked_add(select(rest == Self::ZERO, rest, other.wrapping_sub(rest)))
    }

    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) { add_opposite(self, other) }
    fn wrapping_add_signed(self, other: Self::Signed) -> Self { self.wrapping_add(other.cast()) }
    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> { unless(add_opposite(self, other)) }
    fn strict_add_signed(self, other: Self::Signed) -> Self { strict(add_opposite(self, other)) }
    fn saturating_add_signed(self, other: Self::Signed) -> Self { saturated(add_opposite(self, other), other < <Self::Signed>::ZERO) }

    fn overflowing_sub_signed(self, other: Self::Signed) -> (Self, bool) { sub_opposite(self, other) }
    fn wrapping_sub_signed(self, other: Self::Signed) -> Self { self.wrapping_sub(other.cast()) }
    fn checked_sub_signed(self, other: Self::Signed) -> Option<Self> { unless(sub_opposite(self, other)) }
    fn strict_sub_signed(self, other: Self::Signed) -> Self { strict(sub_opposite(self, other)) }
    fn saturating_sub_signed(self, other: Self::Signed) -> Self { saturated(sub_opposite(self, other), other > <Self::Signed>::ZERO) }

    fn checked_signed_diff(self, other: Self) -> Option<Self::Signed> {
        let difference = self.wrapping_sub(other).cast::<Self::Signed>();
        unless((difference, (self < other) != (difference < <Self::Signed>::ZERO)))
    }

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        if Self::BITS < 64 {
            widened_step::<Self, u64>(self, other, carry, false)
        } else if Self::BITS == 64 {
            widened_step::<Self, u128>(self, other, carry, false)
        } else {
            let (sum, carry) = (self.wrapping_add(other), (carry as u8).cast());
            (sum.wrapping_add(carry), add_overflows(self, other) | add_overflows(sum, carry))
        }
    }

    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        if Self::BITS < 64 {
            widened_step::<Self, u64>(self, other, borrow, true)
        } else if Self::BITS == 64 {
            widened_step::<Self, u128>(self, other, borrow, true)
        } else {
            let (difference, borrow) = (self.wrapping_sub(other), (borrow as u8).cast());
            (difference.wrapping_sub(borrow), (self < other) | (difference < borrow))
        }
    }

    fn carrying_mul(self, other: Self, carry: Self) -> (Self, Self) { self.carrying_mul_add(other, carry, Self::ZERO) }

    fn carrying_mul_add(self, other: Self, carry: Self, addend: Self) -> (Self, Self) {
        if Self::BITS < 64 {
            widened_mul_add::<Self, u64>(self, other, carry, addend)
        } else if Self::BITS == 64 {
            widened_mul_add::<Self, u128>(self, other, carry, addend)
        } else {
            let (low, first) = self.wrapping_mul(other).overflowing_add(addend);
            let (low, second) = low.overflowing_add(carry);
            (low, mul_high(self, other).wrapping_add((first as u8).wrapping_add(second as u8).cast()))
        }
    }
}

/// What every integer has, but the bound `Integer` does not.
#[rustfmt::skip]
#[library(twins)]
pub trait NamedIntegerTwins: Integer {
    fn min_value() -> Self { Self::MIN }
    fn max_value() -> Self { Self::MAX }
    fn from_be(value: Self) -> Self { value.swap_bytes() }
    fn from_le(value: Self) -> Self { value }

    fn unchecked_add(self, other: Self) -> Self { self.wrapping_add(other) }
    fn unchecked_sub(self, other: Self) -> Self { self.wrapping_sub(other) }
    fn unchecked_mul(self, other: Self) -> Self { self.wrapping_mul(other) }
    fn unchecked_shl(self, n: u32) -> Self { self.wrapping_shl(n) }
    fn unchecked_shr(self, n: u32) -> Self { self.wrapping_shr(n) }

    fn strict_add(self, other: Self) -> Self { strict(self.overflowing_add(other)) }
    fn strict_sub(self, other: Self) -> Self { strict(self.overflowing_sub(other)) }
    fn strict_mul(self, other: Self) -> Self { strict(self.overflowing_mul(other)) }
    fn strict_div(self, other: Self) -> Self { self / other }
    fn strict_rem(self, other: Self) -> Self { self % other }
    fn strict_div_euclid(self, other: Self) -> Self { self.div_euclid(other) }
    fn strict_rem_euclid(self, other: Self) -> Self { self.rem_euclid(other) }
    fn strict_neg(self) -> Self { strict(self.overflowing_neg()) }
    fn strict_shl(self, n: u32) -> Self { strict(self.overflowing_shl(n)) }
    fn strict_shr(self, n: u32) -> Self { strict(self.overflowing_shr(n)) }
    fn strict_pow(self, n: u32) -> Self { strict(self.overflowing_pow(n)) }
}

/// For the integers of `N` bytes.
#[library(twins)]
pub trait ByteTwins<const N: usize>: Integer {
    fn to_le_bytes(self) -> [u8; N] {
        let mut bytes = [0; N];
        #[unroll]
        for i in 0..N {
            bytes[i] = self.wrapping_shr((i as u32).wrapping_mul(8)).cast();
        }
        bytes
    }

    fn from_le_bytes(bytes: [u8; N]) -> Self {
        let mut value = Self::ZERO;
        #[unroll]
        for i in 0..N {
            value |= bytes[i].cast::<Self>().wrapping_shl((i as u32).wrapping_mul(8));
        }
        value
    }

    fn to_ne_bytes(self) -> [u8; N] {
        self.to_le_bytes()
    }

    fn from_ne_bytes(bytes: [u8; N]) -> Self {
        Self::from_le_bytes(bytes)
    }

    fn to_be_bytes(self) -> [u8; N] {
        self.swap_bytes().to_le_bytes()
    }

    fn from_be_bytes(bytes: [u8; N]) -> Self {
        Self::from_le_bytes(bytes).swap_bytes()
    }
}

macro_rules! integers {
    ($signs:ident: $($ty:ty)*) => {$(
        impl $signs for $ty {}
        impl NamedIntegerTwins for $ty {}
        impl ByteTwins<{ size_of::<$ty>() }> for $ty {}
    )*};
}

integers!(UnsignedTwins: u8 u16 u32 u64 u128 usize);
integers!(SignedTwins: i8 i16 i32 i64 i128 isize);
