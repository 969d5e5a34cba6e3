//! `From` and `TryFrom` for `NonZero`, and `TryFrom` for `char` and `bool`.

use std::num::NonZero;

use warpsmith_macros::library;

use crate::lang::mirror::convert::{DeviceFrom, DeviceTryFrom};
use crate::lang::mirror::primitives::{converted, zeroed};
use crate::{DeviceType, Integer, Number};

/// An integer or a `NonZero`.
pub trait Whole: DeviceType {
    type Plain: Integer;
}

impl<T: Integer> Whole for T {
    type Plain = T;
}

/// `value` as a `T`, if it is a `Plain` other than zero.
#[library(twins)]
fn nonzero_from<Plain: Integer, S: Whole, T, E>(value: S) -> Result<T, E> {
    let value = converted::<S::Plain, S>(value);
    let cast = value.cast::<Plain>();
    let fits = (cast.cast::<S::Plain>() == value) & ((cast < Plain::ZERO) == (value < <S::Plain>::ZERO));
    if fits & (cast != Plain::ZERO) { Ok(converted(cast)) } else { Err(zeroed()) }
}

/// Each row has an integer, and those that can hold all its values.
macro_rules! nonzero {
    ($($ty:ty: $($wider:ty),*;)*) => {$(
        impl Whole for NonZero<$ty> {
            type Plain = $ty;
        }

        #[diagnostic::do_not_recommend]
        impl DeviceFrom<NonZero<$ty>> for $ty {}

        $(#[diagnostic::do_not_recommend]
        impl DeviceFrom<NonZero<$ty>> for NonZero<$wider> {})*

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<S: Whole> DeviceTryFrom<S> for NonZero<$ty>
        where
            Self: TryFrom<S, Error: DeviceType>,
        {
            fn try_from(value: S) -> Result<Self, <Self as TryFrom<S>>::Error> { nonzero_from::<$ty, S, _, _>(value) }
        }
    )*};
}

nonzero! {
    u8: u16, u32, u64, u128, usize, i16, i32, i64, i128, isize;
    u16: u32, u64, u128, usize, i32, i64, i128;
    u32: u64, u128, i64, i128;
    u64: u128, i128;
    i8: i16, i32, i64, i128, isize;
    i16: i32, i64, i128, isize;
    i32: i64, i128;
    i64: i128;
    u128: ; usize: ; i128: ; isize: ;
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl DeviceTryFrom<u32> for char {
    fn try_from(code: u32) -> Result<Self, Self::Error> {
        char::from_u32(code).ok_or(zeroed())
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Integer + TryFrom<char, Error: DeviceType>> DeviceTryFrom<char> for T {
    fn try_from(value: char) -> Result<Self, Self::Error> {
        let cast = (value as u32).cast::<T>();
        if cast.cast::<u32>() == value as u32 { Ok(cast) } else { Err(zeroed()) }
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Integer> DeviceTryFrom<T> for bool
where
    Self: TryFrom<T, Error: DeviceType>,
{
    fn try_from(value: T) -> Result<Self, <Self as TryFrom<T>>::Error> {
        if (value == T::ZERO) | (value == T::ONE) { Ok(value == T::ONE) } else { Err(zeroed()) }
    }
}
