//! The methods of square matrices, and those that affine transforms have too.

use glam::*;
use warpsmith_compiler::ir::Unary;
use warpsmith_macros::library;

use super::parts::{
    Compound, all_close, all_finite, any_nan, map_parts, members, part, part_mut, parts, products, read_lanes,
    reduce_parts, write_lanes, zip_parts,
};
use super::vector::{DotTwins, VectorTwins, cross};
use crate::front::description::Intrinsic::{self, Lanewise, Regroup};
use crate::front::syntax::Operator;
use crate::lang::crates::generic::regroup;
use crate::lang::mirror::primitives::zeroed;
use crate::{DeviceType, Float};

/// `N` numbers, in `C` columns of `R`.
#[rustfmt::skip]
#[library(twins)]
pub trait ColumnTwins<T: Float, const N: usize, const C: usize, const R: usize>: Compound {
    fn from_cols_array(numbers: &[T; N]) -> Self { intrinsic!(Regroup) }
    fn to_cols_array(&self) -> [T; N] { intrinsic!(Regroup) }
    fn from_cols_array_2d(columns: &[[T; R]; C]) -> Self { intrinsic!(Regroup) }
    fn to_cols_array_2d(&self) -> [[T; R]; C] { intrinsic!(Regroup) }
    fn from_cols_slice(items: &[T]) -> Self { read_lanes::<Self, T, N>(items) }
    fn write_cols_to_slice(&self, items: &mut [T]) { write_lanes::<Self, T, N>(*self, items) }
    fn is_finite(&self) -> bool { all_finite::<T, Self>(*self) }
    fn is_nan(&self) -> bool { any_nan::<T, Self>(*self) }
    fn abs_diff_eq(&self, other: Self, tolerance: T) -> bool { all_close(*self, other, tolerance) }
}

members! {
    ColumnTwins: Mat2<f32, 4, 2, 2>, Mat3<f32, 9, 3, 3>, Mat3A<f32, 9, 3, 3>, Mat4<f32, 16, 4, 4>,
    DMat2<f64, 4, 2, 2>, DMat3<f64, 9, 3, 3>, DMat4<f64, 16, 4, 4>,
    Affine2<f32, 6, 3, 2>, Affine3<f32, 12, 4, 3>, Affine3A<f32, 12, 4, 3>, DAffine2<f64, 6, 3, 2>, DAffine3<f64, 12,
    4, 3>,
}

/// The sum of the columns, each weighted by its lane of `vector`.
#[library(twins)]
pub fn applied<T: Float, V: DotTwins<T>, M: Compound<Part = V>>(matrix: M, vector: V) -> V {
    reduce_parts(zip_parts::<_, _, M>(matrix, vector, |column, weight| column * weight), |a, b| a + b)
}

#[library(twins)]
pub fn matrix_product<T: Float, V: DotTwins<T>, M: Compound<Part = V>>(left: M, right: M) -> M {
    map_parts(right, |column| applied(left, column))
}

/// A matrix of the rows `a` to `d`, or of as many of them as it has.
#[library(twins)]
fn with_rows<V: Compound, M: Compound<Part = V>>((a, b, c, d): (V, V, V, V)) -> M {
    let (a, b, c, d) = (parts(a), parts(b), parts(c), parts(d));
    let column = |lanes: (V::Part, V::Part, V::Part, V::Part)| regroup::<V, _>(lanes);
    let (x, y) = (column((a.0, b.0, c.0, d.0)), column((a.1, b.1, c.1, d.1)));
    regroup((x, y, column((a.2, b.2, c.2, d.2)), column((a.3, b.3, c.3, d.3))))
}

/// The cross product in four dimensions: each lane is the signed determinant of the other three rows.
#[library(twins)]
fn cross4<T: Float, V: Compound<Part = T>>(a: V, b: V, c: V) -> V {
    let (a, b, c) = (parts(a), parts(b), parts(c));
    let (xy, xz, xw) = (b.0 * c.1 - b.1 * c.0, b.0 * c.2 - b.2 * c.0, b.0 * c.3 - b.3 * c.0);
    let (yz, yw, zw) = (b.1 * c.2 - b.2 * c.1, b.1 * c.3 - b.3 * c.1, b.2 * c.3 - b.3 * c.2);
    regroup((
        a.1 * zw - a.2 * yw + a.3 * yz,
        -(a.0 * zw - a.2 * xw + a.3 * xz),
        a.0 * yw - a.1 * xw + a.3 * xy,
        -(a.0 * yz - a.1 * xz + a.2 * xy),
    ))
}

/// The columns of the matrix of cofactors.
#[library(twins)]
fn cofactors<T: Float, V: DotTwins<T>, M: Compound<Part = V>>(matrix: M) -> (V, V, V, V) {
    let (a, b, c, d) = parts(matrix);
    if M::PARTS == 2 {
        let (a, b) = (parts(a), parts(b));
        regroup((b.1, -b.0, -a.1, a.0))
    } else if M::PARTS == 3 {
        regroup((cross(b, c), cross(c, a), cross(a, b)))
    } else {
        (cross4(b, c, d), cross4(a, c, d) * -T::ONE, cross4(a, b, d), cross4(a, b, c) * -T::ONE)
    }
}

