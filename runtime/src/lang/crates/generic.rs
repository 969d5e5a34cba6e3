//! Twins that serve every type made of lanes, and the macros that lend them to the impls of operators.

use std::ops::*;

use warpsmith_compiler::ir::Unary;
use warpsmith_macros::library;

use crate::front::description::Intrinsic::{self, Every, Lanewise, Regroup};
use crate::front::syntax::Operator;
use crate::lang::mirror::iter::DeviceIterator;
use crate::lang::mirror::operators::Primitive;
use crate::lang::mirror::primitives::zeroed;
use crate::{DeviceType, Float};

/// The scalars of `value` in order, as a `T`. Those left over are dropped, and those missing are zeros.
#[library(twins)]
pub fn regroup<T, X>(value: X) -> T {
    intrinsic!(Regroup)
}

#[library(twins)]
pub fn real<T: Float>(value: f64) -> T {
    intrinsic!(Intrinsic::Cast)
}

/// A number, one of the crates' types, or a reference to either. Operators with any other type are left to users.
pub trait Operand: DeviceType + Sized {
    const IS_SCALAR: bool = false;
}

impl<T: Primitive> Operand for T {
    const IS_SCALAR: bool = true;
}

/// The operators that work on each lane by itself, and give an `O`.
#[rustfmt::skip]
#[library(twins)]
pub trait ByLane<R: DeviceType, O: DeviceType>: DeviceType + Sized {
    fn add(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Add))) }
    fn sub(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Sub))) }
    fn mul(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Mul))) }
    fn div(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Div))) }
    fn rem(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Rem))) }
    fn bitand(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::And))) }
    fn bitor(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Or))) }
    fn bitxor(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Xor))) }
    fn shl(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Shl))) }
    fn shr(self, other: R) -> O { intrinsic!(Lanewise(&Intrinsic::Operator(Operator::Shr))) }
}

impl<L: DeviceType, R: DeviceType, O: DeviceType> ByLane<R, O> for L {}

/// The other methods of std's traits, which are the same for all these types.
#[rustfmt::skip]
#[library(twins)]
pub trait Common: DeviceType + Copy {
    fn neg<O>(self) -> O { intrinsic!(Lanewise(&Intrinsic::Negate)) }
    fn not<O>(self) -> O { intrinsic!(Lanewise(&Intrinsic::Unary(Unary::Not))) }
    fn eq(&self, other: &Self) -> bool { intrinsic!(Every(&Intrinsic::Operator(Operator::Eq))) }
    fn from<X>(value: X) -> Self { intrinsic!(Regroup) }

    fn add_assign<R>(&mut self, other: R) where Self: Add<R, Output = Self> { *self = *self + other; }
    fn sub_assign<R>(&mut self, other: R) where Self: Sub<R, Output = Self> { *self = *self - other; }
    fn mul_assign<R>(&mut self, other: R) where Self: Mul<R, Output = Self> { *self = *self * other; }
    fn div_assign<R>(&mut self, other: R) where Self: Div<R, Output = Self> { *self = *self / other; }
    fn rem_assign<R>(&mut self, other: R) where Self: Rem<R, Output = Self> { *self = *self % other; }
    fn bitand_assign<R>(&mut self, other: R) where Self: BitAnd<R, Output = Self> { *self = *self & other; }
    fn bitor_assign<R>(&mut self, other: R) where Self: BitOr<R, Output = Self> { *self = *self | other; }
    fn bitxor_assign<R>(&mut self, other: R) where Self: BitXor<R, Output = Self> { *self = *self ^ other; }
    fn shl_assign<R>(&mut self, other: R) where Self: Shl<R, Output = Self> { *self = *self << other; }
    fn shr_assign<R>(&mut self, other: R) where Self: Shr<R, Output = Self> { *self = *self >> other; }
}

impl<T: DeviceType + Copy> Common for T {}

#[library(twins)]
pub trait Totals: DeviceType + Copy {
    const EMPTY_PRODUCT: Self;

    fn sum<A, I: DeviceIterator<Item = A>>(items: I) -> Self
    where
        Self: Add<Output = Self>,
    {
        items.fold(zeroed::<Self>(), |total, item| total + regroup::<Self, A>(item))
    }

    fn product<A, I: DeviceIterator<Item = A>>(items: I) -> Self
    where
        Self: Mul<Output = Self>,
    {
        items.fold(Self::EMPTY_PRODUCT, |total, item| total * regroup::<Self, A>(item))
    }
}

/// What the expansions of `lend!` name.
pub(super) mod names {
    pub use std::iter::{Product, Sum};
    pub use std::ops::*;

    pub use crate::DeviceType;
    pub use crate::front::description::{Describe, Twin};
    pub use crate::front::lookup::Ours;
    pub use crate::lang::mirror::compare::DevicePartialEq;
    pub use crate::lang::mirror::convert::DeviceFrom;
    pub use crate::lang::mirror::iter::DeviceIterator;
    pub use crate::lang::mirror::operators::Primitive;
    pub use crate::lang::mirror::operators::traits::*;
    pub use crate::lang::mirror::totals::{DeviceProduct, DeviceSum};
}

