//! The methods of `Cell` and `MaybeUninit`.

use std::cell::Cell;
use std::mem::MaybeUninit;

use warpsmith_macros::library;

use crate::lang::mirror::primitives::{inner, wrap, zeroed};
use crate::{DeviceType, Element};

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> CellTwins<T> for Cell<T> {
    fn new(value: T) -> Cell<T> { wrap(value) }
    fn get(&self) -> T where T: Copy { *inner(self) }
    fn get_mut(&mut self) -> &mut T { inner(self) }
    fn set(&self, value: T) { *inner(self) = value; }
    fn replace(&self, value: T) -> T { std::mem::replace(inner(self), value) }
    fn take(&self) -> T where T: Default { self.replace(T::default()) }
    fn update(&self, f: impl FnOnce(T) -> T) where T: Copy { self.set(f(self.get())); }
    fn swap(&self, other: &Cell<T>) { std::mem::swap(inner::<T, _>(self), inner(other)); }
    fn into_inner(self) -> T { *inner(&self) }
}

// Memory that Rust would leave uninitialised holds zeros.
#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> MaybeUninitTwins<T> for MaybeUninit<T> {
    fn new(value: T) -> MaybeUninit<T> { wrap(value) }
    fn uninit() -> MaybeUninit<T> { zeroed() }
    fn zeroed() -> MaybeUninit<T> where T: Element { zeroed() }
    fn write(&mut self, value: T) -> &mut T { *inner(self) = value; inner(self) }
    fn assume_init(self) -> T { *inner(&self) }
    fn assume_init_read(&self) -> T { *inner(self) }
    fn assume_init_ref(&self) -> &T { inner(self) }
    fn assume_init_mut(&mut self) -> &mut T { inner(self) }
    fn assume_init_drop(&mut self) {}
}
