//! Sorting, searching and matching. Where std leaves the order of equal items open, so do these.

use std::cmp::Ordering;

use warpsmith_macros::library;

use crate::DeviceType;

use crate::lang::mirror::compare::{DeviceOrd, DevicePartialEq, DevicePartialOrd};

/// Up to this many items, an insertion sort is the quickest.
const FEW: usize = 20;

/// An insertion sort, or for many items a heapsort. Neither needs memory or recursion.
#[library(twins)]
fn sort<T, F: FnMut(&T, &T) -> bool>(items: &mut [T], mut is_less: F) {
    let len = items.len();
    if len <= FEW {
        for unsorted in 1..len {
            for index in (0..unsorted).rev() {
                let (before, item) = (items.get_unchecked_mut(index), items.get_unchecked_mut(index.wrapping_add(1)));
                if !is_less(item, before) {
                    break;
                }
                std::mem::swap(before, item);
            }
        }
        return;
    }
    // The steps from `len` up build the heap, and each step below moves its largest item out.
    for step in (0..len.wrapping_add(len / 2)).rev() {
        if step < len {
            std::mem::swap(items.get_unchecked_mut(0), items.get_unchecked_mut(step));
        }
        let (mut parent, end) = (step.saturating_sub(len), step.min(len));
        for _ in 0..usize::BITS {
            let mut child = parent.wrapping_mul(2).wrapping_add(1);
            if child.wrapping_add(1) < end
                && is_less(items.get_unchecked(child), items.get_unchecked(child.wrapping_add(1)))
            {
                child = child.wrapping_add(1);
            }
            if child >= end || !is_less(items.get_unchecked(parent), items.get_unchecked(child)) {
                break;
            }
            std::mem::swap(items.get_unchecked_mut(parent), items.get_unchecked_mut(child));
            parent = child;
        }
    }
}

/// Whether the two agree for as long as both last.
#[library(twins)]
fn are_equal<T: DevicePartialEq>(a: &[T], b: &[T]) -> bool {
    a.iter().zip(b).all(|(a, b)| T::eq(a, b))
}

#[library(twins)]
fn select<T, F: FnMut(&T, &T) -> bool>(items: &mut [T], index: usize, is_less: F) -> (&mut [T], &mut T, &mut [T]) {
    let len = items.len();
    assert!(index < len, "partition_at_index index {index} greater than length of slice {len}");
    sort(items, is_less);
    (items.get_unchecked_mut(..index), items.get_unchecked_mut(index), items.get_unchecked_mut(index.wrapping_add(1)..))
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DeviceType> OrderTwins<T> for [T] {
    fn sort_unstable(&mut self) where T: DeviceOrd { sort(self, |a, b| T::lt(a, b)) }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut order: F) { sort(self, |a, b| order(a, b).is_lt()) }
    fn sort_unstable_by_key<K: DeviceOrd, F: FnMut(&T) -> K>(&mut self, mut key: F) { sort(self, |a, b| key(a) < key(b)) }

    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T]) where T: DeviceOrd {
        select(self, index, |a, b| T::lt(a, b))
    }

    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, index: usize, mut order: F) -> (&mut [T], &mut T, &mut [T]) {
        select(self, index, |a, b| order(a, b).is_lt())
    }

    fn select_nth_unstable_by_key<K: DeviceOrd, F: FnMut(&T) -> K>(&mut self, index: usize, mut key: F) -> (&mut [T], &mut T, &mut [T]) {
        select(self, index, |a, b| key(a) < key(b))
    }

    fn starts_with(&self, start: &[T]) -> bool where T: DevicePartialEq { start.len() <= self.len() && are_equal(self, start) }
    fn ends_with(&self, end: &[T]) -> bool where T: DevicePartialEq { end.len() <= self.len() && are_equal(self.get_unchecked(self.len().wrapping_sub(end.len())..), end) }

    fn strip_prefix(&self, start: &[T]) -> Option<&[T]> where T: DevicePartialEq { self.starts_with(start).then(|| self.get_unchecked(start.len()..)) }
    fn strip_suffix(&self, end: &[T]) -> Option<&[T]> where T: DevicePartialEq { self.ends_with(end).then(|| self.get_unchecked(..self.len().wrapping_sub(end.len()))) }

    fn is_sorted(&self) -> bool where T: DevicePartialOrd { self.iter().is_sorted() }
    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut in_order: F) -> bool where T: 'a { self.iter().is_sorted_by(|a, b| in_order(*a, *b)) }
    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: DevicePartialOrd>(&'a self, key: F) -> bool where T: 'a { self.iter().is_sorted_by_key(key) }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize> where T: DeviceOrd { self.binary_search_by(|item| T::cmp(item, wanted)) }

    fn binary_search_by_key<'a, K: DeviceOrd, F: FnMut(&'a T) -> K>(&'a self, wanted: &K, mut key: F) -> Result<usize, usize> where T: 'a {
        self.binary_search_by(|item| K::cmp(&key(item), wanted))
    }

    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, mut order: F) -> Result<usize, usize> where T: 'a {
        let after = self.partition_point(|item| order(item).is_le());
        let last = after.wrapping_sub(1);
        if self.get(last).is_some_and(|item| order(item).is_eq()) { Ok(last) } else { Err(after) }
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
}
