//! The methods of `Option`, `bool` and `Ordering`.

use std::cmp::Ordering;

use warpsmith_macros::library;

use crate::DeviceType;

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
    fn unwrap_or_default(self) -> T where T: Default { self.unwrap_or(T::default()) }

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
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType + Copy> OptionRefTwins<T> for Option<&T> {
    fn copied(self) -> Option<T> { Some(*self?) }
    fn cloned(self) -> Option<T> { Some(T::clone(self?)) }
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
