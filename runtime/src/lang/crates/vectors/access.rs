//! `v[index]`, for vectors.

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};
use warpsmith_macros::library;

use super::parts::{Compound, part, part_mut};
use crate::front::description::{Describe, Twin};
use crate::front::lookup::Ours;
use crate::lang::mirror::access::{DeviceIndex, DeviceIndexMut};

#[rustfmt::skip]
#[library(twins)]
trait Indexing: Compound {
    fn index(&self, index: usize) -> &Self::Part { part(self, index) }
    fn index_mut(&mut self, index: usize) -> &mut Self::Part { part_mut(self, index) }
}

macro_rules! indexed {
    ($($ty:ty)*) => {$(
        impl Indexing for $ty {}

        #[diagnostic::do_not_recommend]
        impl DeviceIndex<usize> for $ty {
            fn index_on_device(&self, index: usize) -> Twin<&Self::Output, impl Describe, &Self, Ours> {
                Indexing::index_on_device(self, index)
            }
        }

        #[diagnostic::do_not_recommend]
        impl DeviceIndexMut<usize> for $ty {
            fn index_mut_on_device(&mut self, index: usize) -> Twin<&mut Self::Output, impl Describe, &mut Self, Ours> {
                Indexing::index_mut_on_device(self, index)
            }
        }
    )*};
}

indexed!(Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