/// Implements the mirror of a std trait by calling a generic twin, which costs far less to build than a twin of its
/// own. Each impl applies only where the crate has the std trait's. The first argument is the impl's generic
/// parameters.
///
/// `lend!([R: Operand] Vec3, + R, ByLane<R, _>)` is for `Vec3 + R`, and `lend!([R: Operand] Vec3, + = R)` for `+=`.
macro_rules! lend {
    ([$($generics:tt)*] $ty:ty, ==) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DevicePartialEq for $ty {
            fn eq_on_device(&self, other: &Self) -> Twin<bool, impl Describe, &Self, Ours> {
                Common::eq_on_device(self, other)
            }
        }
    };
    // `for<'any>` defers the bound, since some of glam's features remove a conversion.
    ([$($generics:tt)*] $ty:ty, from $source:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceFrom<$source> for $ty where for<'any> Self: From<$source> {
            fn from_on_device(value: $source) -> Twin<Self, impl Describe, (), Ours> {
                <Self as Common>::from_on_device(value)
            }
        }
    };
    ([$($generics:tt)*] $ty:ty, sum) => { lend!(@total [$($generics)*] $ty, DeviceSum Sum DeviceAdd sum_on_device); };
    ([$($generics:tt)*] $ty:ty, product) => {
        lend!(@total [$($generics)*] $ty, DeviceProduct Product DeviceMul product_on_device);
    };
    ([$($generics:tt)*] $ty:ty, neg) => { lend!(@unary [$($generics)*] $ty, DeviceNeg Neg neg_on_device); };
    ([$($generics:tt)*] $ty:ty, not) => { lend!(@unary [$($generics)*] $ty, DeviceNot Not not_on_device); };
    ([$($generics:tt)*] $ty:ty, $op:tt = $right:ty) => { lend!(@name $op assign [$($generics)*] $ty, $right); };
    ([$($generics:tt)*] $ty:ty, $op:tt $right:ty, $lender:path) => {
        lend!(@name $op binary [$($generics)*] $ty, $right, $lender);
    };

    (@name + $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceAdd Add add_on_device DeviceAddAssign AddAssign add_assign_on_device] $($rest)*);
    };
    (@name - $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceSub Sub sub_on_device DeviceSubAssign SubAssign sub_assign_on_device] $($rest)*);
    };
    (@name * $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceMul Mul mul_on_device DeviceMulAssign MulAssign mul_assign_on_device] $($rest)*);
    };
    (@name / $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceDiv Div div_on_device DeviceDivAssign DivAssign div_assign_on_device] $($rest)*);
    };
    (@name % $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceRem Rem rem_on_device DeviceRemAssign RemAssign rem_assign_on_device] $($rest)*);
    };
    (@name & $form:ident $($rest:tt)*) => {
        lend! {
            @$form [DeviceBitAnd BitAnd bitand_on_device DeviceBitAndAssign BitAndAssign bitand_assign_on_device]
            $($rest)*
        }
    };
    (@name | $form:ident $($rest:tt)*) => {
        lend! {
            @$form [DeviceBitOr BitOr bitor_on_device DeviceBitOrAssign BitOrAssign bitor_assign_on_device] $($rest)*
        }
    };
    (@name ^ $form:ident $($rest:tt)*) => {
        lend! {
            @$form [DeviceBitXor BitXor bitxor_on_device DeviceBitXorAssign BitXorAssign bitxor_assign_on_device]
            $($rest)*
        }
    };
    (@name << $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceShl Shl shl_on_device DeviceShlAssign ShlAssign shl_assign_on_device] $($rest)*);
    };
    (@name >> $form:ident $($rest:tt)*) => {
        lend!(@$form [DeviceShr Shr shr_on_device DeviceShrAssign ShrAssign shr_assign_on_device] $($rest)*);
    };

    (@total [$($generics:tt)*] $ty:ty, $mirror:ident $std:ident $operator:ident $twin:ident) => {
        #[diagnostic::do_not_recommend]
        impl<A: Operand, $($generics)*> $mirror<A> for $ty where Self: $std<A> + $operator<Output = Self> {
            fn $twin<I: DeviceIterator<Item = A> + DeviceType>(items: I) -> Twin<Self, impl Describe, (), Ours> {
                <Self as Totals>::$twin(items)
            }
        }
    };
    (@unary [$($generics:tt)*] $ty:ty, $mirror:ident $std:ident $twin:ident) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $mirror for $ty where Self: $std<Output: DeviceType> {
            fn $twin(self) -> Twin<Self::Output, impl Describe, Self, Ours> {
                Common::$twin(self)
            }
        }
    };
    (
        @binary [$mirror:ident $std:ident $twin:ident $($assign:ident)*] [$($generics:tt)*] $ty:ty, $right:ty,
        $lender:path
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $mirror<$right> for $ty where Self: $std<$right, Output: DeviceType> {
            fn $twin(self, other: $right) -> Twin<Self::Output, impl Describe, Self, Ours> {
                <Self as $lender>::$twin(self, other)
            }
        }
    };
    (
        @assign [$binary_mirror:ident $binary:ident $binary_twin:ident $mirror:ident $std:ident $twin:ident]
        [$($generics:tt)*] $ty:ty, $right:ty
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $mirror<$right> for $ty where Self: $std<$right> + $binary_mirror<$right, Output = Self> {
            fn $twin(&mut self, other: $right) -> Twin<(), impl Describe, &mut Self, Ours> {
                Common::$twin(self, other)
            }
        }
    };
}

pub(super) use lend;
