//! Iterators. The twins keep std's types in their signatures, so that rustc infers as it does for the plain function,
//! and lowering represents them in its own way.

use std::cmp::Ordering;
use std::iter::{Cloned, Copied, Enumerate, Filter, Map, Product, Rev, Skip, StepBy, Sum, Take, Zip};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{array, slice};

use warpsmith_macros::library;

use super::compare::DeviceOrd;
use super::primitives::{can_jump, can_jump_to_end, copies, is_scalar, jump, plain, remaining, require_plain_clone};
use crate::front::description::Intrinsic;
use crate::front::ty::{Adapter, Ty};
use crate::front::{Encoder, Types};
use crate::lang::number::NumberMethods;
use crate::lang::total::Total;
use crate::{DeviceType, Integer, Number};

#[rustfmt::skip]
#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot use the iterator `{Self}`",
    label = "this iterator is host code",
    note = "device code iterates over ranges, arrays and slices"
)]
pub trait DeviceIterator: Iterator<Item: DeviceType> + DeviceType + Sized {
    fn next(&mut self) -> Option<Self::Item> { intrinsic!(Intrinsic::Next) }
    fn len(&self) -> usize where Self: ExactSizeIterator { remaining(self) }
    fn by_ref(&mut self) -> &mut Self { self }

    fn step_by(self, step: usize) -> StepBy<Self> { intrinsic!(Intrinsic::Adapt(Adapter::StepBy)) }
    fn rev(self) -> Rev<Self> where Self: DeviceDoubleEndedIterator { intrinsic!(Intrinsic::Adapt(Adapter::Rev)) }
    fn enumerate(self) -> Enumerate<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Enumerate)) }
    fn zip<U: DeviceIntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> { intrinsic!(Intrinsic::Adapt(Adapter::Zip)) }
    fn take(self, n: usize) -> Take<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Take)) }
    fn skip(self, n: usize) -> Skip<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Skip)) }
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> { intrinsic!(Intrinsic::Adapt(Adapter::Map)) }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> Filter<Self, P> { intrinsic!(Intrinsic::Adapt(Adapter::Filter)) }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self> where Self: Iterator<Item = &'a T> {
        intrinsic!(Intrinsic::Adapt(Adapter::Copied))
    }

    fn cloned<'a, T: Copy + 'a>(self) -> Cloned<Self> where Self: Iterator<Item = &'a T> {
        require_plain_clone::<T>();
        copies(self)
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut f: F) -> B {
        let mut total = start;
        for item in self {
            total = f(total, item);
        }
        total
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        for item in self {
            f(item);
        }
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, mut f: F) -> Option<Self::Item> {
        self.fold(None, |total, item| Some(match total { Some(total) => f(total, item), None => item }))
    }

    fn sum<S: Total + Sum<Self::Item>>(self) -> S {
        S::rounded(self.fold(<S::Running>::EMPTY_SUM, |sum, item| sum + S::widened(plain::<S, _>(item))))
    }

    fn product<P: Total + Product<Self::Item>>(self) -> P {
        P::rounded(self.fold(<P::Running>::ONE, |product, item| product * P::widened(plain::<P, _>(item))))
    }

    // std calls only `cmp`. On numbers, `min` and `max` come to the same in one instruction.
    fn min(self) -> Option<Self::Item> where Self::Item: DeviceOrd {
        self.reduce(|a, b| if is_scalar(&a) { a.min(b) } else if Ord::cmp(&a, &b).is_gt() { b } else { a })
    }

    fn max(self) -> Option<Self::Item> where Self::Item: DeviceOrd {
        self.reduce(|a, b| if is_scalar(&a) { a.max(b) } else if Ord::cmp(&a, &b).is_gt() { a } else { b })
    }

    fn count(self) -> usize {
        if can_jump_to_end(&self) {
            let (count, mut items) = (remaining(&self), self);
            jump(&mut items, count);
            assert!(items.next().is_none(), "count overflowed usize");
            count
        } else {
            self.fold(0usize, |count, _| count.wrapping_add(1))
        }
    }

    fn last(self) -> Option<Self::Item> {
        if can_jump_to_end(&self) {
            let (count, mut items) = (remaining(&self), self);
            let last = items.nth(count.saturating_sub(1));
            // `0..=u64::MAX` has one more item than a `usize` can count.
            items.next().or(last)
        } else {
            self.fold(None, |_, item| Some(item))
        }
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut order: F) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut order: F) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b })
    }

    fn min_by_key<K: DeviceOrd, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn max_by_key<K: DeviceOrd, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if can_jump(self) {
            jump(self, n);
            self.next()
        } else {
            let mut rest = n;
            self.find(|_| std::mem::replace(&mut rest, rest.wrapping_sub(1)) == 0)
        }
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool { !self.any(|item| !test(item)) }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut position = 0usize;
        for item in self {
            if test(item) {
                return Some(position);
            }
            position = position.wrapping_add(1);
        }
        None
    }
}

