//! A bound for kernels that are generic over the precision in which floats are stored.
//!
//! The methods live in supertraits that users cannot import, so that they do not clash with `f16`'s own.

use std::fmt::{Debug, Display};

use warpsmith_macros::library;

use crate::Element;
use crate::front::description::Intrinsic;

/// `f32`, and with the feature `half` also `f16` and `bf16`.
///
/// It has `value.to_f32()` and `T::from_f32(value)`, which rounds to the nearest. It is sealed.
///
/// ```
/// use warpsmith::prelude::*;
///
/// #[device]
/// fn mean<T: Storage>(a: T, b: T) -> T {
///     T::from_f32((a.to_f32() + b.to_f32()) / 2.0)
/// }
///
/// assert_eq!(mean(1.0f32, 2.0), 1.5);
/// ```
pub trait Storage: Element + Default + Debug + Display + PartialEq + StorageMethods + StorageTwins {}

pub trait StorageMethods {
    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;
}

#[library(twins)]
pub trait StorageTwins: Element {
    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;
}

impl Storage for f32 {}

impl StorageMethods for f32 {
    fn to_f32(self) -> f32 {
        self
    }

    fn from_f32(value: f32) -> Self {
        value
    }
}

#[rustfmt::skip]
#[library(twins)]
impl StorageTwins for f32 {
    fn to_f32(self) -> f32 { intrinsic!(Intrinsic::Identity) }
    fn from_f32(value: f32) -> Self { intrinsic!(Intrinsic::Identity) }
}

#[cfg(feature = "half")]
macro_rules! halves {
    ($($ty:ident: $format:ident),*) => {$(
        const _: () = {
            use half::$ty;
            use warpsmith_compiler::ir::{Half, Unary};

            impl Storage for $ty {}

            impl StorageMethods for $ty {
                fn to_f32(self) -> f32 { $ty::to_f32(self) }
                fn from_f32(value: f32) -> Self { $ty::from_f32(value) }
            }

            #[library(twins)]
            impl StorageTwins for $ty {
                fn to_f32(self) -> f32 { intrinsic!(Intrinsic::Unary(Unary::FromHalf(Half::$format))) }
                fn from_f32(value: f32) -> Self { intrinsic!(Intrinsic::Unary(Unary::ToHalf(Half::$format))) }
            }
        };
    )*};
}

#[cfg(feature = "half")]
halves!(f16: F16, bf16: Bf16);
