//! The operators, equality and `From` impls of glam's types.

use glam::*;
use warpsmith_macros::library;

use super::float::FloatVectorTwins;
use super::matrix::{applied, matrix_product};
use super::parts::{Compound, parts, zip_parts};
use super::quaternion::{composed, rotated};
use super::transform::{chained, planar, spatial};
use super::vector::DotTwins;
use crate::Float;
use crate::front::Encoded;
use crate::front::description::Intrinsic;
use crate::lang::crates::generic::names::*;
use crate::lang::crates::generic::{ByLane, Common, Operand, lend, regroup};

/// `a + b` and the like, for every `b` that glam allows, and their assignments.
macro_rules! lanewise {
    ($ops:tt: $($ty:ty)*) => { $(lanewise!(@each $ops $ty);)* };
    (@each [$($op:tt)*] $ty:ty) => {$(
        lend!([R: Operand] $ty, $op R, ByLane<_, _>);
        lend!([R: Operand] &$ty, $op R, ByLane<_, _>);
        lend!([R: Operand] $ty, $op = R);
    )*};
}

/// `2.0 * a` and the like.
macro_rules! scalar_first {
    ($ops:tt: $($ty:ty)*) => { $(scalar_first!(@each $ops $ty);)* };
    (@each [$($op:tt)*] $ty:ty) => {$(
        lend!([L: Primitive] L, $op $ty, ByLane<_, _>);
        lend!(['a, L: Primitive] L, $op &'a $ty, ByLane<_, _>);
    )*};
}

macro_rules! unary {
    ($op:ident: $($ty:ty)*) => {$(
        lend!([] $ty, $op);
        lend!([] &$ty, $op);
    )*};
}

macro_rules! equality {
    ($($ty:ty)*) => { $(lend!([] $ty, ==);)* };
}

lanewise!([+ - * / %]: Vec2 Vec3 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
lanewise!([+ - * /]: Vec3A Vec4);
lanewise!([& | ^ << >>]: IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
lanewise!([& | ^]: BVec2 BVec3 BVec3A BVec4 BVec4A);
lanewise!([+ - /]: Quat DQuat Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);
scalar_first!([+ - * / %]: Vec2 Vec3 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
scalar_first!([+ - * /]: Vec3A Vec4);
scalar_first!([* /]: Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);
unary!(neg: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 Quat DQuat Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);
unary!(not: IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 BVec2 BVec3 BVec3A BVec4 BVec4A);
equality!(Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 BVec2 BVec3 BVec3A BVec4 BVec4A);
equality!(Quat DQuat Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4 Affine2 Affine3 Affine3A DAffine2 DAffine3);

/// Whether the `%` of this host's SIMD vectors rounds the quotient down, where `f32`'s rounds it towards zero. That
/// depends on the processor and on glam's features, so the crate is asked.
#[library(twins)]
fn host_rounds_down() -> bool {
    intrinsic!(Intrinsic::Constant(|| Encoded::of(&((Vec4::NEG_ONE % 2.0).x > 0.0))))
}

#[library(twins)]
trait SimdRemainder<V: FloatVectorTwins<f32>, R: Operand, O: DeviceType>: Operand {
    fn rem(self, other: R) -> O {
        let a = if Self::IS_SCALAR { V::splat(regroup(self)) } else { regroup(self) };
        let b = if R::IS_SCALAR { V::splat(regroup(other)) } else { regroup(other) };
        regroup(if host_rounds_down() { a - (a / b).floor() * b } else { zip_parts(a, b, |a, b| a % b) })
    }
}

impl<L: Operand, V: FloatVectorTwins<f32>, R: Operand, O: DeviceType> SimdRemainder<V, R, O> for L {}

macro_rules! simd_remainders {
    ($($ty:ty)*) => {$(
        lend!([R: Operand] $ty, % R, SimdRemainder<$ty, _, _>);
        lend!([R: Operand] &$ty, % R, SimdRemainder<$ty, _, _>);
        lend!([L: Primitive] L, % $ty, SimdRemainder<$ty, _, _>);
        lend!(['a, L: Primitive] L, % &'a $ty, SimdRemainder<$ty, _, _>);
        lend!([R: Operand] $ty, % = R);
    )*};
}

simd_remainders!(Vec3A Vec4);

/// Declares a trait with a twin of `Mul::mul`, for operands that may be references.
macro_rules! multiplications {
    ($($name:ident<$($param:ident: $bound:path),*> = |$left:ident, $right:ident| $product:expr;)*) => {$(
        #[library(twins)]
        trait $name<$($param: $bound,)* R: DeviceType, O: DeviceType>: DeviceType + Sized {
            fn mul(self, $right: R) -> O {
                let $left = self;
                regroup($product)
            }
        }

        impl<L: DeviceType, $($param: $bound,)* R: DeviceType, O: DeviceType> $name<$($param,)* R, O> for L {}
    )*};
}

multiplications! {
    OfQuaternions<T: Float, Q: Compound<Part = T>> = |a, b| composed::<T, Q>(regroup(a), regroup(b));
    Rotating<T: Float, V: DotTwins<T>> = |a, b| rotated::<T, _, V>(a, regroup(b));
    OfMatrices<T: Float, V: DotTwins<T>, M: Compound<Part = V>> =
        |a, b| matrix_product::<T, V, M>(regroup(a), regroup(b));
    Applying<T: Float, V: DotTwins<T>, M: Compound<Part = V>> = |a, b| applied::<T, V, M>(regroup(a), regroup(b));
    OfAffines<T: Float, V: DotTwins<T>, A: Compound<Part = V>> = |a, b| chained::<T, V, A>(regroup(a), regroup(b));
}

/// The `*` of a quaternion, matrix or transform, whose meaning depends on what is on its right.
macro_rules! products {
    ($($ty:ty: $($right:ty => $lender:path),*;)*) => {$(
        $(
            lend!([] $ty, * $right, $lender);
            lend!([] &$ty, * $right, $lender);
            lend!(['a] $ty, * &'a $right, $lender);
            lend!(['a] &$ty, * &'a $right, $lender);
        )*
        lend!([R: Operand] $ty, * = R);
    )*};
}

macro_rules! matrices {
    ($($ty:ty: $number:ty, $column:ty $(, $other:ty)?;)*) => {
        products! {$(
            $ty:
            $number => ByLane<_, _>,
            $ty => OfMatrices<$number, $column, $ty, _, _>,
            $column => Applying<$number, $column, $ty, _, _>
            $(, $other => Applying<$number, $column, $ty, _, _>)?;
        )*}
    };
}

matrices! {
    Mat2: f32, Vec2; Mat3: f32, Vec3, Vec3A; Mat3A: f32, Vec3A, Vec3; Mat4: f32, Vec4;
    DMat2: f64, DVec2; DMat3: f64, DVec3; DMat4: f64, DVec4;
}

products! {
    Quat: f32 => ByLane<_, _>, Quat => OfQuaternions<f32, Quat, _, _>,
        Vec3 => Rotating<f32, Vec3, _, _>, Vec3A => Rotating<f32, Vec3, _, _>;
    DQuat: f64 => ByLane<_, _>, DQuat => OfQuaternions<f64, DQuat, _, _>, DVec3 => Rotating<f64, DVec3, _, _>;
    Affine2: Affine2 => OfAffines<f32, Vec2, Affine2, _, _>;
    Affine3: Affine3 => OfAffines<f32, Vec3, Affine3, _, _>;
    Affine3A: Affine3A => OfAffines<f32, Vec3A, Affine3A, _, _>;
    DAffine2: DAffine2 => OfAffines<f64, DVec2, DAffine2, _, _>;
    DAffine3: DAffine3 => OfAffines<f64, DVec3, DAffine3, _, _>;
}

/// Conversions that keep the numbers in order.
macro_rules! conversions {
    ($($ty:ty: $($source:ty),*;)*) => { $($(lend!([] $ty, from $source);)*)* };
}

macro_rules! families {
    ($($n:ty: $two:ty, $three:ty, $four:ty;)*) => {$(
        conversions! {
            $two: [$n; 2], ($n, $n), BVec2;
            $three: [$n; 3], ($n, $n, $n), ($two, $n), BVec3, BVec3A;
            $four: [$n; 4], ($n, $n, $n, $n), ($three, $n), ($n, $three), ($two, $n, $n), ($two, $two), BVec4, BVec4A;
            [$n; 2]: $two; [$n; 3]: $three; [$n; 4]: $four;
            ($n, $n): $two; ($n, $n, $n): $three; ($n, $n, $n, $n): $four;
        }
    )*};
}

families! { f32: Vec2, Vec3, Vec4; f64: DVec2, DVec3, DVec4; i32: IVec2, IVec3, IVec4; u32: UVec2, UVec3, UVec4; }

conversions! {
    Vec3A: [f32; 3], (f32, f32, f32), (Vec2, f32), BVec3, BVec3A, Vec3;
    Vec3: Vec3A; [f32; 3]: Vec3A; (f32, f32, f32): Vec3A;
    Vec4: (Vec3A, f32), (f32, Vec3A), Quat;
    DVec2: Vec2, IVec2, UVec2; DVec3: Vec3, IVec3, UVec3; DVec4: Vec4, IVec4, UVec4, DQuat;
    [f32; 4]: Quat; (f32, f32, f32, f32): Quat; [f64; 4]: DQuat; (f64, f64, f64, f64): DQuat;
    BVec2: [bool; 2]; BVec3: [bool; 3]; BVec3A: [bool; 3]; BVec4: [bool; 4]; BVec4A: [bool; 4];
    [bool; 2]: BVec2; [bool; 3]: BVec3, BVec3A; [bool; 4]: BVec4, BVec4A;
    Mat3: Mat3A; Mat3A: Mat3; Affine3A: Affine3;
}

/// An affine transform as a square matrix.
#[library(twins)]
trait Widening<T: Float, A: Compound>: Compound<Part: Compound> {
    fn from(affine: A) -> Self {
        let (x, y, z, w) = parts(affine);
        if A::PARTS == 3 { planar(x, y, z) } else { spatial::<T, _, _, _>((x, y, z), w) }
    }
}

impl<T: Float, A: Compound, M: Compound<Part: Compound>> Widening<T, A> for M {}

macro_rules! widenings {
    ($($number:ty: $affine:ty => $matrix:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$affine> for $matrix {
            fn from_on_device(affine: $affine) -> Twin<Self, impl Describe, (), Ours> {
                <Self as Widening<$number, _>>::from_on_device(affine)
            }
        }
    )*};
}

widenings! {
    f32: Affine2 => Mat3; f32: Affine2 => Mat3A; f32: Affine3 => Mat4; f32: Affine3A => Mat4;
    f64: DAffine2 => DMat3; f64: DAffine3 => DMat4;
}
