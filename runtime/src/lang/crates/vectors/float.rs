//! The methods of vectors of floats.

use glam::{DQuat, DVec2, DVec3, DVec4, Quat, Vec2, Vec3, Vec3A, Vec4};
use warpsmith_compiler::ir::{Binary, Math, Unary};
use warpsmith_macros::library;

use super::mask::bits_of;
use super::parts::{all_close, all_finite, any_nan, map_parts, members, parts, zip_parts};
use super::vector::{DotTwins, PerpendicularTwins, VectorTwins};
use crate::Float;
use crate::front::description::Intrinsic::{self, Lanewise};
use crate::lang::crates::generic::{real, regroup};
use crate::lang::mirror::primitives::zeroed;

/// The angle with this cosine, which rounding may have taken a little out of range.
#[library(twins)]
pub fn angle_with_cosine<T: Float>(cosine: T) -> T {
    cosine.clamp(-T::ONE, T::ONE).acos()
}

/// What quaternions have too.
#[rustfmt::skip]
#[library(twins)]
pub trait LengthTwins<T: Float>: DotTwins<T> {
    fn length(self) -> T { self.length_squared().sqrt() }
    fn length_recip(self) -> T { self.length().recip() }
    fn normalize(self) -> Self { self * self.length_recip() }
    fn is_normalized(self) -> bool { (self.length_squared() - T::ONE).abs() <= real::<T>(2e-4) }
    fn is_finite(self) -> bool { all_finite::<T, Self>(self) }
    fn is_nan(self) -> bool { any_nan::<T, Self>(self) }
    fn abs_diff_eq(self, other: Self, tolerance: T) -> bool { all_close(self, other, tolerance) }
}

members! {
    LengthTwins: Vec2<f32>, Vec3<f32>, Vec3A<f32>, Vec4<f32>, Quat<f32>, DVec2<f64>, DVec3<f64>, DVec4<f64>, DQuat<f64>
}

#[rustfmt::skip]
#[library(twins)]
pub trait FloatVectorTwins<T: Float>: VectorTwins<T> + LengthTwins<T> {
    fn abs(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Abs))) }
    fn round(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Round))) }
    fn floor(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Floor))) }
    fn ceil(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Ceil))) }
    fn trunc(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Trunc))) }
    fn sqrt(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Sqrt))) }
    fn exp(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Exp)))) }
    fn exp2(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Exp2)))) }
    fn ln(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Ln)))) }
    fn log2(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Log2)))) }
    fn sin(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Sin)))) }
    fn cos(self) -> Self { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Math(Math::Cos)))) }
    fn powf(self, exponent: T) -> Self { intrinsic!(Lanewise(&Intrinsic::Binary(Binary::Powf))) }
    fn copysign(self, signs: Self) -> Self { intrinsic!(Lanewise(&Intrinsic::Binary(Binary::Copysign))) }
    fn mul_add(self, factor: Self, addend: Self) -> Self { intrinsic!(Lanewise(&Intrinsic::MulAdd)) }

    fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }
    fn signum(self) -> Self { map_parts(self, |lane| lane.signum()) }
    fn recip(self) -> Self { Self::splat(T::ONE) / self }
    fn fract(self) -> Self { self - self.trunc() }
    fn fract_gl(self) -> Self { self - self.floor() }
    fn div_euclid(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.div_euclid(b)) }
    fn rem_euclid(self, other: Self) -> Self { zip_parts(self, other, |a, b| a.rem_euclid(b)) }
    fn saturate(self) -> Self { self.clamp(zeroed(), Self::splat(T::ONE)) }
    fn step(self, value: Self) -> Self { Self::select(value.cmplt(self), zeroed(), Self::splat(T::ONE)) }

    fn smoothstep(self, start: Self, end: Self) -> Self {
        let along = ((self - start) / (end - start)).saturate();
        along * along * (Self::splat(real(3.0)) - (along + along))
    }

    fn is_nan_mask(self) -> Self::Mask { self.cmpne(self) }
    fn is_finite_mask(self) -> Self::Mask { map_parts(self, |lane| lane.is_finite()) }
    fn is_negative_mask(self) -> Self::Mask { map_parts(self, |lane| lane.is_sign_negative()) }
    fn is_negative_bitmask(self) -> u32 { bits_of(self.is_negative_mask()) }

    fn distance(self, other: Self) -> T { (self - other).length() }
    fn distance_squared(self, other: Self) -> T { (self - other).length_squared() }
    fn midpoint(self, other: Self) -> Self { (self + other) * real::<T>(0.5) }
    fn lerp(self, end: Self, along: T) -> Self { self * (T::ONE - along) + end * along }
    fn lerp_monotonic(self, end: Self, along: T) -> Self { self + (end - self) * along }

    fn move_towards(self, target: Self, step: T) -> Self {
        let distance = target.distance(self);
        if (distance <= step) | (distance <= real::<T>(1e-4)) {
            target
        } else {
            self + (target - self) / distance * step
        }
    }

    fn try_normalize(self) -> Option<Self> {
        let scale = self.length_recip();
        (scale.is_finite() & (scale > T::ZERO)).then_some(self * scale)
    }

    fn normalize_or(self, fallback: Self) -> Self { self.try_normalize().unwrap_or(fallback) }
    fn normalize_or_zero(self) -> Self { self.normalize_or(zeroed()) }

    fn normalize_and_length(self) -> (Self, T) {
        self.try_normalize().map_or((regroup(T::ONE), T::ZERO), |unit| (unit, self.length()))
    }

    fn clamp_length(self, min: T, max: T) -> Self {
        if self.length_squared() < min * min { self / self.length() * min } else { self.clamp_length_max(max) }
    }

    fn clamp_length_min(self, min: T) -> Self {
        if self.length_squared() < min * min { self / self.length() * min } else { self }
    }

    fn clamp_length_max(self, max: T) -> Self {
        if self.length_squared() > max * max { self / self.length() * max } else { self }
    }

    fn project_onto(self, axis: Self) -> Self { axis * (self.dot(axis) / axis.length_squared()) }
    fn project_onto_normalized(self, axis: Self) -> Self { axis * self.dot(axis) }
    fn reject_from(self, axis: Self) -> Self { self - self.project_onto(axis) }
    fn reject_from_normalized(self, axis: Self) -> Self { self - self.project_onto_normalized(axis) }
    fn reflect(self, normal: Self) -> Self { self - normal * (real::<T>(2.0) * self.dot(normal)) }

    /// Snell's law. Total internal reflection gives zero.
    fn refract(self, normal: Self, ratio: T) -> Self {
        let cosine = self.dot(normal);
        let new_cosine_squared = T::ONE - ratio * ratio * (T::ONE - cosine * cosine);
        if new_cosine_squared >= T::ZERO {
            self * ratio - normal * (ratio * cosine + new_cosine_squared.sqrt())
        } else {
            zeroed()
        }
    }
}

