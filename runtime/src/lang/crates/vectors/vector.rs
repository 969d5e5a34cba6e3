//! The methods that vectors of floats and of integers share.

use glam::*;
use warpsmith_macros::library;

use super::parts::{Compound, map_parts, members, parts, products, read_lanes, reduce_parts, write_lanes};
use crate::Number;
use crate::front::description::Intrinsic::{self, Lanewise, Regroup};
use crate::front::syntax::Operator;
use crate::lang::crates::generic::names::*;
use crate::lang::crates::generic::regroup;
use crate::lang::mirror::primitives::select;

/// A vector or quaternion, with the operators that both have.
pub trait Linear<T>:
    Compound<Part = T>
    + DeviceAdd<Output = Self>
    + DeviceSub<Output = Self>
    + DeviceMul<T, Output = Self>
    + DeviceDiv<T, Output = Self>
{
}

pub trait Vector<T>: Linear<T> + DeviceMul<Output = Self> + DeviceDiv<Output = Self> {
    type Mask: Compound<Part = bool>;
}

macro_rules! vectors {
    ($($ty:ident: $lane:ty, $count:literal, $mask:ty;)*) => {$(
        impl Linear<$lane> for $ty {}
        impl Vector<$lane> for $ty { type Mask = $mask; }
        impl ListTwins<$lane, $count> for $ty {}
        impl DotTwins<$lane> for $ty {}
        impl VectorTwins<$lane> for $ty {}
    )*};
}

vectors! {
    Vec2: f32, 2, BVec2; Vec3: f32, 3, BVec3; Vec3A: f32, 3, BVec3A; Vec4: f32, 4, BVec4A;
    DVec2: f64, 2, BVec2; DVec3: f64, 3, BVec3; DVec4: f64, 4, BVec4;
    IVec2: i32, 2, BVec2; IVec3: i32, 3, BVec3; IVec4: i32, 4, BVec4;
    UVec2: u32, 2, BVec2; UVec3: u32, 3, BVec3; UVec4: u32, 4, BVec4;
}

members!(Linear: Quat<f32>, DQuat<f64>);
members!(ListTwins: Quat<f32, 4>, DQuat<f64, 4>);
members!(DotTwins: Quat<f32>, DQuat<f64>);

