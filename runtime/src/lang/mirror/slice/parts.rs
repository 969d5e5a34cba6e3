//! The methods that cut a slice into parts. A `_mut` one is its shared form under another type.

use std::slice::*;

use warpsmith_macros::library;

use super::{SliceRange, as_array, reinterpret};
use crate::DeviceType;
use crate::lang::mirror::iter::stepped;
use crate::lang::mirror::primitives::disguise;

/// Takes `len` items off the front of `rest`, or off its back. They must be there.
#[library(twins)]
fn cut<'a, T>(rest: &mut &'a [T], len: usize, is_back: bool) -> &'a [T] {
    let (front, back) = rest.split_at_unchecked(if is_back { rest.len().wrapping_sub(len) } else { len });
    *rest = if is_back { front } else { back };
    if is_back { back } else { front }
}

/// How many items come before the first, or after the last, for which `test` holds.
#[library(twins)]
fn run<T, F: FnMut(&T) -> bool>(items: &[T], test: &mut F, is_back: bool) -> Option<usize> {
    if is_back { items.iter().rev().position(|item| test(item)) } else { items.iter().position(|item| test(item)) }
}

/// At most `parts` parts of `items` between separators, from the front or from the back.
#[library(twins)]
fn separated<T, F: FnMut(&T) -> bool, I>(items: &[T], parts: usize, is_separator: F, is_reversed: bool) -> I {
    stepped((items, parts, is_reversed, is_separator), |(rest, parts, is_reversed, is_separator), is_back| {
        *parts = parts.checked_sub(1)?;
        let is_back = is_back != *is_reversed;
        let Some(len) = (*parts > 0).then(|| run(rest, is_separator, is_back)).flatten() else {
            *parts = 0;
            return Some(*rest);
        };
        let part = cut(rest, len, is_back);
        cut(rest, 1, is_back);
        Some(part)
    })
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> PartTwins<T> for [T] {
    fn split_at_unchecked(&self, middle: usize) -> (&[T], &[T]) { (self.get_unchecked(..middle), self.get_unchecked(middle..)) }
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> { (middle <= self.len()).then(|| self.split_at_unchecked(middle)) }
    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> { let (chunk, rest) = self.split_at_checked(N)?; Some((as_array(chunk), rest)) }
    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> { let (rest, chunk) = self.split_at_checked(self.len().checked_sub(N)?)?; Some((rest, as_array(chunk))) }
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> { Some(self.split_first_chunk()?.0) }
    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> { Some(self.split_last_chunk()?.1) }
    fn as_array<const N: usize>(&self) -> Option<&[T; N]> { self.first_chunk().filter(|_| self.len() == N) }
    fn as_chunks_unchecked<const N: usize>(&self) -> &[[T; N]] { reinterpret(self, self.len() / N) }
    fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) { let (rest, chunks) = self.split_at_unchecked(self.len() % N); (rest, chunks.as_chunks_unchecked()) }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        let (len, ends) = (self.len(), self.chunks(size).len());
        disguise((0..ends).map(move |index| {
            let end = len.wrapping_sub(index.wrapping_mul(size));
            self.get_unchecked(end.saturating_sub(size)..end)
        }))
    }

    fn rchunks_exact(&self, size: usize) -> RChunksExact<'_, T> {
        disguise(self.get_unchecked(self.chunks_exact(size).remainder().len()..).chunks_exact(size).rev())
    }

    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belongs: F) -> ChunkBy<'_, T, F> {
        stepped((self, belongs), |(rest, belongs), is_back| {
            let mut ends = |pair: &[T]| !belongs(pair.get_unchecked(0), pair.get_unchecked(1));
            let last = if is_back { rest.windows(2).rev().position(|pair| ends(pair)) } else { rest.windows(2).position(|pair| ends(pair)) };
            (!rest.is_empty()).then(|| cut(rest, last.map_or(rest.len(), |last| last.wrapping_add(1)), is_back))
        })
    }

    fn split_inclusive<F: FnMut(&T) -> bool>(&self, is_last: F) -> SplitInclusive<'_, T, F> {
        stepped((self, is_last), |(rest, is_last), is_back| {
            let searched = if is_back { rest.split_last()?.1 } else { rest.first().map(|_| *rest)? };
            let len = run(searched, is_last, is_back).map_or(rest.len(), |len| len.wrapping_add(1));
            Some(cut(rest, len, is_back))
        })
    }

    fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> { separated(self, usize::MAX, is_separator, false) }
    fn rsplit<F: FnMut(&T) -> bool>(&self, is_separator: F) -> RSplit<'_, T, F> { separated(self, usize::MAX, is_separator, true) }
    fn splitn<F: FnMut(&T) -> bool>(&self, parts: usize, is_separator: F) -> SplitN<'_, T, F> { separated(self, parts, is_separator, false) }
    fn rsplitn<F: FnMut(&T) -> bool>(&self, parts: usize, is_separator: F) -> RSplitN<'_, T, F> { separated(self, parts, is_separator, true) }

        fn get_disjoint_unchecked_mut<const N: usize>(&mut self, indices: [usize; N]) -> [&mut T; N] { indices.map(|index| self.get_unchecked_mut(index)) }

    fn get_disjoint_mut<const N: usize>(&mut self, indices: [usize; N]) -> Result<[&mut T; N], GetDisjointMutError> {
        for (position, index) in indices.iter().enumerate() {
            if *index >= self.len() {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            if indices.get_unchecked(..position).contains(index) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(self.get_disjoint_unchecked_mut(indices))
    }

    
    fn split_at_mut_unchecked(&mut self, middle: usize) -> (&mut [T], &mut [T]) { disguise(self.split_at_unchecked(middle)) }
    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> { disguise(self.split_at_checked(middle)) }
    fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> { disguise(self.split_first_chunk::<N>()) }
    fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> { disguise(self.split_last_chunk::<N>()) }
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> { disguise(self.first_chunk::<N>()) }
    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> { disguise(self.last_chunk::<N>()) }
    fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> { disguise(self.as_array::<N>()) }
    fn as_chunks_unchecked_mut<const N: usize>(&mut self) -> &mut [[T; N]] { disguise(self.as_chunks_unchecked::<N>()) }
    fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) { disguise(self.as_rchunks::<N>()) }
    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> { disguise(self.rchunks(size)) }
    fn rchunks_exact_mut(&mut self, size: usize) -> RChunksExactMut<'_, T> { disguise(self.rchunks_exact(size)) }
    fn chunk_by_mut<F: FnMut(&T, &T) -> bool>(&mut self, belongs: F) -> ChunkByMut<'_, T, F> { disguise(self.chunk_by(belongs)) }
    fn split_inclusive_mut<F: FnMut(&T) -> bool>(&mut self, is_last: F) -> SplitInclusiveMut<'_, T, F> { disguise(self.split_inclusive(is_last)) }
    fn split_mut<F: FnMut(&T) -> bool>(&mut self, is_separator: F) -> SplitMut<'_, T, F> { disguise(self.split(is_separator)) }
    fn rsplit_mut<F: FnMut(&T) -> bool>(&mut self, is_separator: F) -> RSplitMut<'_, T, F> { disguise(self.rsplit(is_separator)) }
    fn splitn_mut<F: FnMut(&T) -> bool>(&mut self, parts: usize, is_separator: F) -> SplitNMut<'_, T, F> { disguise(self.splitn(parts, is_separator)) }
    fn rsplitn_mut<F: FnMut(&T) -> bool>(&mut self, parts: usize, is_separator: F) -> RSplitNMut<'_, T, F> { disguise(self.rsplitn(parts, is_separator)) }
}

