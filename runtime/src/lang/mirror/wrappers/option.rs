//! The methods of `Option`, `bool` and `Ordering`.

use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};
use std::option::{Iter, IterMut};

use warpsmith_macros::library;

use crate::DeviceType;
use crate::front::access::DeviceDeref;
use crate::lang::mirror::primitives::{disguise, plain};
use crate::lang::mirror::slice::{as_slice, nothing};

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> OptionTwins<T> for Option<T> {
    fn is_some(&self) -> bool { matches!(self, Some(_)) }
    fn is_none(&self) -> bool { matches!(self, None) }
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool { self.map_or(false, test) }
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool { self.map_or(true, test) }
    fn as_ref(&self) -> Option<&T> { match self { Some(value) => Some(value), None => None } }
    fn as_mut(&mut self) -> Option<&mut T> { match self { Some(value) => Some(value), None => None } }

    fn unwrap(self) -> T { self.expect("called `Option::unwrap()` on a `None` value") }
    fn expect(self, message: &str) -> T { match self { Some(value) => value, None => panic!("{message}") } }
    fn unwrap_or(self, default: T) -> T { match self { Some(value) => value, None => default } }
    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T { match self { Some(value) => value, None => default() } }
    fn unwrap_or_default(self) -> T where T: Default { self.unwrap_or_else(|| T::default()) }
    fn unwrap_unchecked(self) -> T { self.expect("called `Option::unwrap_unchecked()` on a `None` value") }
    fn ok_or<E>(self, error: E) -> Result<T, E> { match self { Some(value) => Ok(value), None => Err(error) } }
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> { match self { Some(value) => Ok(value), None => Err(error()) } }
    fn inspect<F: FnOnce(&T)>(self, f: F) -> Option<T> { self.as_ref().map(f); self }

    fn as_slice(&self) -> &[T] { match self { Some(value) => as_slice(value), None => nothing() } }
    fn as_mut_slice(&mut self) -> &mut [T] { match self { Some(value) => as_slice(value), None => nothing() } }
    fn as_deref(&self) -> Option<&<T as Deref>::Target> where T: DeviceDeref + Deref<Target: DeviceType> { Some(&**self.as_ref()?) }
    fn as_deref_mut(&mut self) -> Option<&mut <T as Deref>::Target> where T: DeviceDeref + DerefMut<Target: DeviceType> { Some(&mut **self.as_mut()?) }
    fn iter(&self) -> Iter<'_, T> { disguise(self.as_ref().into_iter()) }
    fn iter_mut(&mut self) -> IterMut<'_, T> { disguise(self.as_mut().into_iter()) }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> { Some(f(self?)) }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { match self { Some(value) => f(value), None => default } }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self { Some(value) => f(value), None => default() }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> { if self.is_some() { other } else { None } }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> { f(self?) }
    fn filter<F: FnOnce(&T) -> bool>(self, keep: F) -> Option<T> { match self { Some(value) if keep(&value) => Some(value), _ => None } }
    fn or(self, other: Option<T>) -> Option<T> { if self.is_some() { self } else { other } }
    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> { if self.is_some() { self } else { other() } }
    fn xor(self, other: Option<T>) -> Option<T> { if self.is_some() == other.is_some() { None } else { self.or(other) } }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { Some((self?, other?)) }
    fn take(&mut self) -> Option<T> { std::mem::replace(self, None) }
    fn replace(&mut self, value: T) -> Option<T> { std::mem::replace(self, Some(value)) }
    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Option<T> { if self.as_mut().map_or(false, test) { self.take() } else { None } }
    fn insert(&mut self, value: T) -> &mut T { *self = Some(value); self.as_mut().unwrap() }
    fn get_or_insert(&mut self, value: T) -> &mut T { self.get_or_insert_with(|| value) }
    fn get_or_insert_default(&mut self) -> &mut T where T: Default { self.get_or_insert_with(|| T::default()) }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, value: F) -> &mut T {
        if self.is_none() {
            *self = Some(value());
        }
        self.as_mut().unwrap()
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<R: Borrowed> OptionRefTwins<R> for Option<R> {
    fn copied(self) -> Option<R::Owned> where R::Owned: Copy { Some(plain(self?)) }
    fn cloned(self) -> Option<R::Owned> where R::Owned: Clone { Some(<R::Owned>::clone(plain(self?))) }
}

/// A reference of either kind.
pub trait Borrowed: DeviceType {
    type Owned: DeviceType;
}

impl<T: DeviceType> Borrowed for &T {
    type Owned = T;
}

impl<T: DeviceType> Borrowed for &mut T {
    type Owned = T;
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> NestedOptionTwins<T> for Option<Option<T>> {
    fn flatten(self) -> Option<T> { self? }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, U: DeviceType> OptionPairTwins<T, U> for Option<(T, U)> {
    fn unzip(self) -> (Option<T>, Option<U>) { match self { Some((a, b)) => (Some(a), Some(b)), None => (None, None) } }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, E: DeviceType> OptionResultTwins<T, E> for Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> { match self { Some(result) => result.map(|value| Some(value)), None => Ok(None) } }
}

#[rustfmt::skip]
#[library(extension)]
impl BoolTwins for bool {
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> { if self { Some(f()) } else { None } }
    fn then_some<T>(self, value: T) -> Option<T> { if self { Some(value) } else { None } }
}

#[rustfmt::skip]
#[library(extension)]
impl OrderingTwins for Ordering {
    fn is_eq(self) -> bool { matches!(self, Ordering::Equal) }
    fn is_lt(self) -> bool { matches!(self, Ordering::Less) }
    fn is_gt(self) -> bool { matches!(self, Ordering::Greater) }
    fn is_ne(self) -> bool { !self.is_eq() }
    fn is_le(self) -> bool { !self.is_gt() }
    fn is_ge(self) -> bool { !self.is_lt() }
    fn then(self, other: Ordering) -> Ordering { if self.is_eq() { other } else { self } }
    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering { if self.is_eq() { other() } else { self } }
    fn reverse(self) -> Ordering { 0.cmp(&(self as i8)) }
}
