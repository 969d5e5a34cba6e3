//! The methods of vectors of integers.

use glam::{IVec2, IVec3, IVec4, UVec2, UVec3, UVec4};
use warpsmith_macros::library;

use super::mask::bits_of;
use super::parts::{Compound, map_parts, members, reduce_parts, zip_parts};
use super::vector::VectorTwins;
use crate::Integer;

/// `join` of each pair of lanes, unless it fails for any.
#[library(twins)]
fn checked<T: Integer, V: VectorTwins<T>>(a: V, b: V, join: impl Fn(T, T) -> Option<T>) -> Option<V> {
    let works: V::Mask = zip_parts(a, b, |a, b| join(a, b).is_some());
    reduce_parts(works, |a, b| a & b).then_some(zip_parts(a, b, |a, b| join(a, b).unwrap_or(T::ZERO)))
}

/// `U` is the unsigned vector of the same length.
#[rustfmt::skip]
#[library(twins)]
pub trait IntegerVectorTwins<T: Integer<Unsigned = u32>, U: Compound<Part = u32>>: VectorTwins<T> {
    fn wrapping_add(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.wrapping_add(b)) }
    fn wrapping_sub(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.wrapping_sub(b)) }
    fn wrapping_mul(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.wrapping_mul(b)) }
    fn wrapping_div(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.wrapping_div(b)) }
    fn saturating_add(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.saturating_add(b)) }
    fn saturating_sub(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.saturating_sub(b)) }
    fn saturating_mul(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.saturating_mul(b)) }
    fn saturating_div(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.saturating_div(b)) }
    fn checked_add(self, other: Self) -> Option<Self> { checked(self, other, |a: T, b: T| a.checked_add(b)) }
    fn checked_sub(self, other: Self) -> Option<Self> { checked(self, other, |a: T, b: T| a.checked_sub(b)) }
    fn checked_mul(self, other: Self) -> Option<Self> { checked(self, other, |a: T, b: T| a.checked_mul(b)) }
    fn checked_div(self, other: Self) -> Option<Self> { checked(self, other, |a: T, b: T| a.checked_div(b)) }

    fn manhattan_distance(self, other: Self) -> u32 {
        reduce_parts(zip_parts::<_, _, U>(self, other, |a, b| a.abs_diff(b)), |a, b| a + b)
    }

    fn chebyshev_distance(self, other: Self) -> u32 {
        reduce_parts(zip_parts::<_, _, U>(self, other, |a, b| a.abs_diff(b)), |a, b| a.max(b))
    }
}

members! {
    IntegerVectorTwins: IVec2<i32, UVec2>, IVec3<i32, UVec3>, IVec4<i32, UVec4>,
    UVec2<u32, UVec2>, UVec3<u32, UVec3>, UVec4<u32, UVec4>,
}

#[rustfmt::skip]
#[library(twins)]
pub trait SignedVectorTwins: VectorTwins<i32> {
    fn abs(self) -> Self { map_parts(self, |lane| lane.abs()) }
    fn signum(self) -> Self { map_parts(self, |lane| lane.signum()) }
    fn div_euclid(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.div_euclid(b)) }
    fn rem_euclid(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.rem_euclid(b)) }
    fn distance_squared(self, other: Self) -> i32 { (self - other).length_squared() }
    fn is_negative_mask(self) -> Self::Mask { self.cmplt(Self::splat(0)) }
    fn is_negative_bitmask(self) -> u32 { bits_of(self.is_negative_mask()) }
}

members!(SignedVectorTwins: IVec2, IVec3, IVec4);