#[rustfmt::skip]
#[library(extension)]
impl<'a, T: DeviceType + 'a> SplitOffTwins<'a, T> for &'a [T] {
    fn split_off<R: SliceRange<T>>(&mut self, range: R) -> Option<&'a [T]> { let len = self.get(range)?.len(); Some(cut(self, len, R::HAS_START)) }
    fn split_off_first(&mut self) -> Option<&'a T> { (!self.is_empty()).then(|| cut(self, 1, false).get_unchecked(0)) }
    fn split_off_last(&mut self) -> Option<&'a T> { (!self.is_empty()).then(|| cut(self, 1, true).get_unchecked(0)) }
}

#[rustfmt::skip]
#[library(extension)]
impl<'a, T: DeviceType + 'a> SplitOffMutTwins<'a, T> for &'a mut [T] {
    fn split_off_mut<R: SliceRange<T>>(&mut self, range: R) -> Option<&'a mut [T]> { disguise(disguise::<&mut &[T], _>(self).split_off(range)) }
    fn split_off_first_mut(&mut self) -> Option<&'a mut T> { disguise(disguise::<&mut &[T], _>(self).split_off_first()) }
    fn split_off_last_mut(&mut self) -> Option<&'a mut T> { disguise(disguise::<&mut &[T], _>(self).split_off_last()) }
}
