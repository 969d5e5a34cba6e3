//! std's scalar types that the IR has no type for, each with its description and its twins.

mod category;
mod character;
mod conversions;
mod nonzero;
pub mod wide;
mod wrapping;

pub mod anonymous {
    pub use super::character::{AsciiTwins as _, CharTwins as _};
    pub use super::nonzero::{NonZeroTwins as _, SignedNonZeroTwins as _, UnsignedNonZeroTwins as _};
    pub use super::wrapping::{
        SaturatingTwins as _, SignedSaturatingTwins as _, UnsignedSaturatingTwins as _, WrappingTwins as _,
    };
}

/// Gives a type the comparisons that lowering has built in.
macro_rules! ordered {
    ([$($generics:tt)*] $ty:ty) => {
        const _: () = {
            use $crate::front::description::Intrinsic;
            use $crate::front::syntax::Operator;
            use $crate::lang::mirror::compare::{DeviceOrd, DevicePartialEq, DevicePartialOrd};

            #[warpsmith_macros::library(twins)]
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DevicePartialEq for $ty {
                fn eq(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Eq)) }
                fn ne(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Ne)) }
            }

            #[warpsmith_macros::library(twins)]
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DevicePartialOrd for $ty {
                fn lt(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Lt)) }
                fn le(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Le)) }
                fn gt(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Gt)) }
                fn ge(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Ge)) }
            }

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DeviceOrd for $ty where Self: Ord {}
        };
    };
}
use ordered;
