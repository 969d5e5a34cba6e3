//! The methods of slices and arrays. These bodies are not borrow-checked, so the `_mut` ones need no `unsafe`.

mod order;
mod parts;

use std::ops::RangeBounds;
use std::slice::{self, SliceIndex};

use warpsmith_macros::library;

use super::compare::DevicePartialEq;
use super::functions::array::from_fn;
use super::primitives::{clones_by_copy, disguise, fields, zeroed};
use super::range::SliceIndexTwin;
use crate::DeviceType;
use crate::front::description::Intrinsic;
use crate::front::ty::Adapter;

/// The traits here, for a probe to have in scope.
pub mod anonymous {
    pub use super::order::OrderTwins as _;
    pub use super::parts::{PartTwins as _, SplitOffMutTwins as _, SplitOffTwins as _};
    pub use super::{
        ArrayTwins as _, AsciiSliceTwins as _, ChunksExactMutTwins as _, ChunksExactTwins as _, NestedSliceTwins as _,
        SliceTwins as _, TextTwins as _,
    };
}

/// The start of `slice`'s memory, as `len` items of another type. It is as mutable as the caller needs.
#[library(twins)]
fn reinterpret<T, U>(slice: &[T], len: usize) -> &mut [U] {
    intrinsic!(Intrinsic::Reinterpret)
}

/// The first `N` of `items`, which the caller knows to be there.
#[library(twins)]
pub fn as_array<T, const N: usize>(items: &[T]) -> &mut [T; N] {
    reinterpret::<T, [T; N]>(items, 1).get_unchecked_mut(0)
}

/// A slice of one item.
#[library(twins)]
pub fn as_slice<T>(item: &T) -> &mut [T] {
    slice_at(item, 1)
}

#[library(twins)]
fn slice_at<T>(start: &T, len: usize) -> &mut [T] {
    intrinsic!(Intrinsic::Reinterpret)
}

/// A slice of no items.
#[library(twins)]
pub fn nothing<'a, T: 'a>() -> &'a mut [T] {
    &mut zeroed::<[T; 0]>()
}

/// A range of any kind, as a slice's index.
pub trait SliceRange<T>: SliceIndexTwin + SliceIndex<[T], Output = [T]> + RangeBounds<usize> {}

impl<T, R: SliceIndexTwin + SliceIndex<[T], Output = [T]> + RangeBounds<usize>> SliceRange<T> for R {}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> SliceTwins<T> for [T] {
    fn len(&self) -> usize { intrinsic!(Intrinsic::Len) }
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn first(&self) -> Option<&T> { self.get(0) }
    fn first_mut(&mut self) -> Option<&mut T> { self.get_mut(0) }
    fn last(&self) -> Option<&T> { self.get(self.len().wrapping_sub(1)) }
    fn last_mut(&mut self) -> Option<&mut T> { self.get_mut(self.len().wrapping_sub(1)) }
    fn split_first(&self) -> Option<(&T, &[T])> { Some((self.first()?, self.get_unchecked(1..))) }
    fn split_last(&self) -> Option<(&T, &[T])> { Some((self.last()?, self.get_unchecked(..self.len().wrapping_sub(1)))) }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> { Some((self.first_mut()?, self.get_unchecked_mut(1..))) }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> { Some((self.last_mut()?, self.get_unchecked_mut(..self.len().wrapping_sub(1)))) }

    fn get<I: SliceIndexTwin + SliceIndex<[T], Output: DeviceType>>(&self, index: I) -> Option<&I::Output> {
        if index.is_within(self.len()) { Some(self.get_unchecked(index)) } else { None }
    }

    fn get_mut<I: SliceIndexTwin + SliceIndex<[T], Output: DeviceType>>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.is_within(self.len()) { Some(self.get_unchecked_mut(index)) } else { None }
    }

    fn get_unchecked<I: SliceIndex<[T], Output: DeviceType>>(&self, index: I) -> &I::Output {
        intrinsic!(Intrinsic::Index { on_gpu: false })
    }

    fn get_unchecked_mut<I: SliceIndex<[T], Output: DeviceType>>(&mut self, index: I) -> &mut I::Output {
        intrinsic!(Intrinsic::Index { on_gpu: false })
    }

    fn split_at(&self, mid: usize) -> (&[T], &[T]) { (&self[..mid], self.get_unchecked(mid..)) }
    fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) { (&mut self[..mid], self.get_unchecked_mut(mid..)) }

    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let count = self.len() / N;
        (reinterpret(self, count), self.get_unchecked(count.wrapping_mul(N)..))
    }

    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        let count = self.len() / N;
        (reinterpret(self, count), self.get_unchecked_mut(count.wrapping_mul(N)..))
    }

    fn iter(&self) -> slice::Iter<'_, T> { intrinsic!(Intrinsic::IntoIter) }
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> { intrinsic!(Intrinsic::IntoIter) }
    fn chunks(&self, size: usize) -> slice::Chunks<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Chunks, None)) }
    fn chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Chunks, None)) }
    fn chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::ChunksExact, None)) }
    fn chunks_exact_mut(&mut self, size: usize) -> slice::ChunksExactMut<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::ChunksExact, None)) }
    fn windows(&self, size: usize) -> slice::Windows<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Windows, None)) }

    fn contains(&self, wanted: &T) -> bool where T: DevicePartialEq { self.iter().any(|item| T::eq(item, wanted)) }
    fn swap(&mut self, a: usize, b: usize) { std::mem::swap(&mut self[a], &mut self[b]); }

        fn fill(&mut self, value: T) where T: Clone {
        if clones_by_copy::<T>() {
            self.fill_with(|| value);
        } else if let Some((last, others)) = self.split_last_mut() {
            others.fill_with(|| value.clone());
            *last = value;
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        for item in self.iter_mut() {
            *item = value();
        }
    }

    fn clone_from_slice(&mut self, source: &[T]) where T: Clone {
        assert!(self.len() == source.len(), "destination and source slices have different lengths");
        self.iter_mut().zip(source).for_each(|(item, value)| *item = T::clone(value));
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        self.iter_mut().zip(other).for_each(|(a, b)| std::mem::swap(a, b));
    }

    fn copy_within<R: SliceRange<T>>(&mut self, source: R, to: usize) where T: Copy {
        let (from, source) = (source.first(), &self[source]);
        assert!(to <= self.len().wrapping_sub(source.len()), "dest is out of bounds");
        for step in 0..source.len() {
            // Where the two overlap, each item is read before it is overwritten.
            let index = if to <= from { step } else { source.len().wrapping_sub(1).wrapping_sub(step) };
            *self.get_unchecked_mut(to.wrapping_add(index)) = *source.get_unchecked(index);
        }
    }

    fn rotate_left(&mut self, middle: usize) {
        assert!(middle <= self.len());
        self.get_unchecked_mut(..middle).reverse();
        self.get_unchecked_mut(middle..).reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len());
        self.rotate_left(self.len().wrapping_sub(count));
    }

