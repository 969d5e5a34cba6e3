//! The methods that make and apply transforms of the plane and of space, as matrices or as affine types.

use glam::*;
use warpsmith_macros::library;

use super::matrix::{SquareTwins, applied};
use super::parts::{Compound, members, parts};
use super::vector::{DotTwins, VectorTwins};
use crate::lang::crates::generic::regroup;
use crate::{DeviceType, Float};

/// The transform of the plane with these axes and origin. A 3 x 3 matrix gets a last row, and a 2 x 2 one has no
/// origin.
#[library(twins)]
pub fn planar<M: Compound<Part: Compound>, X, Y, O>(x: X, y: Y, origin: O) -> M {
    if <M::Part>::PARTS == 3 { regroup((x, 0, y, 0, origin, 1)) } else { regroup((x, y, origin)) }
}

/// As `planar`, for space. `axes` has nine numbers.
#[library(twins)]
pub fn spatial<T: Float, M: Compound<Part: Compound>, A, O>(axes: A, origin: O) -> M {
    let (x, y, z): ((T, T, T), (T, T, T), (T, T, T)) = regroup(axes);
    if <M::Part>::PARTS == 4 { regroup((x, 0, y, 0, z, 0, origin, 1)) } else { regroup((x, y, z, origin)) }
}

/// Applies all but the last column to `vector`, and adds the last if it is a point.
#[library(twins)]
fn moved<T: Float, C: DotTwins<T>, M: Compound<Part = C>, V: Compound<Part = T>>(
    by: M,
    vector: V,
    is_point: bool,
) -> V {
    let (columns, (x, y, z, _)) = (parts(by), parts(vector));
    let two = columns.0 * x + columns.1 * y;
    let (turned, origin) = if V::PARTS == 2 { (two, columns.2) } else { (two + columns.2 * z, columns.3) };
    regroup(if is_point { turned + origin } else { turned })
}

#[library(twins)]
pub trait Rotation2Twins<T: Float>: Compound<Part: Compound> {
    fn from_angle(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        planar((cosine, sine), (-sine, cosine), (0, 0))
    }
}

members!(Rotation2Twins: Mat2<f32>, Mat3<f32>, Mat3A<f32>, Affine2<f32>, DMat2<f64>, DMat3<f64>, DAffine2<f64>);

/// `C` is a column.
#[rustfmt::skip]
#[library(twins)]
pub trait Transform2Twins<T: Float, C: DotTwins<T>, V2: Compound<Part = T>, M2: Compound>: Compound<Part = C> {
    fn from_translation(origin: V2) -> Self { planar((1, 0), (0, 1), origin) }
    fn from_scale(scale: V2) -> Self { let (x, y, ..) = parts(scale); planar((x, 0), (0, y), (0, 0)) }
    fn from_mat2(matrix: M2) -> Self { let (x, y, ..) = parts(matrix); planar(x, y, (0, 0)) }
    fn transform_point2(&self, point: V2) -> V2 { moved(*self, point, true) }
    fn transform_vector2(&self, vector: V2) -> V2 { moved(*self, vector, false) }

    fn from_scale_angle_translation(scale: V2, angle: T, origin: V2) -> Self {
        let ((x, y, ..), (sine, cosine)) = (parts(scale), angle.sin_cos());
        planar((cosine * x, sine * x), (-sine * y, cosine * y), origin)
    }
}

members! {
    Transform2Twins: Mat3<f32, Vec3, Vec2, Mat2>, Mat3A<f32, Vec3A, Vec2, Mat2>, Affine2<f32, Vec2, Vec2, Mat2>,
    DMat3<f64, DVec3, DVec2, DMat2>, DAffine2<f64, DVec2, DVec2, DMat2>,
}

/// The images of the three axes under a unit quaternion.
#[library(twins)]
fn axes_of<T: Float, Q: Compound<Part = T>>(rotation: Q) -> ((T, T, T), (T, T, T), (T, T, T)) {
    let ((x, y, z, w), twice) = (parts(rotation), |a: T, b: T| a * (b + b));
    (
        (T::ONE - (twice(y, y) + twice(z, z)), twice(x, y) + twice(w, z), twice(x, z) - twice(w, y)),
        (twice(x, y) - twice(w, z), T::ONE - (twice(x, x) + twice(z, z)), twice(y, z) + twice(w, x)),
        (twice(x, z) + twice(w, y), twice(y, z) - twice(w, x), T::ONE - (twice(x, x) + twice(y, y))),
    )
}

#[library(twins)]
fn linear<T: Float, M: Compound<Part: Compound>, A>(axes: A) -> M {
    spatial::<T, M, A, _>(axes, (0, 0, 0))
}

#[library(twins)]
pub trait Rotation3Twins<T: Float, V3: Compound<Part = T>, Q: Compound<Part = T>>: Compound<Part: Compound> {
    fn from_quat(rotation: Q) -> Self {
        linear::<T, _, _>(axes_of(rotation))
    }

