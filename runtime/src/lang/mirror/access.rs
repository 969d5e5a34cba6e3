//! `Index`, `AsRef` and their mutable forms.

use std::ops::{Index, IndexMut};

use warpsmith_macros::library;

use super::range::SliceIndexTwin;
use crate::DeviceType;
use crate::front::access::{IndexMutTwin, IndexTwin};
use crate::front::description::{Callee, Intrinsic};
use crate::front::probe::{callee_of, never};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot index `{Self}`",
    label = "its `Index` impl is host code",
    note = "add `#[device]` to the impl; if it is another crate's, index a slice that it lends instead"
)]
pub trait DeviceIndex<I>: Index<I, Output: DeviceType> + DeviceType {
    fn index(&self, index: I) -> &Self::Output;
}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot index `{Self}` mutably",
    label = "its `IndexMut` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceIndexMut<I>: DeviceIndex<I> + IndexMut<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceIndex<I> + ?Sized, I> IndexTwin<I> for T {
    fn twin() -> Callee {
        callee_of(|| T::index_on_device(never(), never()))
    }
}

impl<T: DeviceIndexMut<I> + ?Sized, I> IndexMutTwin<I> for T {
    fn twin_mut() -> Callee {
        callee_of(|| T::index_mut_on_device(never(), never()))
    }
}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot borrow `{Self}` as `{T}`",
    label = "its `AsRef` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceAsRef<T: DeviceType + ?Sized>: AsRef<T> + DeviceType {
    fn as_ref(&self) -> &T;
}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot borrow `{Self}` as `{T}`",
    label = "its `AsMut` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceAsMut<T: DeviceType + ?Sized>: AsMut<T> + DeviceType {
    fn as_mut(&mut self) -> &mut T;
}

macro_rules! sequences {
    ($([$($len:tt)*] $ty:ty;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType, I: SliceIndexTwin, $($len)*> DeviceIndex<I> for $ty where Self: Index<I, Output: DeviceType> {
            fn index(&self, index: I) -> &Self::Output { intrinsic!(Intrinsic::Index { on_gpu: true }) }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType, I: SliceIndexTwin, $($len)*> DeviceIndexMut<I> for $ty where Self: IndexMut<I, Output: DeviceType> {
            fn index_mut(&mut self, index: I) -> &mut Self::Output { intrinsic!(Intrinsic::Index { on_gpu: true }) }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType, $($len)*> DeviceAsRef<[T]> for $ty {
            fn as_ref(&self) -> &[T] { self }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType, $($len)*> DeviceAsMut<[T]> for $ty {
            fn as_mut(&mut self) -> &mut [T] { self }
        }
    )*};
}

sequences! {
    [] [T];
    [const N: usize] [T; N];
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceAsRef<U> + ?Sized, U: DeviceType + ?Sized> DeviceAsRef<U> for $ty {
            fn as_ref(&self) -> &U { T::as_ref(&**self) }
        }
    )*};
}
references!(&T, &mut T);

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DeviceAsMut<U> + ?Sized, U: DeviceType + ?Sized> DeviceAsMut<U> for &mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(&mut **self)
    }
}