/// An iterator that lowering can reverse.
#[diagnostic::on_unimplemented(
    message = "device code cannot reverse `{Self}`",
    note = "call `rev` on the iterator itself, not on a reference to it"
)]
pub trait DeviceDoubleEndedIterator: DeviceIterator + DoubleEndedIterator {}

/// An iterator without closures, so that passing over its items has no effect.
#[diagnostic::on_unimplemented(
    message = "device code cannot reverse an iterator that passes over items of `{Self}`",
    note = "call `rev` before `map`"
)]
pub trait Inert {}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot loop over `{Self}`",
    label = "this iterator is host code",
    note = "device code iterates over ranges, arrays and slices"
)]
pub trait DeviceIntoIterator: IntoIterator<IntoIter: DeviceType> + DeviceType + Sized {
    fn into_iter(self) -> Self::IntoIter {
        intrinsic!(Intrinsic::IntoIter)
    }
}

#[diagnostic::do_not_recommend]
impl<I: DeviceIterator> DeviceIntoIterator for I {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for [T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &[T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &mut [T; N] {}
impl<T: DeviceType> DeviceIntoIterator for &[T] {}
impl<T: DeviceType> DeviceIntoIterator for &mut [T] {}

/// What a probe's `for` loops over.
pub fn iterable<I: DeviceIntoIterator>(items: I) -> I {
    items
}

impl<I: DeviceIterator> DeviceIterator for &mut I {}
impl<T: Integer> DeviceIterator for RangeFrom<T> where Self: Iterator<Item = T> {}

macro_rules! ranges {
    ($($range:ident)*) => {$(
        #[library(twins)]
        impl<T: Integer> DeviceIterator for $range<T> where Self: Iterator<Item = T> {
            fn min(self) -> Option<Self::Item> where Self::Item: DeviceOrd { { self }.next() }
            fn max(self) -> Option<Self::Item> where Self::Item: DeviceOrd { self.last() }
        }

        impl<T: Integer> DeviceDoubleEndedIterator for $range<T> where Self: DoubleEndedIterator<Item = T> {}
        impl<T> Inert for $range<T> {}
    )*};
}
ranges!(Range RangeInclusive);

/// Each row has an iterator's generics and type, and what it needs to be reversed and to be inert, if it can be.
macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty, reversible if [$($reversible:tt)*] $(, inert if [$($inert:tt)*])?;)*) => {$(
        impl<$($generics)*> DeviceType for $ty {
            const WORDS: usize = 0;

            fn describe(_: &mut Types) -> Ty {
                Ty::Opaque
            }

            fn encode(&self, _: &mut Encoder<'_>) {}
        }

        impl<$($generics)*> DeviceIterator for $ty where Self: Iterator<Item: DeviceType> {}
        impl<$($generics)*> DeviceDoubleEndedIterator for $ty where Self: DoubleEndedIterator<Item: DeviceType>, $($reversible)* {}
        iterators!(@inert [$($generics)*] $ty $(, $($inert)*)?);
    )*};
    (@inert [$($generics:tt)*] $ty:ty) => {};
    (@inert [$($generics:tt)*] $ty:ty, $($conditions:tt)*) => {
        impl<$($generics)*> Inert for $ty where $($conditions)* {}
    };
}

iterators! {
    [T] slice::Iter<'_, T>, reversible if [], inert if [];
    [T] slice::IterMut<'_, T>, reversible if [], inert if [];
    [T] slice::Chunks<'_, T>, reversible if [], inert if [];
    [T] slice::ChunksMut<'_, T>, reversible if [], inert if [];
    [T] slice::ChunksExact<'_, T>, reversible if [], inert if [];
    [T] slice::ChunksExactMut<'_, T>, reversible if [], inert if [];
    [T] slice::Windows<'_, T>, reversible if [], inert if [];
    [T, const N: usize] array::IntoIter<T, N>, reversible if [], inert if [];
    [I] Copied<I>, reversible if [I: DeviceDoubleEndedIterator], inert if [I: Inert];
    [I] Cloned<I>, reversible if [I: DeviceDoubleEndedIterator], inert if [I: Inert];
    [I] Enumerate<I>, reversible if [I: DeviceDoubleEndedIterator], inert if [I: Inert];
    [I] Rev<I>, reversible if [I: DeviceDoubleEndedIterator], inert if [I: Inert];
    [I] Take<I>, reversible if [I: Inert], inert if [I: Inert];
    [I] Skip<I>, reversible if [I: Inert], inert if [I: Inert];
    [I] StepBy<I>, reversible if [I: Inert], inert if [I: Inert];
    [A, B] Zip<A, B>, reversible if [A: Inert, B: Inert], inert if [A: Inert, B: Inert];
    [I, F] Map<I, F>, reversible if [I: DeviceDoubleEndedIterator];
    [I, P] Filter<I, P>, reversible if [I: DeviceDoubleEndedIterator];
}
