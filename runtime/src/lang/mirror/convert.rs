//! Conversions, clones and defaults.

use warpsmith_macros::library;

use super::primitives::zeroed;
use crate::front::Encoded;
use crate::front::description::Intrinsic;
use crate::front::identity::Rival;
use crate::{DeviceType, Integer, Number};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot convert `{T}` into `{Self}`",
    label = "its `From` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceFrom<T: DeviceType>: From<T> + DeviceType {
    /// Every impl but those between numbers has its own.
    fn from(value: T) -> Self {
        intrinsic!(Intrinsic::Cast)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DeviceType> DeviceFrom<T> for T {
    fn from(value: T) -> Self {
        intrinsic!(Intrinsic::Disguise)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DeviceType> DeviceFrom<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

macro_rules! lossless {
    ($($from:ty: $($to:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$from> for $to {}
    )*)*};
}

lossless! {
    bool: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64;
    u8: u16, u32, u64, u128, usize, i16, i32, i64, i128, isize, f32, f64, char;
    u16: u32, u64, u128, usize, i32, i64, i128, f32, f64;
    u32: u64, u128, i64, i128, f64;
    u64: u128, i128;
    i8: i16, i32, i64, i128, isize, f32, f64;
    i16: i32, i64, i128, isize, f32, f64;
    i32: i64, i128, f64;
    i64: i128;
    f32: f64;
    char: u32, u64, u128;
}

macro_rules! tuples {
    ($($len:literal: $($item:ident)*;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType> DeviceFrom<[T; $len]> for ($(tuples!(@type $item),)*) {
            fn from([$($item),*]: [T; $len]) -> Self { ($($item,)*) }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType> DeviceFrom<($(tuples!(@type $item),)*)> for [T; $len] {
            fn from(($($item,)*): ($(tuples!(@type $item),)*)) -> Self { [$($item),*] }
        }
    )*};
    (@type $item:ident) => { T };
}

tuples!(2: a b; 3: a b c; 4: a b c d;);

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot try to convert `{T}` into `{Self}`",
    label = "its `TryFrom` impl is host code",
    note = "add `#[device]` to the impl, or use `From` if that is what the type has"
)]
pub trait DeviceTryFrom<T>: TryFrom<T, Error: DeviceType> + DeviceType {
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Integer, U: Integer + TryFrom<T, Error: DeviceType>> DeviceTryFrom<T> for U {
    fn try_from(value: T) -> Result<Self, Self::Error> {
        let converted = value.cast::<U>();
        let fits = (converted.cast::<T>() == value) & ((converted < U::ZERO) == (value < T::ZERO));
        if fits { Ok(converted) } else { Err(zeroed()) }
    }
}

macro_rules! arrays {
    ($([$($bound:tt)*] $from:ty => $to:ty $(, $read:tt)?;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<'a, T: DeviceType $($bound)*, const N: usize> DeviceTryFrom<$from> for $to {
            fn try_from(items: $from) -> Result<Self, Self::Error> {
                if items.len() == N { Ok($($read)? super::slice::as_array::<T, N>(items)) } else { Err(zeroed()) }
            }
        }
    )*};
}

arrays! {
    [+ Copy] &'a [T] => [T; N], *;
    [+ Copy] &'a mut [T] => [T; N], *;
    [] &'a [T] => &'a [T; N];
    [] &'a mut [T] => &'a mut [T; N];
}

#[library(twins)]
pub trait DeviceTryInto<U: DeviceType>: TryInto<U, Error: DeviceType> {
    fn try_into(self) -> Result<U, Self::Error>;
}

#[library(twins)]
impl<T: DeviceType, U: DeviceTryFrom<T>> DeviceTryInto<U> for T {
    fn try_into(self) -> Result<U, Self::Error> {
        U::try_from(self)
    }

    fn __rival(method: &str) -> Rival {
        T::rival(method)
    }
}

#[library(twins)]
pub trait DeviceInto<U>: Sized {
    fn into(self) -> U;
}

#[library(twins)]
impl<T: DeviceType, U: DeviceFrom<T>> DeviceInto<U> for T {
    fn into(self) -> U {
        U::from(self)
    }

    fn __rival(method: &str) -> Rival {
        T::rival(method)
    }
}

/// `Number` has the twin itself, which is then in scope exactly where `cast` is.
#[library(twins)]
pub trait CastTwin: Number {
    fn cast<U: Number>(self) -> U {
        intrinsic!(Intrinsic::Cast)
    }
}

impl<T: Number> CastTwin for T {}

#[library(twins)]
pub trait CloneTwin: Clone + DeviceType {
    fn clone(&self) -> Self {
        intrinsic!(Intrinsic::Clone)
    }
}

impl<T: Clone + DeviceType> CloneTwin for T {
    fn __rival(_: &str) -> Rival {
        T::rival_of_clone()
    }
}

#[library(twins)]
pub trait DefaultTwin: Default + DeviceType {
    fn default() -> Self {
        intrinsic!(Intrinsic::Default(|| Encoded::of(&Self::default())))
    }
}

impl<T: Default + DeviceType> DefaultTwin for T {}
