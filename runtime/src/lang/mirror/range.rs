//! The methods of ranges, and the indices that a slice's `get` takes.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use warpsmith_macros::library;

use super::primitives::fields;
use crate::{DeviceType, Number};

#[library(extension)]
impl<T: Number> RangeTwins<T> for Range<T> {
    fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

/// The fields that lowering gives a `RangeInclusive`, which std keeps private.
#[derive(warpsmith_macros::DeviceType)]
struct Inclusive<T> {
    start: T,
    end: T,
    taken: usize,
}

#[library(extension)]
impl<T: Number> RangeInclusiveTwins<T> for RangeInclusive<T> {
    fn contains(&self, item: &T) -> bool {
        let Inclusive::<T> { start, end, taken } = fields(self);
        // Only a range of integers can have had items taken.
        let is_left = taken == 0 || item.cast::<u64>().wrapping_sub(start.cast()) >= taken as u64;
        (start <= *item) & (*item <= end) & is_left
    }

    fn is_empty(&self) -> bool {
        let Inclusive::<T> { end, .. } = fields(self);
        !self.contains(&end)
    }
}

#[library(twins)]
pub trait DeviceIndex: DeviceType + Sized {
    /// Whether a slice of this length has all that the index names.
    fn is_within(&self, len: usize) -> bool;
}

macro_rules! indices {
    ($($ty:ty, |$index:pat_param in $fields:ty, $len:pat_param| $within:expr;)*) => {$(
        #[library(twins)]
        impl DeviceIndex for $ty {
            fn is_within(&self, $len: usize) -> bool {
                let $index = fields::<$fields, _>(self);
                $within
            }
        }
    )*};
}

indices! {
    usize, |index in Self, len| index < len;
    Range<usize>, |range in Self, len| (range.start <= range.end) & (range.end <= len);
    RangeFrom<usize>, |range in Self, len| range.start <= len;
    RangeTo<usize>, |range in Self, len| range.end <= len;
    RangeToInclusive<usize>, |range in Self, len| range.end < len;
    RangeInclusive<usize>, |range in Inclusive<usize>, len| (range.end < len) & (range.start <= range.end.wrapping_add(1));
    RangeFull, |_ in Self, _| true;
}
