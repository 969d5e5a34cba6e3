//! Iterators. The twins keep std's types in their signatures, so that rustc infers as it does for the plain function,
//! and lowering represents them in its own way.

mod ranges;
mod steps;
mod types;

use std::cmp::Ordering;
use std::iter::*;
use std::slice;

use steps::{can_jump, can_jump_to_end, chained, flattened, last_of, lexical, remaining, zipped};
pub use steps::{iteration, next_of, own_reversal, stepped};
use warpsmith_macros::library;

use super::compare::{DeviceOrd, DevicePartialEq, DevicePartialOrd};
use super::primitives::{clones_by_copy, disguise, fields, inner, is_scalar, jump};
use super::question::{FromFailure, Try};
use super::totals::{DeviceProduct, DeviceSum};
use crate::DeviceType;
use crate::front::description::{Intrinsic, Lookup, Reversals};
use crate::front::ty::Adapter;

/// The traits here, for a probe to have in scope.
pub mod anonymous {
    pub use super::{
        DeviceDoubleEndedIterator as _, DeviceIntoIterator as _, DeviceIterator as _, PeekableTwins as _,
        SliceIterMutTwins as _, SliceIterTwins as _,
    };
}

#[rustfmt::skip]
#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot use the iterator `{Self}`",
    label = "this iterator is host code",
    note = "add `#[device]` to its `Iterator` impl; if that is another crate's, loop over a range or a slice instead"
)]
pub trait DeviceIterator: Iterator<Item: DeviceType> + DeviceType + Sized {
    /// The twin of `next`, unless lowering has this iterator built in.
    const __NEXT: Lookup = None;

