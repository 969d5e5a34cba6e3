//! `NonZero` integers. Stable Rust cannot name that type's bound, so each has its own impls of traits that do the work.

use std::num::NonZero;

use warpsmith_macros::library;

use super::ordered;
use crate::front::ty::Ty;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::mirror::integer::{SignedTwins, UnsignedTwins};
use crate::lang::mirror::operators::Primitive;
use crate::lang::mirror::primitives::converted;
use crate::{Argument, DeviceType, Integer};

#[rustfmt::skip]
#[library(twins)]
pub trait NonZeroTwins<T: Integer>: DeviceType + Copy {
    fn new(value: T) -> Option<Self> { (value != T::ZERO).then_some(converted(value)) }
    fn new_unchecked(value: T) -> Self { converted(value) }
    fn get(self) -> T { converted(self) }
    fn leading_zeros(self) -> u32 { self.get().leading_zeros() }
    fn trailing_zeros(self) -> u32 { self.get().trailing_zeros() }
    fn count_ones(self) -> NonZero<u32> { converted(self.get().count_ones()) }
    fn checked_mul(self, other: Self) -> Option<Self> { Some(converted(self.get().checked_mul(other.get())?)) }
    fn saturating_mul(self, other: Self) -> Self { converted(self.get().saturating_mul(other.get())) }
    fn checked_pow(self, n: u32) -> Option<Self> { Some(converted(self.get().checked_pow(n)?)) }
    fn saturating_pow(self, n: u32) -> Self { converted(self.get().saturating_pow(n)) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait UnsignedNonZeroTwins<T: UnsignedTwins>: NonZeroTwins<T> {
    type Signed: DeviceType;

    fn checked_add(self, other: T) -> Option<Self> { Some(converted(self.get().checked_add(other)?)) }
    fn saturating_add(self, other: T) -> Self { converted(self.get().saturating_add(other)) }
    fn checked_next_power_of_two(self) -> Option<Self> { Some(converted(self.get().checked_next_power_of_two()?)) }
    fn is_power_of_two(self) -> bool { self.get().is_power_of_two() }
    fn ilog2(self) -> u32 { self.get().ilog2() }
    fn ilog10(self) -> u32 { self.get().ilog10() }
    fn isqrt(self) -> Self { converted(self.get().isqrt()) }
    fn midpoint(self, other: Self) -> Self { converted(self.get().midpoint(other.get())) }
    fn div_ceil(self, other: Self) -> Self { converted(self.get().div_ceil(other.get())) }
    fn cast_signed(self) -> Self::Signed { converted(self) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait SignedNonZeroTwins<T: SignedTwins>: NonZeroTwins<T> {
    type Unsigned: DeviceType;

    fn abs(self) -> Self { converted(self.get().abs()) }
    fn checked_abs(self) -> Option<Self> { Some(converted(self.get().checked_abs()?)) }
    fn overflowing_abs(self) -> (Self, bool) { (self.wrapping_abs(), self.get().overflowing_abs().1) }
    fn saturating_abs(self) -> Self { converted(self.get().saturating_abs()) }
    fn wrapping_abs(self) -> Self { converted(self.get().wrapping_abs()) }
    fn unsigned_abs(self) -> Self::Unsigned { converted(self.wrapping_abs()) }
    fn checked_neg(self) -> Option<Self> { Some(converted(self.get().checked_neg()?)) }
    fn overflowing_neg(self) -> (Self, bool) { (self.wrapping_neg(), self.get().overflowing_neg().1) }
    fn saturating_neg(self) -> Self { converted(self.get().saturating_neg()) }
    fn wrapping_neg(self) -> Self { converted(self.get().wrapping_neg()) }
    fn is_positive(self) -> bool { self.get().is_positive() }
    fn is_negative(self) -> bool { self.get().is_negative() }
    fn cast_unsigned(self) -> Self::Unsigned { converted(self) }
}

macro_rules! nonzero {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        nonzero!(@each $unsigned, $signed);

        impl UnsignedNonZeroTwins<$unsigned> for NonZero<$unsigned> {
            type Signed = NonZero<$signed>;
        }

        impl SignedNonZeroTwins<$signed> for NonZero<$signed> {
            type Unsigned = NonZero<$unsigned>;
        }
    )*};
    (@each $($ty:ty),*) => {$(
        impl DeviceType for NonZero<$ty> {
            const WORDS: usize = <$ty>::WORDS;

            fn describe(types: &mut Types) -> Ty {
                types.number_wrapper::<Self, $ty>("NonZero", Vec::new)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                self.get().encode(out);
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::new(Self::MAX))
            }
        }

        // SAFETY: an integer holds no reference.
        unsafe impl Argument for NonZero<$ty> {}

        impl Primitive for NonZero<$ty> {}

        impl NonZeroTwins<$ty> for NonZero<$ty> {}

        impl Printable for NonZero<$ty> {
            type Owned = Self;

            // The payload of a `None` is decoded too, and is zero.
            fn decode(words: &mut Decoder<'_>) -> Self {
                Self::new(<$ty>::decode(words)).unwrap_or(Self::MAX)
            }
        }

        ordered!([] NonZero<$ty>);
    )*};
}

nonzero! { u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize; }
