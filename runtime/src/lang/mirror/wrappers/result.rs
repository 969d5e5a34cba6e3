//! The methods of `Result` and `ControlFlow`.

use std::ops::{ControlFlow, Deref, DerefMut};
use std::result::{Iter, IterMut};

use warpsmith_macros::library;

use super::option::Borrowed;
use crate::DeviceType;
use crate::front::access::DeviceDeref;
use crate::lang::mirror::primitives::{disguise, plain};

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, E: DeviceType> ResultTwins<T, E> for Result<T, E> {
    fn is_ok(&self) -> bool { matches!(self, Ok(_)) }
    fn is_err(&self) -> bool { matches!(self, Err(_)) }
    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool { self.ok().is_some_and(test) }
    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool { self.err().is_some_and(test) }
    fn ok(self) -> Option<T> { match self { Ok(value) => Some(value), Err(_) => None } }
    fn err(self) -> Option<E> { match self { Ok(_) => None, Err(error) => Some(error) } }

    fn as_ref(&self) -> Result<&T, &E> { match self { Ok(value) => Ok(value), Err(error) => Err(error) } }
    fn as_mut(&mut self) -> Result<&mut T, &mut E> { match self { Ok(value) => Ok(value), Err(error) => Err(error) } }
    fn as_deref(&self) -> Result<&<T as Deref>::Target, &E> where T: DeviceDeref + Deref<Target: DeviceType> { self.as_ref().map(|value| &**value) }
    fn as_deref_mut(&mut self) -> Result<&mut <T as Deref>::Target, &mut E> where T: DeviceDeref + DerefMut<Target: DeviceType> { self.as_mut().map(|value| &mut **value) }
    fn iter(&self) -> Iter<'_, T> { disguise(self.as_ref().ok().into_iter()) }
    fn iter_mut(&mut self) -> IterMut<'_, T> { disguise(self.as_mut().ok().into_iter()) }

    fn expect(self, message: &str) -> T { self.ok().expect(message) }
    fn expect_err(self, message: &str) -> E { self.err().expect(message) }
    fn unwrap(self) -> T { self.expect("called `Result::unwrap()` on an `Err` value") }
    fn unwrap_err(self) -> E { self.expect_err("called `Result::unwrap_err()` on an `Ok` value") }
    fn unwrap_unchecked(self) -> T { self.unwrap() }
    fn unwrap_err_unchecked(self) -> E { self.unwrap_err() }
    fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T { match self { Ok(value) => value, Err(error) => default(error) } }
    fn unwrap_or_default(self) -> T where T: Default { self.ok().unwrap_or_default() }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> { self.and_then(|value| Ok(f(value))) }
    fn map_err<G, O: FnOnce(E) -> G>(self, f: O) -> Result<T, G> { self.or_else(|error| Err(f(error))) }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { self.ok().map_or(default, f) }
    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U { match self { Ok(value) => f(value), Err(error) => default(error) } }
    fn inspect<F: FnOnce(&T)>(self, f: F) -> Result<T, E> { self.as_ref().ok().map(f); self }
    fn inspect_err<F: FnOnce(&E)>(self, f: F) -> Result<T, E> { self.as_ref().err().map(f); self }
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> { self.and_then(|_| other) }
    fn or<G>(self, other: Result<T, G>) -> Result<T, G> { self.or_else(|_| other) }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> { match self { Ok(value) => f(value), Err(error) => Err(error) } }
    fn or_else<G, O: FnOnce(E) -> Result<T, G>>(self, f: O) -> Result<T, G> { match self { Ok(value) => Ok(value), Err(error) => f(error) } }
}

#[rustfmt::skip]
#[library(extension)]
impl<R: Borrowed, E: DeviceType> ResultRefTwins<R, E> for Result<R, E> {
    fn copied(self) -> Result<R::Owned, E> where R::Owned: Copy { self.map(|value| plain(value)) }
    fn cloned(self) -> Result<R::Owned, E> where R::Owned: Clone { self.map(|value| <R::Owned>::clone(plain(value))) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, E: DeviceType> ResultOptionTwins<T, E> for Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> { match self { Ok(option) => Some(Ok(option?)), Err(error) => Some(Err(error)) } }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, E: DeviceType> NestedResultTwins<T, E> for Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> { self.and_then(|inner| inner) }
}

#[rustfmt::skip]
#[library(extension)]
impl<B: DeviceType, C: DeviceType> ControlFlowTwins<B, C> for ControlFlow<B, C> {
    fn is_break(&self) -> bool { matches!(self, ControlFlow::Break(_)) }
    fn is_continue(&self) -> bool { !self.is_break() }
    fn break_value(self) -> Option<B> { if let ControlFlow::Break(value) = self { Some(value) } else { None } }
    fn continue_value(self) -> Option<C> { if let ControlFlow::Continue(value) = self { Some(value) } else { None } }

    fn map_break<T, F: FnOnce(B) -> T>(self, f: F) -> ControlFlow<T, C> {
        match self {
            ControlFlow::Break(value) => ControlFlow::Break(f(value)),
            ControlFlow::Continue(value) => ControlFlow::Continue(value),
        }
    }

    fn map_continue<T, F: FnOnce(C) -> T>(self, f: F) -> ControlFlow<B, T> { ControlFlow::Continue(f(self?)) }
}