    fn next(&mut self) -> Option<Self::Item> { intrinsic!(Intrinsic::Next) }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if const { Self::__NEXT.is_some() } {
            return (0, None);
        }
        let count = remaining(self);
        (count, (count < usize::MAX).then_some(count))
    }

    fn len(&self) -> usize where Self: ExactSizeIterator {
        if const { Self::__NEXT.is_none() } {
            return remaining(self);
        }
        let (least, most) = self.size_hint();
        assert!(most == Some(least), "an `ExactSizeIterator` needs an exact `size_hint`");
        least
    }

    fn by_ref(&mut self) -> &mut Self { self }

    fn step_by(self, step: usize) -> StepBy<Self> { intrinsic!(Intrinsic::Adapt(Adapter::StepBy, Self::__NEXT)) }
    fn rev(self) -> Rev<Self> where Self: DeviceDoubleEndedIterator { intrinsic!(Intrinsic::Reverse(Self::__NEXT, Self::__REVERSALS)) }
    fn enumerate(self) -> Enumerate<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Enumerate, Self::__NEXT)) }
    fn zip<U: DeviceIntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> { zipped(self, other.into_iter()) }
    fn take(self, n: usize) -> Take<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Take, Self::__NEXT)) }
    fn skip(self, n: usize) -> Skip<Self> { intrinsic!(Intrinsic::Adapt(Adapter::Skip, Self::__NEXT)) }
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> { intrinsic!(Intrinsic::Adapt(Adapter::Map, Self::__NEXT)) }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> Filter<Self, P> { intrinsic!(Intrinsic::Adapt(Adapter::Filter, Self::__NEXT)) }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self> where Self: Iterator<Item = &'a T> {
        intrinsic!(Intrinsic::Adapt(Adapter::Copied, Self::__NEXT))
    }

    fn cloned<'a, T: Clone + 'a>(self) -> Cloned<Self> where Self: Iterator<Item = &'a T> {
        if clones_by_copy::<T>() { steps::copies(self) } else { disguise(self.map(|item| T::clone(item))) }
    }

    fn chain<U: DeviceIntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> { chained(self, other.into_iter()) }
    fn flatten(self) -> Flatten<Self> where Self::Item: DeviceIntoIterator { flattened(self) }
    fn flat_map<U: DeviceIntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> { flattened(self.map(f)) }
    fn inspect<F: FnMut(&Self::Item)>(self, mut f: F) -> Inspect<Self, F> { disguise(self.map(move |item| { f(&item); item })) }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        disguise(self.map(f).filter(|item| item.is_some()).map(|item| item.unwrap()))
    }

    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, f: P) -> MapWhile<Self, P> {
        stepped((self, f), |(items, f), _| f(items.next()?))
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, state: S, f: F) -> Scan<Self, S, F> {
        stepped((self, state, f), |(items, state, f), _| f(state, items.next()?))
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> TakeWhile<Self, P> {
        stepped((self, keep, false), |(items, keep, is_done), _| {
            let item = if *is_done { None } else { items.next() }?;
            *is_done = !keep(&item);
            (!*is_done).then_some(item)
        })
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, mut skip: P) -> SkipWhile<Self, P> {
        let mut has_begun = false;
        disguise(self.filter(move |item| {
            has_begun = has_begun || !skip(item);
            has_begun
        }))
    }

    fn fuse(self) -> Fuse<Self> {
        stepped((self, false), |(items, is_done), is_back| steps::fused(items, is_done, is_back))
    }

    fn cycle(self) -> Cycle<Self> where Self: Clone {
        stepped((self.clone(), self), |(all, items), _| items.next().or_else(|| {
            *items = Self::clone(all);
            items.next()
        }))
    }

    fn peekable(self) -> Peekable<Self> {
        stepped((self, None::<Option<Self::Item>>), |(items, peeked), is_back| {
            // Lowering leaves out the branch that is not taken, so a source that cannot be reversed is not asked to be.
            if !is_back {
                peeked.take().unwrap_or_else(|| items.next())
            } else if let Some(None) = peeked {
                None
            } else {
                last_of(items).or_else(|| peeked.take().flatten())
            }
        })
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B> + FromFailure<R>>(&mut self, start: B, mut f: F) -> R {
        let mut total = start;
        for item in self {
            total = f(total, item)?;
        }
        R::from_output(total)
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()> + FromFailure<R>>(&mut self, mut f: F) -> R {
        self.try_fold((), |(), item| f(item))
    }

    fn cmp<I: DeviceIntoIterator<Item = Self::Item>>(self, other: I) -> Ordering where Self::Item: DeviceOrd {
        lexical(self, other.into_iter(), |a, b| Some(Ord::cmp(&a, &b))).unwrap_or(Ordering::Equal)
    }

    fn partial_cmp<I: DeviceIntoIterator>(self, other: I) -> Option<Ordering> where Self::Item: DevicePartialOrd<I::Item> {
        lexical(self, other.into_iter(), |a, b| PartialOrd::partial_cmp(&a, &b))
    }

    fn eq<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialEq<I::Item> {
        lexical(self, other.into_iter(), |a, b| PartialEq::eq(&a, &b).then_some(Ordering::Equal)) == Some(Ordering::Equal)
    }

    fn ne<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialEq<I::Item> { !Iterator::eq(self, other) }
    fn lt<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialOrd<I::Item> { Iterator::partial_cmp(self, other).is_some_and(|order| order.is_lt()) }
    fn le<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialOrd<I::Item> { Iterator::partial_cmp(self, other).is_some_and(|order| order.is_le()) }
    fn gt<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialOrd<I::Item> { Iterator::partial_cmp(self, other).is_some_and(|order| order.is_gt()) }
    fn ge<I: DeviceIntoIterator>(self, other: I) -> bool where Self::Item: DevicePartialOrd<I::Item> { Iterator::partial_cmp(self, other).is_some_and(|order| order.is_ge()) }

    fn is_sorted(self) -> bool where Self::Item: DevicePartialOrd { self.is_sorted_by(|a, b| PartialOrd::le(a, b)) }
    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: DevicePartialOrd>(self, key: F) -> bool { self.map(key).is_sorted() }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut last) = self.next() else { return true };
        self.all(|item| in_order(&std::mem::replace(&mut last, item), &last))
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize> where Self: ExactSizeIterator + DeviceDoubleEndedIterator {
        let last = self.len().wrapping_sub(1);
        Some(last.wrapping_sub(self.rev().position(test)?))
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

    fn sum<S: DeviceSum<Self::Item>>(self) -> S { Sum::sum(self) }
    fn product<P: DeviceProduct<Self::Item>>(self) -> P { Product::product(self) }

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

#[rustfmt::skip]
#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot reverse `{Self}`",
    label = "its `DoubleEndedIterator` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceDoubleEndedIterator: DeviceIterator + DoubleEndedIterator {
    const __REVERSALS: Reversals;

    fn next_back(&mut self) -> Option<Self::Item> { intrinsic!(Intrinsic::NextBack(Self::__NEXT, Self::__REVERSALS)) }
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> { self.rev().nth(n) }
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, f: F) -> B { self.rev().fold(start, f) }
    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> { self.rev().find(test) }

    fn try_rfold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B> + FromFailure<R>>(&mut self, start: B, f: F) -> R {
        self.rev().try_fold(start, f)
    }
}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot loop over `{Self}`",
    label = "this iterator is host code",
    note = "add `#[device]` to its `Iterator` or `IntoIterator` impl; if that is another crate's, loop over a range or a slice instead"
)]
pub trait DeviceIntoIterator: IntoIterator<Item: DeviceType, IntoIter: DeviceIterator> + DeviceType + Sized {
    fn into_iter(self) -> Self::IntoIter {
        intrinsic!(Intrinsic::IntoIter)
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<I: DeviceIterator> PeekableTwins<I> for Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> { disguise(self.peek_mut()) }

    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        let (items, peeked) = inner::<(I, Option<Option<I::Item>>), _>(self);
        peeked.get_or_insert_with(|| items.next()).as_mut()
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(test) { self.next() } else { None }
    }

    fn next_if_eq<T: ?Sized>(&mut self, wanted: &T) -> Option<I::Item> where I::Item: DevicePartialEq<T> {
        self.next_if(|item| PartialEq::eq(item, wanted))
    }
}

#[library(extension)]
impl<'a, T: DeviceType + 'a> SliceIterTwins<'a, T> for slice::Iter<'a, T> {
    fn as_slice(&self) -> &'a [T] {
        let Items::<T> { source, taken, .. } = fields(self);
        source.get_unchecked(taken..taken.wrapping_add(self.len()))
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<'a, T: DeviceType + 'a> SliceIterMutTwins<'a, T> for slice::IterMut<'a, T> {
    fn as_slice(&self) -> &[T] { disguise::<&slice::Iter<'a, T>, _>(self).as_slice() }
    fn into_slice(self) -> &'a mut [T] { disguise(self.as_slice()) }
}

/// The fields that lowering gives an iterator over a slice.
#[derive(warpsmith_macros::DeviceType)]
struct Items<'a, T> {
    source: &'a [T],
    taken: usize,
}