members!(FloatVectorTwins: Vec2<f32>, Vec3<f32>, Vec3A<f32>, Vec4<f32>, DVec2<f64>, DVec3<f64>, DVec4<f64>);

#[library(twins)]
fn angle_between<T: Float, V: LengthTwins<T>>(a: V, b: V) -> T {
    angle_with_cosine(a.dot(b) / (a.length() * b.length()))
}

#[rustfmt::skip]
#[library(twins)]
pub trait PlaneTwins<T: Float>: LengthTwins<T> + PerpendicularTwins<T> {
    fn from_angle(angle: T) -> Self { regroup((angle.cos(), angle.sin())) }
    fn to_angle(self) -> T { let (x, y, ..) = parts(self); y.atan2(x) }
    fn angle_to(self, other: Self) -> T { angle_between(self, other) * self.perp_dot(other).signum() }
}

members!(PlaneTwins: Vec2<f32>, DVec2<f64>);

/// The point (`a`, `b`), turned about the origin.
#[library(twins)]
fn turned<T: Float>(a: T, b: T, angle: T) -> (T, T) {
    let (sine, cosine) = angle.sin_cos();
    (a * cosine - b * sine, a * sine + b * cosine)
}

/// Two unit vectors at right angles to the unit vector `normal` and to each other, found with no branch.
#[library(twins)]
pub fn tangents<T: Float, V: DotTwins<T>>(normal: V) -> (V, V) {
    let (x, y, z, _) = parts(normal);
    let side = z.signum();
    let scale = -(side + z).recip();
    let skew = x * y * scale;
    (regroup((T::ONE + side * x * x * scale, side * skew, -side * x)), regroup((skew, side + y * y * scale, -y)))
}

#[rustfmt::skip]
#[library(twins)]
pub trait SpaceTwins<T: Float>: LengthTwins<T> {
    fn angle_between(self, other: Self) -> T { angle_between(self, other) }
    fn rotate_x(self, angle: T) -> Self { let (x, y, z, _) = parts(self); regroup((x, turned(y, z, angle))) }
    fn rotate_y(self, angle: T) -> Self {
        let (x, y, z, _) = parts(self);
        let (z, x) = turned(z, x, angle);
        regroup((x, y, z))
    }
    fn rotate_z(self, angle: T) -> Self { let (x, y, z, _) = parts(self); regroup((turned(x, y, angle), z)) }
    fn any_orthonormal_pair(self) -> (Self, Self) { tangents(self) }
    fn any_orthonormal_vector(self) -> Self { tangents(self).1 }

    fn any_orthogonal_vector(self) -> Self {
        let (x, y, z, _) = parts(self);
        regroup(if x.abs() > y.abs() { (-z, T::ZERO, x) } else { (T::ZERO, z, -y) })
    }
}

members!(SpaceTwins: Vec3<f32>, Vec3A<f32>, DVec3<f64>);
