//! The methods of ranges, and the indices that a slice's `get` takes.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use warpsmith_macros::library;

use super::compare::DevicePartialOrd;
use super::primitives::{converted, fields, is_scalar};
use crate::DeviceType;

/// The traits here, for a probe to have in scope.
pub mod anonymous {
    pub use super::{
        InclusiveEndTwins as _, RangeFromTwins as _, RangeInclusiveTwins as _, RangeToInclusiveTwins as _,
        RangeToTwins as _, RangeTwins as _,
    };
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DevicePartialOrd> RangeTwins<T> for Range<T> {
    fn contains(&self, item: &T) -> bool { T::le(&self.start, item) & T::lt(item, &self.end) }
    fn is_empty(&self) -> bool { !T::lt(&self.start, &self.end) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DevicePartialOrd> RangeFromTwins<T> for RangeFrom<T> {
    fn contains(&self, item: &T) -> bool { T::le(&self.start, item) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DevicePartialOrd> RangeToTwins<T> for RangeTo<T> {
    fn contains(&self, item: &T) -> bool { T::lt(item, &self.end) }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: DevicePartialOrd> RangeToInclusiveTwins<T> for RangeToInclusive<T> {
    fn contains(&self, item: &T) -> bool { T::le(item, &self.end) }
}

/// The fields that lowering gives a `RangeInclusive`, which std keeps private.
#[derive(warpsmith_macros::DeviceType)]
pub struct Inclusive<T> {
    pub start: T,
    pub end: T,
    pub taken: usize,
}

#[library(extension)]
impl<T: DevicePartialOrd> RangeInclusiveTwins<T> for RangeInclusive<T> {
    fn contains(&self, item: &T) -> bool {
        let Inclusive::<T> { start, end, taken } = fields(self);
        // A range that lowering counts through has lost its first `taken` items. Any other has lost all or none.
        let offset = if is_scalar(item) { converted::<u64, _>(item).wrapping_sub(converted(&start)) } else { 0 };
        T::le(&start, item) & T::le(item, &end) & (offset >= taken as u64)
    }

    fn is_empty(&self) -> bool {
        let Inclusive::<T> { end, .. } = fields(self);
        !self.contains(&end)
    }
}

// std leaves these ends unspecified only once the range is exhausted.
#[library(extension)]
impl<T: DeviceType> InclusiveEndTwins<T> for RangeInclusive<T> {
    fn new(start: T, end: T) -> RangeInclusive<T> {
        start..=end
    }

    fn start(&self) -> &T {
        &self.into_inner().0
    }

    fn end(&self) -> &T {
        &fields::<Inclusive<T>, _>(self).end
    }

    fn into_inner(self) -> (T, T) {
        let Inclusive::<T> { start, end, taken } = fields(self);
        (
            if is_scalar(&start) && taken > 0 {
                converted(converted::<u64, _>(&start).wrapping_add(taken as u64))
            } else {
                start
            },
            end,
        )
    }
}

#[library(twins)]
pub trait SliceIndexTwin: DeviceType + Sized {
    const HAS_START: bool;

    /// Whether a slice of this length has all that the index names.
    fn is_within(&self, len: usize) -> bool;

    /// The first position that it names.
    fn first(&self) -> usize;
}

macro_rules! indices {
    ($($ty:ty, $has_start:literal, |$index:pat_param in $fields:ty, $len:pat_param| $first:expr, $within:expr;)*) => {$(
        #[library(twins)]
        impl SliceIndexTwin for $ty {
            const HAS_START: bool = $has_start;

            fn is_within(&self, $len: usize) -> bool {
                let $index = fields::<$fields, _>(self);
                $within
            }

            fn first(&self) -> usize {
                let $index = fields::<$fields, _>(self);
                $first
            }
        }
    )*};
}

indices! {
    usize, true, |index in Self, len| index, index < len;
    Range<usize>, true, |range in Self, len| range.start, (range.start <= range.end) & (range.end <= len);
    RangeFrom<usize>, true, |range in Self, len| range.start, range.start <= len;
    RangeTo<usize>, false, |range in Self, len| 0, range.end <= len;
    RangeToInclusive<usize>, false, |range in Self, len| 0, range.end < len;
    RangeInclusive<usize>, true, |range in Inclusive<usize>, len| range.start, (range.end < len) & (range.start <= range.end.wrapping_add(1));
    RangeFull, false, |_ in Self, _| 0, true;
}
