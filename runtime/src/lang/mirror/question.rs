//! The `?` operator, whose traits stable Rust cannot name.

use std::ops::ControlFlow;

use warpsmith_macros::library;

use super::convert::DeviceFrom;
use super::primitives::zeroed;
use crate::DeviceType;
use crate::front::description::Fact;
use crate::front::identity::Choice;
use crate::front::probe::{Slot, callee_of, never};

#[library(twins)]
pub trait Try: DeviceType + Sized {
    type Output: DeviceType;

    fn from_output(output: Self::Output) -> Self;
}

/// What a function can return when `?` meets a failed `T`.
#[library(twins)]
#[diagnostic::on_unimplemented(message = "device code cannot use `?` on `{T}` in a function that returns `{Self}`")]
pub trait FromFailure<T>: Sized {
    fn from_failure(failed: T) -> Self;
}

pub fn branch<T: Try, R>(_: Slot<(T, R)>, _: T) -> Result<T::Output, R> {
    never()
}

pub fn failure<T, R: FromFailure<T>>(_: Slot<(T, R)>) -> Fact {
    Fact::Callee(callee_of(|| R::from_failure_on_device(never())), Choice::Trusted)
}

macro_rules! successes {
    ($([$($other:ident)?] $ty:ty: $success:path;)*) => {$(
        #[library(twins)]
        impl<T: DeviceType, $($other: DeviceType)?> Try for $ty {
            type Output = T;

            fn from_output(output: T) -> Self { $success(output) }
        }
    )*};
}

successes! {
    [] Option<T>: Some;
    [E] Result<T, E>: Ok;
    [B] ControlFlow<B, T>: ControlFlow::Continue;
}

#[library(twins)]
impl<T: DeviceType, U: DeviceType> FromFailure<Option<T>> for Option<U> {
    fn from_failure(_failed: Option<T>) -> Self {
        zeroed()
    }
}

#[library(twins)]
impl<T: DeviceType, E: DeviceType, U: DeviceType, F: DeviceFrom<E>> FromFailure<Result<T, E>> for Result<U, F> {
    fn from_failure(failed: Result<T, E>) -> Self {
        Err(F::from(failed.unwrap_err_unchecked()))
    }
}

#[library(twins)]
impl<B: DeviceType, T: DeviceType, U: DeviceType> FromFailure<ControlFlow<B, T>> for ControlFlow<B, U> {
    fn from_failure(failed: ControlFlow<B, T>) -> Self {
        ControlFlow::Break(failed.break_value().unwrap())
    }
}