fn reverse(&mut self) {
        let last = self.len().wrapping_sub(1);
        for i in 0..self.len() / 2 {
            std::mem::swap(self.get_unchecked_mut(i), self.get_unchecked_mut(last.wrapping_sub(i)));
        }
    }

    fn copy_from_slice(&mut self, source: &[T]) where T: Copy {
        let (from, to) = (source.len(), self.len());
        assert!(from == to, "copy_from_slice: the source's length is {from} but the destination's is {to}");
        for (item, value) in self.iter_mut().zip(source) {
            *item = *value;
        }
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, const N: usize> NestedSliceTwins<T, N> for [[T; N]] {
    fn as_flattened(&self) -> &[T] { reinterpret(self, self.len().wrapping_mul(N)) }
    fn as_flattened_mut(&mut self) -> &mut [T] { reinterpret(self, self.len().wrapping_mul(N)) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType, const N: usize> ArrayTwins<T, N> for [T; N] {
    fn as_slice(&self) -> &[T] { self }
    fn as_mut_slice(&mut self) -> &mut [T] { self }
    fn each_ref(&self) -> [&T; N] { from_fn(|index| self.get_unchecked(index)) }
    fn each_mut(&mut self) -> [&mut T; N] { from_fn(|index| self.get_unchecked_mut(index)) }

    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N] {
        let (mut f, mut mapped) = (f, zeroed::<[U; N]>());
        for (to, from) in mapped.iter_mut().zip(self.iter()) {
            *to = f(*from);
        }
        mapped
    }
}

/// The fields that lowering gives a `ChunksExact`.
#[derive(warpsmith_macros::DeviceType)]
struct Chunked<'a, T> {
    source: &'a [T],
    argument: usize,
    taken: usize,
}

#[library(extension)]
impl<'a, T: DeviceType + 'a> ChunksExactTwins<'a, T> for slice::ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let Chunked::<T> { source, argument: size, .. } = fields(self);
        source.get_unchecked(source.len().wrapping_sub(source.len() % size)..)
    }
}

#[library(extension)]
impl<'a, T: DeviceType + 'a> ChunksExactMutTwins<'a, T> for slice::ChunksExactMut<'a, T> {
    fn into_remainder(self) -> &'a mut [T] {
        disguise(disguise::<slice::ChunksExact<'a, T>, _>(self).remainder())
    }
}

#[rustfmt::skip]
#[library(extension)]
impl TextTwins for str {
    fn as_bytes(&self) -> &[u8] { intrinsic!(Intrinsic::Bytes) }
    fn len(&self) -> usize { self.as_bytes().len() }
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn bytes(&self) -> std::str::Bytes<'_> { disguise(self.as_bytes().iter().copied()) }
}

#[rustfmt::skip]
#[library(extension)]
impl AsciiSliceTwins for [u8] {
    fn is_ascii(&self) -> bool { self.iter().all(|byte| byte.is_ascii()) }
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool { self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b)) }
    fn make_ascii_uppercase(&mut self) { self.iter_mut().for_each(|byte| byte.make_ascii_uppercase()); }
    fn make_ascii_lowercase(&mut self) { self.iter_mut().for_each(|byte| byte.make_ascii_lowercase()); }
    fn trim_ascii_start(&self) -> &[u8] { &self[self.iter().position(|byte| !byte.is_ascii_whitespace()).unwrap_or(self.len())..] }
    fn trim_ascii_end(&self) -> &[u8] { &self[..self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last.wrapping_add(1))] }
    fn trim_ascii(&self) -> &[u8] { self.trim_ascii_start().trim_ascii_end() }
}
