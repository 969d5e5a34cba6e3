//! Which variant a path names.
//!
//! An import can give a variant any name, even that of another variant. So the probe keeps the user's path in a pattern,
//! and the host tries that pattern on a specimen of each variant.

use std::any::TypeId;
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

/// [`specimen`] for one type, which a responder can use with no bound on that type.
#[derive(Clone, Copy)]
pub struct Sampler {
    ty: TypeId,
    make: fn(usize) -> Option<*mut ()>,
}

impl Sampler {
    pub(super) fn of<T: DeviceType>() -> Self {
        Self { ty: typeid::of::<T>(), make: |variant| specimen::<T>(variant).map(|value| Box::into_raw(value).cast()) }
    }

    pub(super) fn sample<T>(self, variant: usize) -> Option<Box<T>> {
        let value = (self.ty == typeid::of::<T>()).then(|| (self.make)(variant))??;
        // SAFETY: it came from a box of this type, and what a specimen refers to lives for ever.
        Some(unsafe { Box::from_raw(value.cast()) })
    }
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

/// The one variant of `count` that the path in `slot` matches. It may be the only one that has no specimen, or
/// else the one among those that the path has `spelt` out.
pub(super) fn find(
    count: usize,
    spelt: Option<usize>,
    slot: syntax::Slot,
    sampler: Sampler,
    responders: &[Responder],
) -> Option<usize> {
    let mut untried = Vec::new();
    for variant in 0..count {
        match (Query { variant: Some((sampler, variant)), ..Query::about(slot) }).ask(responders) {
            Reply::Matches(true) => return Some(variant),
            Reply::Matches(false) => {}
            _ => untried.push(variant),
        }
    }
    if let [only] = untried[..] { Some(only) } else { spelt.filter(|variant| untried.contains(variant)) }
}
