//! The methods of quaternions.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3, DVec4, Mat3, Mat3A, Quat, Vec3, Vec3A, Vec4};
use warpsmith_macros::library;

use super::float::{LengthTwins, angle_with_cosine, tangents};
use super::parts::{Compound, members, parts};
use super::vector::{DotTwins, cross};
use crate::front::description::Intrinsic::Regroup;
use crate::lang::crates::generic::{real, regroup};
use crate::lang::mirror::primitives::select;
use crate::{DeviceType, Float};

/// The Hamilton product.
#[library(twins)]
pub fn composed<T: Float, Q: Compound<Part = T>>(p: Q, q: Q) -> Q {
    let ((x, y, z, w), (i, j, k, r)) = (parts(p), parts(q));
    regroup((
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    ))
}

/// q v q*, expanded into dot and cross products.
#[library(twins)]
pub fn rotated<T: Float, Q, V: DotTwins<T>>(rotation: Q, v: V) -> V {
    let (axis, w): (V, T) = regroup(rotation);
    let along = v.dot(axis);
    v * (w * w - axis.length_squared()) + axis * (along + along) + cross(axis, v) * (w + w)
}

/// The sine and cosine of half the angle.
#[library(twins)]
fn halved<T: Float>(angle: T) -> (T, T) {
    (angle * real::<T>(0.5)).sin_cos()
}

#[rustfmt::skip]
#[library(twins)]
pub trait QuaternionTwins<T: Float, V3: LengthTwins<T>, V4: DeviceType, M3: DeviceType>: LengthTwins<T> {
    fn from_xyzw(x: T, y: T, z: T, w: T) -> Self { intrinsic!(Regroup) }
    fn from_vec4(lanes: V4) -> Self { intrinsic!(Regroup) }
    fn xyz(self) -> V3 { intrinsic!(Regroup) }

    fn from_axis_angle(axis: V3, angle: T) -> Self { let (sine, w) = halved(angle); regroup((axis * sine, w)) }
    fn from_rotation_x(angle: T) -> Self { let (x, w) = halved(angle); regroup((x, 0, 0, w)) }
    fn from_rotation_y(angle: T) -> Self { let (y, w) = halved(angle); regroup((0, y, 0, w)) }
    fn from_rotation_z(angle: T) -> Self { let (z, w) = halved(angle); regroup((0, 0, z, w)) }

    fn from_scaled_axis(axis: V3) -> Self {
        let angle = axis.length();
        if angle == T::ZERO { regroup((0, 0, 0, 1)) } else { Self::from_axis_angle(axis / angle, angle) }
    }

    fn from_rotation_arc(from: V3, to: V3) -> Self {
        let (cosine, parallel) = (from.dot(to), T::ONE - (T::EPSILON + T::EPSILON));
        if cosine > parallel {
            regroup((0, 0, 0, 1))
        } else if cosine < -parallel {
            Self::from_axis_angle(tangents(from).1, real(PI))
        } else {
            regroup::<Self, _>((cross(from, to), T::ONE + cosine)).normalize()
        }
    }

    /// The matrix gives four times the product of any two lanes. This takes the products with a lane that the diagonal
    /// shows to be large, and divides that lane out.
    fn from_mat3(matrix: &M3) -> Self {
        let (x, y, z): ((T, T, T), (T, T, T), (T, T, T)) = regroup(matrix);
        let (xy, xz, yz, xw, yw, zw) = (x.1 + y.0, x.2 + z.0, y.2 + z.1, y.2 - z.1, z.0 - x.2, x.1 - y.0);
        let is_x_or_y = z.2 <= T::ZERO;
        let (pair, lead) = if is_x_or_y { (T::ONE - z.2, y.1 - x.0) } else { (T::ONE + z.2, y.1 + x.0) };
        let square = pair + lead.abs();
        let products = match (is_x_or_y, lead <= T::ZERO) {
            (true, true) => (square, xy, xz, xw),
            (true, false) => (xy, square, yz, yw),
            (false, true) => (xz, yz, square, zw),
            (false, false) => (xw, yw, zw, square),
        };
        regroup::<Self, _>(products) * (real::<T>(0.5) / square.sqrt())
    }

    fn to_axis_angle(self) -> (V3, T) {
        let sine = self.xyz().length();
        let half = sine.atan2(parts(self).3);
        if sine >= real::<T>(1e-8) { (self.xyz() / sine, half + half) } else { (regroup(1), T::ZERO) }
    }

    fn to_scaled_axis(self) -> V3 { let (axis, angle) = self.to_axis_angle(); axis * angle }
    fn conjugate(self) -> Self { let (x, y, z, w) = parts(self); regroup((-x, -y, -z, w)) }
    fn inverse(self) -> Self { self.conjugate() }
    fn angle_between(self, other: Self) -> T { angle_with_cosine(self.dot(other).abs()) * real::<T>(2.0) }
    fn mul_quat(self, other: Self) -> Self { composed(self, other) }
    fn mul_vec3(self, vector: V3) -> V3 { rotated(self, vector) }

    /// `end` and its negation are one rotation, and this goes to the nearer.
    fn lerp(self, end: Self, along: T) -> Self {
        (self * (T::ONE - along) + end * select(self.dot(end) >= T::ZERO, along, -along)).normalize()
    }

    fn slerp(self, end: Self, along: T) -> Self {
        let cosine = self.dot(end);
        if cosine.abs() > T::ONE - T::EPSILON {
            return self.lerp(end, along);
        }
        let angle = angle_with_cosine(cosine.abs());
        let (of_start, of_end) = ((angle * (T::ONE - along)).sin(), (angle * along).sin());
        (self * of_start + end * select(cosine < T::ZERO, -of_end, of_end)) * angle.sin().recip()
    }
}

members!(QuaternionTwins: Quat<f32, Vec3, Vec4, Mat3>, DQuat<f64, DVec3, DVec4, DMat3>);

#[library(twins)]
pub trait AlignedProductTwins: QuaternionTwins<f32, Vec3, Vec4, Mat3> {
    fn mul_vec3a(self, vector: Vec3A) -> Vec3A {
        rotated(self, vector)
    }

    fn from_mat3a(matrix: &Mat3A) -> Self {
        Self::from_mat3(&regroup(matrix))
    }
}

members!(AlignedProductTwins: Quat);
