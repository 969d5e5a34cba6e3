//! `Wrapping` and `Saturating`. Their operators are built in, and call the integer's method of that kind.

use std::iter::{Product, Sum};
use std::num::{Saturating, Wrapping};

use warpsmith_compiler::ir::{Binary, Unary};
use warpsmith_macros::library;

use super::ordered;
use crate::front::numeric::Routine;
use crate::front::probe::{callee_of, never};
use crate::front::ty::Ty;
use crate::front::variant::Matched;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::mirror::integer::{IntegerTwins, SignedTwins, UnsignedTwins};
use crate::lang::mirror::iter::DeviceIterator;
use crate::lang::mirror::operators::Primitive;
use crate::lang::mirror::totals::{DeviceProduct, DeviceSum};
use crate::{Argument, DeviceType, Element, Integer};

macro_rules! wrappers {
    ($($name:ident: $negate:expr, $($op:ident $twin:ident),*;)*) => {$(
        impl<T: Integer> DeviceType for $name<T> {
            const WORDS: usize = T::WORDS;

            fn describe(types: &mut Types) -> Ty {
                types.number_wrapper::<Self, T>(stringify!($name), || {
                    vec![
                        (Routine::Unary(Unary::Neg), callee_of(|| $negate(never::<T>()))),
                        $((Routine::Binary(Binary::$op), callee_of(|| T::$twin(never(), never()))),)*
                    ]
                })
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                self.0.encode(out);
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::new(Self(T::ZERO)))
            }
        }

        // SAFETY: it is a transparent integer.
        unsafe impl<T: Integer> Element for $name<T> {}
        // SAFETY: an integer holds no reference.
        unsafe impl<T: Integer> Argument for $name<T> {}

        impl<T: Integer> Primitive for $name<T> {}
        impl<T> Matched for $name<T> {}

        impl<T: Integer> Printable for $name<T> {
            type Owned = Self;

            fn decode(words: &mut Decoder<'_>) -> Self {
                Self(T::decode(words))
            }
        }

        ordered!([T: Integer] $name<T>);
    )*};
}

wrappers! {
    Wrapping: IntegerTwins::wrapping_neg_on_device,
        Add wrapping_add_on_device, Sub wrapping_sub_on_device, Mul wrapping_mul_on_device, Div wrapping_div_on_device,
        Rem wrapping_rem_on_device, Shl wrapping_shl_on_device, Shr wrapping_shr_on_device;
    Saturating: Negation::saturating_negation_on_device,
        Add saturating_add_on_device, Sub saturating_sub_on_device, Mul saturating_mul_on_device,
        Div saturating_div_on_device;
}

macro_rules! totals {
    ($($name:ident: $mirror:ident $std:ident $method:ident $empty:ident $step:ident;)*) => {$(
        totals!(@one $name $mirror $std $method $empty $step [] $name<T>);
        totals!(@one $name $mirror $std $method $empty $step ['a,] &'a $name<T>);
    )*};
    (@one $name:ident $mirror:ident $std:ident $method:ident $empty:ident $step:ident [$($lifetime:tt)*] $item:ty) => {
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($lifetime)* T: Integer> $mirror<$item> for $name<T>
        where
            Self: $std<$item>,
        {
            fn $method<I: DeviceIterator<Item = $item>>(items: I) -> Self {
                $name(items.fold(T::$empty, |total: T, item: $item| total.$step(item.0)))
            }
        }
    };
}

totals! {
    Wrapping: DeviceSum Sum sum ZERO wrapping_add;
    Wrapping: DeviceProduct Product product ONE wrapping_mul;
    Saturating: DeviceSum Sum sum ZERO saturating_add;
    Saturating: DeviceProduct Product product ONE saturating_mul;
}

/// `saturating_neg`, for a type that is not known to be signed. Users cannot call it.
#[library(twins)]
trait Negation: Integer {
    fn saturating_negation(self) -> Self {
        Self::ZERO.saturating_sub(self)
    }
}

impl<T: Integer> Negation for T {}

#[library(extension)]
impl<T: Integer> WrappingTwins<T> for Wrapping<T> {
    fn reverse_bits(self) -> Self {
        Wrapping(self.0.reverse_bits())
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: Integer> SaturatingTwins<T> for Saturating<T> {
    fn count_ones(self) -> u32 { self.0.count_ones() }
    fn count_zeros(self) -> u32 { self.0.count_zeros() }
    fn leading_zeros(self) -> u32 { self.0.leading_zeros() }
    fn trailing_zeros(self) -> u32 { self.0.trailing_zeros() }
    fn rotate_left(self, n: u32) -> Self { Saturating(self.0.rotate_left(n)) }
    fn rotate_right(self, n: u32) -> Self { Saturating(self.0.rotate_right(n)) }
    fn reverse_bits(self) -> Self { Saturating(self.0.reverse_bits()) }
    fn swap_bytes(self) -> Self { Saturating(self.0.swap_bytes()) }
    fn to_be(self) -> Self { self.swap_bytes() }
    fn to_le(self) -> Self { self }
    fn from_be(value: Self) -> Self { value.swap_bytes() }
    fn from_le(value: Self) -> Self { value }
    fn pow(self, n: u32) -> Self { Saturating(self.0.saturating_pow(n)) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: SignedTwins> SignedSaturatingTwins<T> for Saturating<T> {
    fn abs(self) -> Self { Saturating(self.0.saturating_abs()) }
    fn signum(self) -> Self { Saturating(self.0.signum()) }
    fn is_positive(self) -> bool { self.0.is_positive() }
    fn is_negative(self) -> bool { self.0.is_negative() }
}

#[library(extension)]
impl<T: UnsignedTwins> UnsignedSaturatingTwins<T> for Saturating<T> {
    fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
}
