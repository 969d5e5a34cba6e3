//! Ranges as iterators. Lowering counts through those of up to 64 bits, and the others take their items one by one.

use std::ops::{Range, RangeFrom, RangeInclusive};

use warpsmith_macros::library;

use super::types::Inert;
use super::{DeviceDoubleEndedIterator, DeviceIterator, next_of, own_reversal};
use crate::Integer;
use crate::front::description::{Lookup, Reversals};
use crate::lang::mirror::compare::DeviceOrd;
use crate::lang::mirror::primitives::disguise;
use crate::lang::mirror::range::Inclusive;

pub trait Counted: Integer {}

macro_rules! counted {
    ($($ty:ty)*) => { $(impl Counted for $ty {})* };
}
counted!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl<T: Counted> DeviceIterator for RangeFrom<T> where Self: Iterator<Item = T> {}

macro_rules! counted_ranges {
    ($($range:ident)*) => {$(
        #[library(twins)]
        impl<T: Counted> DeviceIterator for $range<T> where Self: Iterator<Item = T> {
            fn min(self) -> Option<Self::Item> where Self::Item: DeviceOrd { { self }.next() }
            fn max(self) -> Option<Self::Item> where Self::Item: DeviceOrd { self.last() }
        }

        impl<T: Counted> DeviceDoubleEndedIterator for $range<T> where Self: DoubleEndedIterator<Item = T> {
            const __REVERSALS: Reversals = |_| ();
        }

        impl<T: Counted> Inert for $range<T> {}
    )*};
}
counted_ranges!(Range RangeInclusive);

#[library(twins)]
trait Stepping: DeviceOrd + Copy {
    /// The next value, or the one before.
    fn neighbour(self, is_back: bool) -> Self;
}

#[library(twins)]
fn step_open<T: Stepping>(range: &mut Range<T>, is_back: bool) -> Option<T> {
    if range.is_empty() {
        return None;
    }
    if is_back {
        range.end = T::neighbour(range.end, true);
        return Some(range.end);
    }
    let next = T::neighbour(range.start, false);
    Some(std::mem::replace(&mut range.start, next))
}

#[library(twins)]
fn step_closed<T: Stepping>(range: &mut RangeInclusive<T>, is_back: bool) -> Option<T> {
    if range.is_empty() {
        return None;
    }
    let Inclusive::<T> { start, end, taken } = disguise::<&mut Inclusive<T>, _>(range);
    if T::eq(start, end) {
        *taken = 1;
        return Some(*start);
    }
    let side = if is_back { end } else { start };
    Some(std::mem::replace(side, T::neighbour(*side, is_back)))
}

macro_rules! stepped_ranges {
    (@ $range:ty, $step:ident) => {
        #[library(twins)]
        impl DeviceIterator for $range {
            const __NEXT: Lookup = Some(next_of::<Self>);

            fn next(&mut self) -> Option<Self::Item> { $step(self, false) }
        }

        #[library(twins)]
        impl DeviceDoubleEndedIterator for $range {
            const __REVERSALS: Reversals = own_reversal::<Self>;

            fn next_back(&mut self) -> Option<Self::Item> { $step(self, true) }
        }
    };
    ($($ty:ty: |$value:ident, $is_back:ident| $neighbour:expr;)*) => {$(
        #[library(twins)]
        impl Stepping for $ty {
            fn neighbour($value, $is_back: bool) -> Self { $neighbour }
        }

        #[library(twins)]
        impl DeviceIterator for RangeFrom<$ty> {
            const __NEXT: Lookup = Some(next_of::<Self>);

            fn next(&mut self) -> Option<$ty> {
                let next = <$ty>::neighbour(self.start, false);
                Some(std::mem::replace(&mut self.start, next))
            }
        }

        stepped_ranges!(@ Range<$ty>, step_open);
        stepped_ranges!(@ RangeInclusive<$ty>, step_closed);
    )*};
}

stepped_ranges! {
    u128: |self, is_back| if is_back { self - 1 } else { self + 1 };
    i128: |self, is_back| if is_back { self - 1 } else { self + 1 };
    // No `char` lies between these two.
    char: |self, is_back| match (self, is_back) {
        ('\u{d7ff}', false) => '\u{e000}',
        ('\u{e000}', true) => '\u{d7ff}',
        _ => char::from_u32(if is_back { self as u32 - 1 } else { self as u32 + 1 }).expect("overflow in `Step::forward`"),
    };
}
