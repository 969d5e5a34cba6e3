//! The arithmetic and bit operators. `#[device] impl Add for V` also implements `DeviceAdd` for `V`.

use warpsmith_compiler::ir::Unary;
use warpsmith_macros::library;

use crate::DeviceType;
use crate::front::description::{Callee, Fact, Intrinsic};
use crate::front::identity::Choice;
use crate::front::probe::{Operands, Slot, callee_of, never};
use crate::front::syntax::Operator;

/// A number, a `bool`, a `char`, a `Wrapping` or its like, or a reference to one: a type whose operators are built in.
pub trait Primitive: DeviceType {}

/// A number or `bool` by name. Unlike `Primitive`, no bound on a generic type implies it.
pub trait Concrete {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Primitive for $ty {}
        impl Concrete for $ty {}
    )*};
}
primitives!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);
impl<T: Primitive> Primitive for &T {}

/// With `SeesGeneric`, answers `(&slot).sees_primitives()`. Method lookup tries this one first.
pub trait SeesPrimitives {
    fn sees_primitives(&self) -> Fact {
        Fact::Flag(true)
    }
}

pub trait SeesGeneric {
    fn sees_primitives(&self) -> Fact {
        Fact::Flag(false)
    }
}

impl<L: Concrete, R: Concrete> SeesPrimitives for Slot<Operands<L, R>> {}
impl<T> SeesGeneric for &Slot<T> {}

/// With `LeavesOpen`, answers `(&slot).settle_amount()` for a shift by a literal. rustc makes such a literal an `i32`
/// only at the end of the function, and until then looks at it again after each expression.
pub trait SettlesAmount {
    fn settle_amount(&self) {}
}

pub trait LeavesOpen {
    fn settle_amount(&self) {}
}

impl<L: Concrete> SettlesAmount for Slot<Operands<L, i32>> {}
impl<T> LeavesOpen for &Slot<T> {}

/// An operator always calls its own trait, and `#[device]` confirms that an impl is of that trait.
fn trusted(callee: Callee) -> Fact {
    Fact::Callee(callee, Choice::Trusted)
}

