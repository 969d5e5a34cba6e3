//! The `half` crate's `f16` and `bf16` as device types. Each is held as a `u16` and computed with as an `f32`.

mod methods;
mod operators;
#[deny(missing_docs)]
pub mod pairs;

use half::{bf16, f16};
use warpsmith_compiler::ir::{Atomic, Half, Scalar};
use warpsmith_macros::library;

use super::atomic::{Addend, AtomicAdd};
use super::mirror::iter::DeviceIterator;
use super::mirror::totals::{DeviceProduct, DeviceSum};
use crate::front::ty::Ty;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::{Argument, DeviceType, Element};

pub use methods::HalfTwins;

/// The crate keeps a total in an `f32` until the last item.
macro_rules! totals {
    ($ty:ident: [$($lifetime:tt)*] $item:ty) => {
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($lifetime)*> DeviceSum<$item> for $ty {
            fn sum<I: DeviceIterator<Item = $item>>(items: I) -> Self { Self::from_f32(items.map(|item| item.to_f32()).sum()) }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($lifetime)*> DeviceProduct<$item> for $ty {
            fn product<I: DeviceIterator<Item = $item>>(items: I) -> Self { Self::from_f32(items.map(|item| item.to_f32()).product()) }
        }
    };
}

macro_rules! halves {
    ($($ty:ident: $format:ident),*) => {$(
        impl DeviceType for $ty {
            const WORDS: usize = 1;

            fn describe(_: &mut Types) -> Ty {
                Ty::Scalar(Scalar::U16)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                out.word(self.to_bits().into());
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::new(Self::ZERO))
            }
        }

        // SAFETY: it is a transparent `u16`, and every bit pattern is a number.
        unsafe impl Element for $ty {}
        // SAFETY: a number holds no reference.
        unsafe impl Argument for $ty {}

        impl Printable for $ty {
            type Owned = Self;

            fn decode(words: &mut Decoder<'_>) -> Self {
                Self::from_bits(words.word() as u16)
            }
        }

        totals!($ty: [] $ty);
        totals!($ty: ['a] &'a $ty);

        impl AtomicAdd for $ty {}

        #[library(twins)]
        impl Addend for $ty {
            const ATOMIC_ADDITION: Atomic = Atomic::AddHalf(Half::$format);

            fn additive_inverse(value: Self) -> Self { -value }
        }
    )*};
}

halves!(f16: F16, bf16: Bf16);
