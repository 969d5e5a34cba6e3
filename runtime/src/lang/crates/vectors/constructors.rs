//! glam's free functions, such as `vec3`. The macros list these names, and fall back to them.

use glam::{DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};
use warpsmith_macros::library;

use crate::front::description::Intrinsic::Regroup;

macro_rules! constructors {
    ($($name:ident($($lane:ident)*: $number:ty) -> $ty:ty;)*) => {$(
        #[library(twins)]
        pub fn $name($($lane: $number),*) -> $ty {
            intrinsic!(Regroup)
        }
    )*};
}

constructors! {
    vec2(x y: f32) -> Vec2; vec3(x y z: f32) -> Vec3; vec3a(x y z: f32) -> Vec3A; vec4(x y z w: f32) -> Vec4;
    dvec2(x y: f64) -> DVec2; dvec3(x y z: f64) -> DVec3; dvec4(x y z w: f64) -> DVec4;
    ivec2(x y: i32) -> IVec2; ivec3(x y z: i32) -> IVec3; ivec4(x y z w: i32) -> IVec4;
    uvec2(x y: u32) -> UVec2; uvec3(x y z: u32) -> UVec3; uvec4(x y z w: u32) -> UVec4;
    quat(x y z w: f32) -> Quat; dquat(x y z w: f64) -> DQuat;
}
