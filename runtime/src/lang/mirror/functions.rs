//! The free functions of `std::cmp` and `std::mem`. The macros list these names, and fall back to them.

use warpsmith_macros::library;

use super::compare::DeviceOrd;

#[library(twins)]
pub fn min<T: DeviceOrd>(a: T, b: T) -> T {
    a.min(b)
}

#[library(twins)]
pub fn max<T: DeviceOrd>(a: T, b: T) -> T {
    a.max(b)
}

#[library(twins)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[library(twins)]
pub fn replace<T>(target: &mut T, value: T) -> T {
    let old = *target;
    *target = value;
    old
}
