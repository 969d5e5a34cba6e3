//! The methods of slices and arrays.

use std::slice::{self, SliceIndex};

use warpsmith_macros::library;

use super::compare::DevicePartialEq;
use super::primitives::{fields, require_plain_clone, zeroed};
use super::range::DeviceIndex;
use crate::DeviceType;
use crate::front::description::Intrinsic;
use crate::front::ty::Adapter;

/// The start of `slice`'s memory, as `len` items of another type. It is as mutable as the caller needs.
#[library(twins)]
fn reinterpret<T, U>(slice: &[T], len: usize) -> &mut [U] {
    intrinsic!(Intrinsic::Reinterpret)
}

// These bodies are not borrow-checked, so the `_mut` ones need no `unsafe`.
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

    fn get<I: DeviceIndex + SliceIndex<[T], Output: DeviceType>>(&self, index: I) -> Option<&I::Output> {
        if index.is_within(self.len()) { Some(self.get_unchecked(index)) } else { None }
    }

    fn get_mut<I: DeviceIndex + SliceIndex<[T], Output: DeviceType>>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.is_within(self.len()) { Some(self.get_unchecked_mut(index)) } else { None }
    }

    fn get_unchecked<I: SliceIndex<[T], Output: DeviceType>>(&self, index: I) -> &I::Output {
        intrinsic!(Intrinsic::Unchecked)
    }

    fn get_unchecked_mut<I: SliceIndex<[T], Output: DeviceType>>(&mut self, index: I) -> &mut I::Output {
        intrinsic!(Intrinsic::Unchecked)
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
    fn chunks(&self, size: usize) -> slice::Chunks<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Chunks)) }
    fn chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Chunks)) }
    fn chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::ChunksExact)) }
    fn chunks_exact_mut(&mut self, size: usize) -> slice::ChunksExactMut<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::ChunksExact)) }
    fn windows(&self, size: usize) -> slice::Windows<'_, T> { intrinsic!(Intrinsic::Adapt(Adapter::Windows)) }

    fn contains(&self, wanted: &T) -> bool where T: DevicePartialEq { self.iter().any(|item| T::eq(item, wanted)) }
    fn swap(&mut self, a: usize, b: usize) { std::mem::swap(&mut self[a], &mut self[b]); }

    fn fill(&mut self, value: T) where T: Copy {
        require_plain_clone::<T>();
        for item in self.iter_mut() {
            *item = value;
        }
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let (mut low, mut high) = (0usize, self.len());
        while low < high {
            // A launch can prove that this lies between the two, and so that the loop ends.
            let middle = low.wrapping_add(high.wrapping_sub(low) / 2);
            if is_before(self.get_unchecked(middle)) { low = middle.wrapping_add(1) } else { high = middle }
        }
        low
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
