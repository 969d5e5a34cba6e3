//! Second impls that never apply, for the traits that have a blanket one.
//!
//! When a method has no twin, rustc prints the probe's own message only if no other bound is at fault. It blames the bound
//! of a trait's only matching impl, but none where two match.

use warpsmith_macros::library;

use super::compare::{DeviceOrd, FloatOrder};
use super::float::FloatTwins;
use super::integer::IntegerTwins;
use super::iter::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator};
use crate::DeviceType;
use crate::front::description::Reversals;

/// Nothing implements this. Coherence sees that of `Local<T>` in this crate, and of `T` in a user's.
pub trait Unmet {}

pub struct Local<T>(T);

macro_rules! second_impls {
    ($($name:ident for $ty:ty { $($items:tt)* })*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: Unmet> $name for $ty where Local<T>: Unmet, Self: $name + DeviceType { $($items)* }
    )*};
}

second_impls! {
    FloatTwins for T {}
    IntegerTwins for T {}
    DeviceOrd for &T {}
    DeviceOrd for &mut T {}
    DeviceIntoIterator for T {}
    DeviceIterator for &mut T {}
    DeviceDoubleEndedIterator for &mut T { const __REVERSALS: Reversals = |_| {}; }
}

#[rustfmt::skip]
#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: Unmet + DeviceType> FloatOrder for T where Local<T>: Unmet {
    fn min(self, other: Self) -> Self { other }
    fn max(self, other: Self) -> Self { other }
    fn clamp(self, min: Self, _max: Self) -> Self { min }
}