/// `V` is a column, and `D` is what `from_diagonal` takes.
#[rustfmt::skip]
#[library(twins)]
pub trait SquareTwins<T: Float, V: VectorTwins<T>, D: Compound<Part = T>>: Compound<Part = V> {
    fn col(&self, index: usize) -> V { *part(self, index) }
    fn col_mut(&mut self, index: usize) -> &mut V { part_mut(self, index) }
    fn row(&self, index: usize) -> V { map_parts(*self, |column| *part(&column, index)) }
    fn transpose(&self) -> Self { with_rows(parts(*self)) }

    fn from_diagonal(diagonal: D) -> Self {
        let (x, y, z, w) = parts(diagonal);
        regroup((regroup::<V, _>(x), regroup::<V, _>((0, y)), regroup::<V, _>((0, 0, z)), (0, 0, 0, w)))
    }

    fn diagonal(&self) -> V {
        let (a, b, c, d) = parts(*self);
        regroup((parts(a).0, parts(b).1, parts(c).2, parts(d).3))
    }

    fn mul_scalar(&self, factor: T) -> Self { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Mul))) }
    fn div_scalar(&self, divisor: T) -> Self { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Div))) }
    fn abs(&self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Abs))) }

    fn determinant(&self) -> T { parts(*self).0.dot(cofactors(*self).0) }
    fn inverse(&self) -> Self { with_rows(products(cofactors(*self), self.determinant().recip())) }
    fn try_inverse(&self) -> Option<Self> { Some(self.inverse()).filter(|inverse| all_finite::<T, Self>(*inverse)) }
    fn inverse_or_zero(&self) -> Self { self.try_inverse().unwrap_or(zeroed()) }
}

members! {
    SquareTwins: Mat2<f32, Vec2, Vec2>, Mat3<f32, Vec3, Vec3>, Mat3A<f32, Vec3A, Vec3>, Mat4<f32, Vec4, Vec4>,
    DMat2<f64, DVec2, DVec2>, DMat3<f64, DVec3, DVec3>, DMat4<f64, DVec4, DVec4>,
}

#[rustfmt::skip]
#[library(twins)]
pub trait ThreeColumnTwins: Compound {
    fn from_cols(x: Self::Part, y: Self::Part, z: Self::Part) -> Self { intrinsic!(Regroup) }
}

members!(ThreeColumnTwins: Mat3, Mat3A, DMat3, Affine2, DAffine2);

#[rustfmt::skip]
#[library(twins)]
pub trait FourColumnTwins: Compound {
    fn from_cols(x: Self::Part, y: Self::Part, z: Self::Part, w: Self::Part) -> Self { intrinsic!(Regroup) }
}

members!(FourColumnTwins: Mat4, DMat4, Affine3, Affine3A, DAffine3);

#[rustfmt::skip]
#[library(twins)]
pub trait Matrix2Twins<T: Float, V: DotTwins<T>>: Compound<Part = V> {
    fn from_cols(x: V, y: V) -> Self { intrinsic!(Regroup) }
    fn mul_vec2(&self, vector: V) -> V { applied(*self, vector) }
    fn mul_mat2(&self, other: &Self) -> Self { matrix_product(*self, *other) }
}

members!(Matrix2Twins: Mat2<f32, Vec2>, DMat2<f64, DVec2>);

/// `V` is a column, which for `Mat3A` is not `V3`.
#[rustfmt::skip]
#[library(twins)]
pub trait Matrix3Twins<T: Float, V: DotTwins<T>, V3: DeviceType, M4: Compound>: Compound<Part = V> {
    fn from_mat4(matrix: M4) -> Self {
        let (x, y, z, _) = parts(matrix);
        regroup((regroup::<V, _>(x), regroup::<V, _>(y), z))
    }
    fn mul_vec3(&self, vector: V3) -> V3 { regroup(applied(*self, regroup::<V, _>(vector))) }
    fn mul_mat3(&self, other: &Self) -> Self { matrix_product(*self, *other) }
}

members!(Matrix3Twins: Mat3<f32, Vec3, Vec3, Mat4>, Mat3A<f32, Vec3A, Vec3, Mat4>, DMat3<f64, DVec3, DVec3, DMat4>);

#[rustfmt::skip]
#[library(twins)]
pub trait Matrix4Twins<T: Float, V: DotTwins<T>, V3: DeviceType>: Compound<Part = V> {
    fn mul_vec4(&self, vector: V) -> V { applied(*self, vector) }
    fn mul_mat4(&self, other: &Self) -> Self { matrix_product(*self, *other) }

    fn project_point3(&self, point: V3) -> V3 {
        let image = applied(*self, regroup::<V, _>((point, 1)));
        regroup(image / parts(image).3)
    }
}

members!(Matrix4Twins: Mat4<f32, Vec4, Vec3>, DMat4<f64, DVec4, DVec3>);
