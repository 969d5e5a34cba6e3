//! What the twins of iterators are written with, and how loops and adapters find an iterator's own `next`.

use std::cmp::Ordering;

use warpsmith_macros::library;

use super::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator};
use crate::front::description::{Callee, Fact, Intrinsic};
use crate::front::probe::{Slot, callee_of, never};
use crate::front::ty::Adapter;
use crate::lang::mirror::primitives::AnyType;

/// The fact for a `for` loop over an `I`.
pub fn iteration<I: DeviceIntoIterator>(_: Slot<I>) -> Fact {
    Fact::Iteration(callee_of(|| I::into_iter_on_device(never())), I::IntoIter::__NEXT)
}

pub fn next_of<I: DeviceIterator>() -> Callee {
    callee_of(|| I::next_on_device(never()))
}

pub fn own_reversal<I: DeviceDoubleEndedIterator>(pairs: &mut Vec<(Callee, Callee)>) {
    pairs.push((next_of::<I>(), callee_of(|| I::next_back_on_device(never()))));
}

macro_rules! primitives {
    ($($(#[$doc:meta])* fn $name:ident<$($generic:ident: $bound:ident),*> $params:tt -> $result:ty = $intrinsic:expr;)*) => {$(
        $(#[$doc])*
        #[library(twins)]
        pub fn $name<$($generic: $bound),*> $params -> $result {
            intrinsic!($intrinsic)
        }
    )*};
}

primitives! {
    fn remaining<I: DeviceIterator>(items: &I) -> usize = Intrinsic::Remaining(I::__NEXT);
    fn can_jump<I: DeviceIterator>(items: &I) -> bool = Intrinsic::CanJump(I::__NEXT, false);
    fn can_jump_to_end<I: DeviceIterator>(items: &I) -> bool = Intrinsic::CanJump(I::__NEXT, true);
    /// `next_back`, in an adapter that is reversed only if its source can be.
    fn last_of<I: DeviceIterator>(items: &mut I) -> Option<I::Item> = Intrinsic::NextBack(I::__NEXT, |_| ());
    fn copies<I: DeviceIterator, O: AnyType>(items: I) -> O = Intrinsic::Adapt(Adapter::Copied, I::__NEXT);
    fn zipped<A: DeviceIterator, B: DeviceIterator, O: AnyType>(a: A, b: B) -> O = Intrinsic::Zip(A::__NEXT, B::__NEXT);
}

/// An iterator of the type `I`, whose items come from `step`. That is told whether to take one from the back.
#[library(twins)]
pub fn stepped<S: AnyType, T, F: FnMut(&mut S, bool) -> Option<T>, I: AnyType>(state: S, step: F) -> I {
    intrinsic!(Intrinsic::Adapt(Adapter::Stepped, None))
}

#[library(twins)]
pub fn step<I: DeviceIterator>(items: &mut I, is_back: bool) -> Option<I::Item> {
    if is_back { last_of(items) } else { items.next() }
}

/// A step that is not tried again once it has failed.
#[library(twins)]
pub fn fused<I: DeviceIterator>(items: &mut I, is_done: &mut bool, is_back: bool) -> Option<I::Item> {
    let item = if *is_done { None } else { step(items, is_back) };
    *is_done = item.is_none();
    item
}

#[library(twins)]
pub fn chained<A: DeviceIterator, B: DeviceIterator<Item = A::Item>, O: AnyType>(a: A, b: B) -> O {
    stepped((a, false, b, false), |(a, is_a_done, b, is_b_done), is_back| {
        if is_back {
            fused(b, is_b_done, true).or_else(|| if *is_a_done { None } else { last_of(a) })
        } else {
            fused(a, is_a_done, false).or_else(|| if *is_b_done { None } else { b.next() })
        }
    })
}

#[library(twins)]
pub fn flattened<I: DeviceIterator<Item: DeviceIntoIterator>, O: AnyType>(outer: I) -> O {
    let none = None::<<I::Item as IntoIterator>::IntoIter>;
    stepped((outer, false, none, none), |(outer, is_done, front, back), is_back| {
        let (near, far) = if is_back { (back, front) } else { (front, back) };
        loop {
            if let Some(item) = step_within(near, is_back) {
                return Some(item);
            }
            let Some(items) = fused(outer, is_done, is_back) else { return step_within(far, is_back) };
            *near = Some(items.into_iter());
        }
    })
}

/// A step of an inner iterator, which is dropped once it is exhausted.
#[library(twins)]
fn step_within<I: DeviceIterator>(items: &mut Option<I>, is_back: bool) -> Option<I::Item> {
    let item = step(items.as_mut()?, is_back);
    if item.is_none() {
        *items = None;
    }
    item
}

/// The order of the first pair of items that are not equal, or else that of the lengths.
#[library(twins)]
pub fn lexical<A: DeviceIterator, B: DeviceIterator, F: FnMut(A::Item, B::Item) -> Option<Ordering>>(
    a: A,
    mut b: B,
    mut order: F,
) -> Option<Ordering> {
    for first in a {
        let verdict = b.next().map_or(Some(Ordering::Greater), |second| order(first, second));
        if !matches!(verdict, Some(Ordering::Equal)) {
            return verdict;
        }
    }
    Some(if b.next().is_some() { Ordering::Less } else { Ordering::Equal })
}
