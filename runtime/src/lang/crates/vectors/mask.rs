//! The methods of masks.

use glam::{BVec2, BVec3, BVec3A, BVec4, BVec4A};
use warpsmith_macros::library;

use super::parts::{Compound, members, part, part_mut, parts, reduce_parts};
use crate::front::description::Intrinsic::Regroup;
use crate::lang::crates::generic::regroup;

#[rustfmt::skip]
#[library(twins)]
pub trait MaskTwins<const N: usize>: Compound<Part = bool> {
    fn splat(value: bool) -> Self { regroup((value, value, value, value)) }
    fn from_array(lanes: [bool; N]) -> Self { intrinsic!(Regroup) }
    fn any(self) -> bool { reduce_parts(self, |a, b| a | b) }
    fn all(self) -> bool { reduce_parts(self, |a, b| a & b) }
    fn bitmask(self) -> u32 { bits_of(self) }
    fn test(self, index: usize) -> bool { *part(&self, index) }
    fn set(&mut self, index: usize, value: bool) { *part_mut(self, index) = value; }
}

members!(MaskTwins: BVec2<2>, BVec3<3>, BVec3A<3>, BVec4<4>, BVec4A<4>);

#[library(twins)]
pub fn bits_of<M: Compound<Part = bool>>(mask: M) -> u32 {
    let (x, y, z, w) = parts(mask);
    x as u32 | (y as u32) << 1 | (z as u32) << 2 | (w as u32) << 3
}
