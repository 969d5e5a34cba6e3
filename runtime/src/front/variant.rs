//! Which variant a path names.
//!
//! An import can give a variant any name, even that of another variant. So the probe keeps the user's path in a pattern,
//! and the host tries that pattern on a specimen of each variant.

use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};
use std::slice::GetDisjointMutError;

use super::probe::Slot;
use super::query::{Query, Reply, Responder};
use super::{DeviceType, syntax};

/// No specimen is made of a type with more numbers than this, since it would be built on the stack.
const MAX_SPECIMEN_WORDS: usize = 1 << 17;

/// A value of `T`, which is of this variant if `T` is an enum.
pub fn specimen<T: DeviceType + ?Sized>(variant: usize) -> Option<Box<T>> {
    if const { T::WORDS > MAX_SPECIMEN_WORDS } { None } else { T::specimen(variant) }
}

/// A type that a pattern can name by a path. Method lookup finds it behind any references.
pub trait Matched: Sized {
    fn __matched(&self, _: Slot<Self>) {}
}

impl<T> Matched for Option<T> {}
impl<T, E> Matched for Result<T, E> {}
impl<B, C> Matched for ControlFlow<B, C> {}
impl<T> Matched for Reverse<T> {}
impl Matched for GetDisjointMutError {}
impl Matched for Ordering {}
impl<T: ?Sized> Matched for PhantomData<T> {}
impl<T> Matched for Range<T> {}
impl<T> Matched for RangeFrom<T> {}
impl<T> Matched for RangeTo<T> {}
impl<T> Matched for RangeToInclusive<T> {}
impl Matched for RangeFull {}

/// The one variant of `count` that the path in `slot` matches. It may be the only one that has no specimen.
pub(super) fn find(count: usize, slot: syntax::Slot, responders: &[Responder]) -> Option<usize> {
    let mut untried = Vec::new();
    for variant in 0..count {
        match (Query { variant, ..Query::about(slot) }).ask(responders) {
            Reply::Matches(true) => return Some(variant),
            Reply::Matches(false) => {}
            _ => untried.push(variant),
        }
    }
    if let [only] = untried[..] { Some(only) } else { None }
}