    /// Rodrigues' formula.
    fn from_axis_angle(axis: V3, angle: T) -> Self {
        let ((x, y, z, _), (sine, cosine)) = (parts(axis), angle.sin_cos());
        let outer = |a: T, b: T| a * b * (T::ONE - cosine);
        linear::<T, _, _>((
            (outer(x, x) + cosine, outer(x, y) + z * sine, outer(x, z) - y * sine),
            (outer(x, y) - z * sine, outer(y, y) + cosine, outer(y, z) + x * sine),
            (outer(x, z) + y * sine, outer(y, z) - x * sine, outer(z, z) + cosine),
        ))
    }

    fn from_rotation_x(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        linear::<T, _, _>(((1, 0, 0), (0, cosine, sine), (0, -sine, cosine)))
    }

    fn from_rotation_y(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        linear::<T, _, _>(((cosine, 0, -sine), (0, 1, 0), (sine, 0, cosine)))
    }

    fn from_rotation_z(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        linear::<T, _, _>(((cosine, sine, 0), (-sine, cosine, 0), (0, 0, 1)))
    }
}

members! {
    Rotation3Twins: Mat3<f32, Vec3, Quat>, Mat3A<f32, Vec3, Quat>, Mat4<f32, Vec3, Quat>, Affine3<f32, Vec3, Quat>,
    Affine3A<f32, Vec3, Quat>, DMat3<f64, DVec3, DQuat>, DMat4<f64, DVec3, DQuat>, DAffine3<f64, DVec3, DQuat>,
}

/// `C` is a column.
#[rustfmt::skip]
#[library(twins)]
pub trait Transform3Twins<T: Float, C: DotTwins<T>, V3: Compound<Part = T>, Q: Compound<Part = T>, M3: DeviceType>:
    Compound<Part = C>
{
    fn from_translation(origin: V3) -> Self { spatial::<T, _, _, _>((1, 0, 0, 0, 1, 0, 0, 0, 1), origin) }
    fn from_scale(scale: V3) -> Self { let (x, y, z, _) = parts(scale); linear::<T, _, _>((x, 0, 0, 0, y, 0, 0, 0, z)) }
    fn from_mat3(matrix: M3) -> Self { linear::<T, _, _>(matrix) }
    fn from_mat3_translation(matrix: M3, origin: V3) -> Self { spatial::<T, _, _, _>(matrix, origin) }
    fn from_rotation_translation(rotation: Q, origin: V3) -> Self { spatial::<T, _, _, _>(axes_of(rotation), origin) }
    fn transform_point3(&self, point: V3) -> V3 { moved(*self, point, true) }
    fn transform_vector3(&self, vector: V3) -> V3 { moved(*self, vector, false) }

    fn from_scale_rotation_translation(scale: V3, rotation: Q, origin: V3) -> Self {
        let ((x, y, z, _), columns) = (parts(scale), parts(Self::from_rotation_translation(rotation, origin)));
        regroup((columns.0 * x, columns.1 * y, columns.2 * z, columns.3))
    }
}

members! {
    Transform3Twins: Mat4<f32, Vec4, Vec3, Quat, Mat3>, Affine3<f32, Vec3, Vec3, Quat, Mat3>,
    Affine3A<f32, Vec3A, Vec3, Quat, Mat3>, DMat4<f64, DVec4, DVec3, DQuat, DMat3>,
    DAffine3<f64, DVec3, DVec3, DQuat, DMat3>,
}

#[rustfmt::skip]
#[library(twins)]
pub trait AlignedTransformTwins<C: DotTwins<f32>>: Compound<Part = C> {
    fn transform_point3a(&self, point: Vec3A) -> Vec3A { moved(*self, point, true) }
    fn transform_vector3a(&self, vector: Vec3A) -> Vec3A { moved(*self, vector, false) }
}

members!(AlignedTransformTwins: Mat4<Vec4>, Affine3A<Vec3A>);

/// `outer` after `inner`, for an affine type.
#[library(twins)]
pub fn chained<T: Float, C: DotTwins<T>, A: Compound<Part = C>>(outer: A, inner: A) -> A {
    let (x, y, z, w) = parts(inner);
    regroup((moved(outer, x, false), moved(outer, y, false), moved(outer, z, A::PARTS == 3), moved(outer, w, true)))
}

/// `M` is the linear part.
#[library(twins)]
pub trait AffineTwins<T: Float, C: VectorTwins<T>, D: Compound<Part = T>, M: SquareTwins<T, C, D>>: Compound {
    fn inverse(&self) -> Self {
        let (matrix, origin): (M, C) = regroup(self);
        let matrix = matrix.inverse();
        regroup((matrix, applied(matrix, origin) * -T::ONE))
    }
}

members! {
    AffineTwins: Affine2<f32, Vec2, Vec2, Mat2>, Affine3<f32, Vec3, Vec3, Mat3>, Affine3A<f32, Vec3A, Vec3, Mat3A>,
    DAffine2<f64, DVec2, DVec2, DMat2>, DAffine3<f64, DVec3, DVec3, DMat3>,
}