macro_rules! operators {
    (
        binary { $($mirror:ident $std:ident $method:ident $twin:ident $operator:ident;)* }
        assign { $($a_mirror:ident $a_std:ident $a_method:ident $a_twin:ident $a_operator:ident;)* }
        unary { $($u_mirror:ident $u_std:ident $u_method:ident $u_twin:ident $u_intrinsic:expr;)* }
        compare { $($c_mirror:ident $c_method:ident $c_twin:ident;)* }
    ) => {
        pub mod traits {
            use super::*;

            $(
                #[library(twins)]
                #[diagnostic::on_unimplemented(
                    message = "device code cannot use this operator on `{Self}` and `{Rhs}`",
                    label = "its impl is host code",
                    note = "add `#[device]` to the operator's impl"
                )]
                pub trait $mirror<Rhs = Self>: std::ops::$std<Rhs, Output: DeviceType> + Sized {
                    fn $method(self, other: Rhs) -> Self::Output;
                }

                #[library(twins)]
                #[diagnostic::do_not_recommend]
                impl<L: Primitive + std::ops::$std<R, Output: DeviceType>, R: Primitive> $mirror<R> for L {
                    fn $method(self, other: R) -> Self::Output {
                        intrinsic!(Intrinsic::Operator(Operator::$operator))
                    }
                }
            )*

            $(
                #[library(twins)]
                #[diagnostic::on_unimplemented(
                    message = "device code cannot use this operator on `{Self}` and `{Rhs}`",
                    label = "its impl is host code",
                    note = "add `#[device]` to the operator's impl"
                )]
                pub trait $a_mirror<Rhs = Self>: std::ops::$a_std<Rhs> {
                    fn $a_method(&mut self, other: Rhs);
                }

                #[library(twins)]
                #[diagnostic::do_not_recommend]
                impl<L: Primitive + std::ops::$a_std<R>, R: Primitive> $a_mirror<R> for L {
                    fn $a_method(&mut self, other: R) {
                        intrinsic!(Intrinsic::Update(Operator::$a_operator))
                    }
                }
            )*

            $(
                #[library(twins)]
                #[diagnostic::on_unimplemented(
                    message = "device code cannot use this operator on `{Self}`",
                    label = "its impl is host code",
                    note = "add `#[device]` to the operator's impl"
                )]
                pub trait $u_mirror: std::ops::$u_std<Output: DeviceType> + Sized {
                    fn $u_method(self) -> Self::Output;
                }

                #[library(twins)]
                #[diagnostic::do_not_recommend]
                impl<T: Primitive + std::ops::$u_std<Output: DeviceType>> $u_mirror for T {
                    fn $u_method(self) -> Self::Output {
                        intrinsic!($u_intrinsic)
                    }
                }
            )*
        }

        pub mod anonymous {
            pub use super::traits::{$($mirror as _,)* $($a_mirror as _,)* $($u_mirror as _,)*};
            pub use super::{LeavesOpen as _, SeesGeneric as _, SeesPrimitives as _, SettlesAmount as _};
        }

        /// For each operator, the function that turns a slot with its operands' types into its callee.
        pub mod readers {
            use super::super::compare::{DevicePartialEq, DevicePartialOrd};
            use super::traits::*;
            use super::*;

            $(pub fn $method<L: $mirror<R>, R>(_: Slot<Operands<L, R>>) -> Fact {
                trusted(callee_of(|| L::$twin(never(), never())))
            })*

            $(pub fn $a_method<L: $a_mirror<R>, R>(_: Slot<Operands<L, R>>) -> Fact {
                trusted(callee_of(|| L::$a_twin(never(), never())))
            })*

            $(pub fn $u_method<T: $u_mirror>(_: Slot<T>) -> Fact {
                trusted(callee_of(|| T::$u_twin(never())))
            })*

            $(pub fn $c_method<L: $c_mirror<R> + ?Sized, R: DeviceType + ?Sized>(_: Slot<Operands<L, R>>) -> Fact {
                trusted(callee_of(|| L::$c_twin(never(), never())))
            })*
        }
    };
}

operators! {
    binary {
        DeviceAdd Add add add_on_device Add;
        DeviceSub Sub sub sub_on_device Sub;
        DeviceMul Mul mul mul_on_device Mul;
        DeviceDiv Div div div_on_device Div;
        DeviceRem Rem rem rem_on_device Rem;
        DeviceBitAnd BitAnd bitand bitand_on_device And;
        DeviceBitOr BitOr bitor bitor_on_device Or;
        DeviceBitXor BitXor bitxor bitxor_on_device Xor;
        DeviceShl Shl shl shl_on_device Shl;
        DeviceShr Shr shr shr_on_device Shr;
    }
    assign {
        DeviceAddAssign AddAssign add_assign add_assign_on_device Add;
        DeviceSubAssign SubAssign sub_assign sub_assign_on_device Sub;
        DeviceMulAssign MulAssign mul_assign mul_assign_on_device Mul;
        DeviceDivAssign DivAssign div_assign div_assign_on_device Div;
        DeviceRemAssign RemAssign rem_assign rem_assign_on_device Rem;
        DeviceBitAndAssign BitAndAssign bitand_assign bitand_assign_on_device And;
        DeviceBitOrAssign BitOrAssign bitor_assign bitor_assign_on_device Or;
        DeviceBitXorAssign BitXorAssign bitxor_assign bitxor_assign_on_device Xor;
        DeviceShlAssign ShlAssign shl_assign shl_assign_on_device Shl;
        DeviceShrAssign ShrAssign shr_assign shr_assign_on_device Shr;
    }
    unary {
        DeviceNeg Neg neg neg_on_device Intrinsic::Negate;
        DeviceNot Not not not_on_device Intrinsic::Unary(Unary::Not);
    }
    compare {
        DevicePartialEq eq eq_on_device;
        DevicePartialEq ne ne_on_device;
        DevicePartialOrd lt lt_on_device;
        DevicePartialOrd le le_on_device;
        DevicePartialOrd gt gt_on_device;
        DevicePartialOrd ge ge_on_device;
    }
}