#[rustfmt::skip]
#[library(twins)]
pub trait ListTwins<T: Number, const N: usize>: Compound {
    fn from_array(lanes: [T; N]) -> Self { intrinsic!(Regroup) }
    fn to_array(&self) -> [T; N] { intrinsic!(Regroup) }
    fn from_slice(items: &[T]) -> Self { read_lanes::<Self, T, N>(items) }
    fn write_to_slice(self, items: &mut [T]) { write_lanes::<Self, T, N>(self, items) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait DotTwins<T: Number>: Linear<T> {
    fn dot(self, other: Self) -> T { reduce_parts(products(self, other), |a, b| a + b) }
    fn length_squared(self) -> T { self.dot(self) }
}

/// The lane that `prefers` to the others. Four are compared in pairs, which decides what a NaN does.
#[library(twins)]
fn extreme<T: Number, V: Compound<Part = T>>(vector: V, prefers: impl Fn(T, T) -> bool) -> T {
    let ((x, y, z, w), better) = (parts(vector), |a: T, b: T| select(prefers(a, b), a, b));
    if V::PARTS == 2 { better(x, y) } else { better(better(x, y), if V::PARTS == 3 { z } else { better(z, w) }) }
}

/// The position of the first lane that no later one `beats`.
#[library(twins)]
fn position<T: Number, V: Compound<Part = T>>(vector: V, beats: impl Fn(T, T) -> bool) -> usize {
    let (x, y, z, w) = parts(vector);
    let consider = |(at, best): (usize, T), index: usize, lane: T| {
        let wins = (index < V::PARTS) & beats(lane, best);
        (select(wins, index, at), select(wins, lane, best))
    };
    // Of two lanes, a NaN in either gives the second.
    if V::PARTS == 2 {
        return !(beats(x, y) | (x == y)) as usize;
    }
    consider(consider(consider((0, x), 1, y), 2, z), 3, w).0
}

#[rustfmt::skip]
#[library(twins)]
pub trait VectorTwins<T: Number>: Vector<T> + DotTwins<T> {
    fn splat(value: T) -> Self { regroup((value, value, value, value)) }
    fn map<F: FnMut(T) -> T>(self, change: F) -> Self { map_parts(self, change) }
    fn with_x(self, x: T) -> Self { let (_, y, z, w) = parts(self); regroup((x, y, z, w)) }
    fn with_y(self, y: T) -> Self { let (x, _, z, w) = parts(self); regroup((x, y, z, w)) }
    fn dot_into_vec(self, other: Self) -> Self { Self::splat(self.dot(other)) }

    fn cmpeq(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Eq))) }
    fn cmpne(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Ne))) }
    fn cmplt(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Lt))) }
    fn cmple(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Le))) }
    fn cmpgt(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Gt))) }
    fn cmpge(self, other: Self) -> Self::Mask { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Ge))) }
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self { intrinsic!(Lanewise(&Intrinsic::Select)) }

    // Unlike `f32`'s, these give `other` if either is a NaN.
    fn min(self, other: Self) -> Self { Self::select(self.cmplt(other), self, other) }
    fn max(self, other: Self) -> Self { Self::select(self.cmpgt(other), self, other) }
    fn clamp(self, min: Self, max: Self) -> Self { self.max(min).min(max) }

    fn min_element(self) -> T { extreme(self, |a: T, b: T| a < b) }
    fn max_element(self) -> T { extreme(self, |a: T, b: T| a > b) }
    fn min_position(self) -> usize { position(self, |a: T, b: T| a < b) }
    fn max_position(self) -> usize { position(self, |a: T, b: T| a > b) }
    fn element_sum(self) -> T { reduce_parts(self, |a, b| a + b) }
    fn element_product(self) -> T { reduce_parts(self, |a, b| a * b) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait New2Twins<T: DeviceType>: Compound {
    fn new(x: T, y: T) -> Self { intrinsic!(Regroup) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait New3Twins<T: DeviceType>: Compound {
    fn new(x: T, y: T, z: T) -> Self { intrinsic!(Regroup) }
}

#[rustfmt::skip]
#[library(twins)]
pub trait New4Twins<T: DeviceType>: Compound {
    fn new(x: T, y: T, z: T, w: T) -> Self { intrinsic!(Regroup) }
}

members!(New2Twins: Vec2<f32>, DVec2<f64>, IVec2<i32>, UVec2<u32>, BVec2<bool>);
members!(New3Twins: Vec3<f32>, Vec3A<f32>, DVec3<f64>, IVec3<i32>, UVec3<u32>, BVec3<bool>, BVec3A<bool>);
members!(New4Twins: Vec4<f32>, DVec4<f64>, IVec4<i32>, UVec4<u32>, BVec4<bool>, BVec4A<bool>);

#[rustfmt::skip]
#[library(twins)]
pub trait Vector2Twins<T: Number, V3: DeviceType>: Vector<T> {
    fn extend(self, z: T) -> V3 { intrinsic!(Regroup) }
}

members!(Vector2Twins: Vec2<f32, Vec3>, DVec2<f64, DVec3>, IVec2<i32, IVec3>, UVec2<u32, UVec3>);

#[rustfmt::skip]
#[library(twins)]
pub trait PerpendicularTwins<T: Number + Neg<Output = T>>: Vector<T> {
    fn perp(self) -> Self { let (x, y, ..) = parts(self); regroup((-y, x)) }
    fn perp_dot(self, other: Self) -> T { let (a, b) = (parts(self), parts(other)); a.0 * b.1 - a.1 * b.0 }

    /// The product of two complex numbers.
    fn rotate(self, other: Self) -> Self {
        let (a, b) = (parts(self), parts(other));
        regroup((a.0 * b.0 - a.1 * b.1, a.1 * b.0 + a.0 * b.1))
    }
}

members!(PerpendicularTwins: Vec2<f32>, DVec2<f64>, IVec2<i32>);

/// The cross product of the first three lanes.
#[library(twins)]
pub fn cross<T: Number, V: Compound<Part = T>>(a: V, b: V) -> V {
    let (a, b) = (parts(a), parts(b));
    regroup((a.1 * b.2 - a.2 * b.1, a.2 * b.0 - a.0 * b.2, a.0 * b.1 - a.1 * b.0))
}

#[rustfmt::skip]
#[library(twins)]
pub trait Vector3Twins<T: Number, V2: DeviceType, V4: DeviceType>: Vector<T> {
    fn extend(self, w: T) -> V4 { intrinsic!(Regroup) }
    fn truncate(self) -> V2 { intrinsic!(Regroup) }
    fn with_z(self, z: T) -> Self { regroup((self.truncate(), z)) }
    fn cross(self, other: Self) -> Self { cross(self, other) }
}

members! {
    Vector3Twins: Vec3<f32, Vec2, Vec4>, Vec3A<f32, Vec2, Vec4>, DVec3<f64, DVec2, DVec4>, IVec3<i32, IVec2, IVec4>,
    UVec3<u32, UVec2, UVec4>,
}

#[rustfmt::skip]
#[library(twins)]
pub trait Vector4Twins<T: Number, V3: DeviceType>: Vector<T> {
    fn truncate(self) -> V3 { intrinsic!(Regroup) }
    fn with_z(self, z: T) -> Self { let (x, y, _, w) = parts(self); regroup((x, y, z, w)) }
    fn with_w(self, w: T) -> Self { regroup((self.truncate(), w)) }
}

members!(Vector4Twins: Vec4<f32, Vec3>, DVec4<f64, DVec3>, IVec4<i32, IVec3>, UVec4<u32, UVec3>);
