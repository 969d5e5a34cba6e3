//! Conversions, clones and defaults.

use std::ops::{Range, RangeInclusive};

use warpsmith_macros::library;

use super::operators::Primitive;
use super::primitives::{plain, require_plain_clone};
use crate::front::Encoded;
use crate::front::description::Intrinsic;
use crate::front::identity::Rival;
use crate::{DeviceType, Number};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot convert `{T}` into `{Self}`",
    label = "its `From` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceFrom<T>: From<T> + DeviceType {
    fn from(value: T) -> Self;
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Primitive, U: Primitive + From<T>> DeviceFrom<T> for U {
    fn from(value: T) -> Self {
        intrinsic!(Intrinsic::Cast)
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

/// A type whose `clone` copies its bits. `Why` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "device code cannot clone `{Self}`",
    label = "not `Copy`",
    note = "derive `Clone` and `Copy` for it"
)]
pub trait ClonedByCopy<Why> {}

#[diagnostic::do_not_recommend]
impl<T: Copy> ClonedByCopy<()> for T {}
impl<T: Copy> ClonedByCopy<u8> for Range<T> {}
impl<T: Copy> ClonedByCopy<u8> for RangeInclusive<T> {}

#[library(twins)]
pub trait CloneTwin: Clone + DeviceType {
    fn clone<Why>(&self) -> Self
    where
        Self: ClonedByCopy<Why>,
    {
        require_plain_clone::<Self>();
        plain(self)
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
