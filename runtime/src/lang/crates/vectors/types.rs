//! Describes glam's types, and lists their parts.

use glam::*;

use super::parts::Compound;
use crate::front::lookup::HasInherent;
use crate::front::ty::{Kind, Ty};
use crate::front::variant::Matched;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::crates::generic::Operand;
use crate::{Argument, DeviceType, Element};

/// How many bytes into `whole` its `field` is. `offset_of!` cannot see the fields that a SIMD type has through `Deref`.
fn offset<T, F>(whole: &T, field: &F) -> usize {
    std::ptr::from_ref(field).addr() - std::ptr::from_ref(whole).addr()
}

macro_rules! common {
    ($ty:ident, $part:ty, $count:expr) => {
        // SAFETY: it holds only numbers or `bool`s.
        unsafe impl Argument for $ty {}
        impl Matched for $ty {}
        impl HasInherent for $ty {}
        impl Operand for $ty {}
        impl Operand for &$ty {}

        impl Compound for $ty {
            type Part = $part;
            const PARTS: usize = $count;
        }
    };
}

macro_rules! structs {
    ($($ty:ident { $($field:ident: $field_ty:ty),* } is $count:literal of $part:ty;)*) => {$(
        impl DeviceType for $ty {
            const WORDS: usize = $count * <$part>::WORDS;

            fn describe(types: &mut Types) -> Ty {
                let value = Self::default();
                let offsets = [$(offset(&value, &value.$field)),*];
                let fields = [$((stringify!($field), <$field_ty>::describe as _)),*];
                types.structure::<Self>(stringify!($ty), &fields, &offsets, None)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                $(self.$field.encode(out);)*
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::default())
            }
        }

        // SAFETY: it holds only numbers and padding, which may have any bits.
        unsafe impl Element for $ty {}

        impl Printable for $ty {
            type Owned = Self;

            fn decode(words: &mut Decoder<'_>) -> Self {
                let mut value = Self::default();
                $(value.$field = <$field_ty>::decode(words);)*
                value
            }
        }

        common!($ty, $part, $count);
    )*};
}

macro_rules! uniform {
    ($($count:literal $fields:tt: $($ty:ident $part:ty),*;)*) => { $($(uniform!(@one $count $fields $ty $part);)*)* };
    (@one $count:literal [$($field:ident)*] $ty:ident $part:ty) => {
        structs!($ty { $($field: $part),* } is $count of $part;);
    };
}

uniform! {
    2 [x y]: Vec2 f32, DVec2 f64, IVec2 i32, UVec2 u32;
    3 [x y z]: Vec3 f32, Vec3A f32, DVec3 f64, IVec3 i32, UVec3 u32;
    4 [x y z w]: Vec4 f32, DVec4 f64, IVec4 i32, UVec4 u32, Quat f32, DQuat f64;
    2 [x_axis y_axis]: Mat2 Vec2, DMat2 DVec2;
    3 [x_axis y_axis z_axis]: Mat3 Vec3, Mat3A Vec3A, DMat3 DVec3;
    4 [x_axis y_axis z_axis w_axis]: Mat4 Vec4, DMat4 DVec4;
}

structs! {
    Affine2 { matrix2: Mat2, translation: Vec2 } is 3 of Vec2;
    DAffine2 { matrix2: DMat2, translation: DVec2 } is 3 of DVec2;
    Affine3 { matrix3: Mat3, translation: Vec3 } is 4 of Vec3;
    Affine3A { matrix3: Mat3A, translation: Vec3A } is 4 of Vec3A;
    DAffine3 { matrix3: DMat3, translation: DVec3 } is 4 of DVec3;
}

/// A mask is a struct of `bool`s in our own layout, since the host may give each lane 32 bits.
macro_rules! masks {
    ($($ty:ident: $count:literal;)*) => {$(
        impl DeviceType for $ty {
            const WORDS: usize = $count;

            fn describe(_: &mut Types) -> Ty {
                let fields = ["x", "y", "z", "w"][..$count].iter().map(|&name| (name.to_owned(), Ty::BOOL));
                Ty::structure(stringify!($ty), Kind::Plain, fields.collect())
            }

            #[inline]
            fn encode(&self, out: &mut Encoder<'_>) {
                <[bool; $count]>::from(*self).encode(out);
            }

            fn specimen(_: usize) -> Option<Box<Self>> {
                Some(Box::default())
            }
        }

        impl Printable for $ty {
            type Owned = Self;

            fn decode(words: &mut Decoder<'_>) -> Self {
                Self::from_array(<[bool; $count]>::decode(words))
            }
        }

        common!($ty, bool, $count);
    )*};
}

masks! { BVec2: 2; BVec3: 3; BVec3A: 3; BVec4: 4; BVec4A: 4; }
