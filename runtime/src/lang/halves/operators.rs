//! The operators, comparisons and `From` impls of `f16` and `bf16`.

use half::{bf16, f16};
use warpsmith_macros::library;

use crate::lang::mirror::compare::{DevicePartialEq, DevicePartialOrd};
use crate::lang::mirror::convert::DeviceFrom;
use crate::lang::mirror::operators::traits::*;

macro_rules! arithmetic {
    ($ty:ident: $($binary:ident $method:ident $assign:ident $update:ident $op:tt;)*) => {$(
        arithmetic!(@binary $ty $binary $method $op: $ty, $ty; $ty, &$ty; &$ty, $ty; &$ty, &$ty;);
        arithmetic!(@assign $ty $assign $update $op: $ty, &$ty);
    )*};
    (@binary $ty:ident $name:ident $method:ident $op:tt: $($left:ty, $right:ty;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl $name<$right> for $left {
            fn $method(self, other: $right) -> Self::Output { $ty::from_f32(self.to_f32() $op other.to_f32()) }
        }
    )*};
    (@assign $ty:ident $name:ident $method:ident $op:tt: $($right:ty),*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl $name<$right> for $ty {
            fn $method(&mut self, other: $right) { *self = *self $op other; }
        }
    )*};
}

macro_rules! conversions {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$from> for $to {
            fn from($value: $from) -> Self { $result }
        }
    )*};
}

macro_rules! operators {
    ($($ty:ident)*) => {$(
        arithmetic! {
            $ty:
            DeviceAdd add DeviceAddAssign add_assign +;
            DeviceSub sub DeviceSubAssign sub_assign -;
            DeviceMul mul DeviceMulAssign mul_assign *;
            DeviceDiv div DeviceDivAssign div_assign /;
            DeviceRem rem DeviceRemAssign rem_assign %;
        }

        conversions! {

            $ty => f32, |value| value.to_f32();
            $ty => f64, |value| value.to_f64();
            u8 => $ty, |value| Self::from_f32(value as f32);
            i8 => $ty, |value| Self::from_f32(value as f32);
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $ty {
            fn neg(self) -> Self::Output { Self::from_bits(self.to_bits() ^ 0x8000) }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for &$ty {
            fn neg(self) -> Self::Output { -*self }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for $ty {
            fn eq(&self, other: &Self) -> bool { self.to_f32() == other.to_f32() }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialOrd for $ty {
            fn lt(&self, other: &Self) -> bool { self.to_f32() < other.to_f32() }
            fn le(&self, other: &Self) -> bool { self.to_f32() <= other.to_f32() }
            fn gt(&self, other: &Self) -> bool { self.to_f32() > other.to_f32() }
            fn ge(&self, other: &Self) -> bool { self.to_f32() >= other.to_f32() }
        }
    )*};
}

operators!(f16 bf16);
