//! An iterator's `sum` and `product` of glam's types.

use glam::*;

use crate::lang::crates::generic::names::*;
use crate::lang::crates::generic::{Operand, Totals, lend};

macro_rules! totals {
    ($one:ident, $totals:tt: $($ty:ty)*) => {$(
        impl Totals for $ty {
            const EMPTY_PRODUCT: Self = Self::$one;
        }

        totals!(@each $totals $ty);
    )*};
    (@each [$($total:ident)*] $ty:ty) => { $(lend!([] $ty, $total);)* };
}

totals!(ONE, [sum product]: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
totals!(IDENTITY, [sum product]: Quat DQuat Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);
totals!(IDENTITY, [product]: Affine2 Affine3 Affine3A DAffine2 DAffine3);
