//! glam's vectors, masks, quaternions, matrices and affine transforms as device types.
//!
//! Each is a plain struct here, whichever SIMD registers the host keeps it in. The traits' type parameters are the
//! number type `T`, and the other types of its family that a method names: `V2` for `Vec2` or `DVec2`, and so on.

mod access;
mod casts;
pub mod constructors;
mod float;
mod integer;
mod mask;
mod matrix;
mod operators;
mod parts;
mod quaternion;
mod totals;
mod transform;
mod types;
mod vector;

pub mod anonymous {
    pub use super::casts::anonymous::*;
    pub use super::float::{FloatVectorTwins as _, LengthTwins as _, PlaneTwins as _, SpaceTwins as _};
    pub use super::integer::{IntegerVectorTwins as _, SignedVectorTwins as _};
    pub use super::mask::MaskTwins as _;
    pub use super::matrix::{
        ColumnTwins as _, FourColumnTwins as _, Matrix2Twins as _, Matrix3Twins as _, Matrix4Twins as _,
        SquareTwins as _, ThreeColumnTwins as _,
    };
    pub use super::quaternion::{AlignedProductTwins as _, QuaternionTwins as _};
    pub use super::transform::{
        AffineTwins as _, AlignedTransformTwins as _, Rotation2Twins as _, Rotation3Twins as _, Transform2Twins as _,
        Transform3Twins as _,
    };
    pub use super::vector::{
        DotTwins as _, ListTwins as _, New2Twins as _, New3Twins as _, New4Twins as _, PerpendicularTwins as _,
        Vector2Twins as _, Vector3Twins as _, Vector4Twins as _, VectorTwins as _,
    };
}
