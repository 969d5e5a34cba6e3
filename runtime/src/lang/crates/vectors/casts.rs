//! The methods that convert lane by lane, as `as` does. No type has the one that would give itself, so each has a
//! trait.

use glam::*;
use warpsmith_macros::library;

use super::parts::Compound;
use crate::front::description::Intrinsic::Regroup;

macro_rules! casts {
    ($($twins:ident: $method:ident $params:tt -> $result:ty, for $($ty:ty)*;)*) => {
        $(
            #[library(twins)]
            pub trait $twins: Compound {
                fn $method $params -> $result { intrinsic!(Regroup) }
            }

            $(impl $twins for $ty {})*
        )*

        pub mod anonymous {
            pub use super::{$($twins as _),*};
        }
    };
}

casts! {
    AsVec2: as_vec2(self) -> Vec2, for DVec2 IVec2 UVec2;
    AsVec3: as_vec3(self) -> Vec3, for DVec3 IVec3 UVec3;
    AsVec3A: as_vec3a(self) -> Vec3A, for DVec3 IVec3 UVec3;
    AsVec4: as_vec4(self) -> Vec4, for DVec4 IVec4 UVec4;
    AsDVec2: as_dvec2(self) -> DVec2, for Vec2 IVec2 UVec2;
    AsDVec3: as_dvec3(self) -> DVec3, for Vec3 Vec3A IVec3 UVec3;
    AsDVec4: as_dvec4(self) -> DVec4, for Vec4 IVec4 UVec4;
    AsIVec2: as_ivec2(self) -> IVec2, for Vec2 DVec2 UVec2;
    AsIVec3: as_ivec3(self) -> IVec3, for Vec3 Vec3A DVec3 UVec3;
    AsIVec4: as_ivec4(self) -> IVec4, for Vec4 DVec4 UVec4;
    AsUVec2: as_uvec2(self) -> UVec2, for Vec2 DVec2 IVec2;
    AsUVec3: as_uvec3(self) -> UVec3, for Vec3 Vec3A DVec3 IVec3;
    AsUVec4: as_uvec4(self) -> UVec4, for Vec4 DVec4 IVec4;
    ToVec3: to_vec3(self) -> Vec3, for Vec3A;
    ToVec3A: to_vec3a(self) -> Vec3A, for Vec3;
    AsQuat: as_quat(self) -> Quat, for DQuat;
    AsDQuat: as_dquat(self) -> DQuat, for Quat;
    AsMat2: as_mat2(&self) -> Mat2, for DMat2;
    AsMat3: as_mat3(&self) -> Mat3, for DMat3;
    AsMat4: as_mat4(&self) -> Mat4, for DMat4;
    AsDMat2: as_dmat2(&self) -> DMat2, for Mat2;
    AsDMat3: as_dmat3(&self) -> DMat3, for Mat3 Mat3A;
    AsDMat4: as_dmat4(&self) -> DMat4, for Mat4;
}
