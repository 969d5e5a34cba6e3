//! Intrinsics that the other twins are written with, and that std has no method for.

use warpsmith_macros::library;

use crate::front::description::Intrinsic;
use crate::ir::{Binary, Unary};

macro_rules! primitives {
    ($($(#[$doc:meta])* fn $name:ident<$($generic:ident),*> $params:tt -> $result:ty = $intrinsic:expr;)*) => {$(
        $(#[$doc])*
        #[library(twins)]
        pub fn $name<$($generic),*> $params -> $result {
            intrinsic!($intrinsic)
        }
    )*};
}

primitives! {
    fn add_overflows<T>(a: T, b: T) -> bool = Intrinsic::Binary(Binary::AddOverflows);
    fn sub_overflows<T>(a: T, b: T) -> bool = Intrinsic::Binary(Binary::SubOverflows);
    fn mul_overflows<T>(a: T, b: T) -> bool = Intrinsic::Binary(Binary::MulOverflows);
    /// `a + b`, which wraps on integers.
    fn plus<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Add);
    /// `-a`, which wraps on integers.
    fn negated<T>(a: T) -> T = Intrinsic::Unary(Unary::Neg);
    fn smaller<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Min);
    fn larger<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Max);
    /// `if condition { a } else { b }`, with both evaluated.
    fn select<T>(condition: bool, a: T, b: T) -> T = Intrinsic::Select;
    /// A `T` from a `T` or a `&T`.
    fn plain<T, X>(value: X) -> T = Intrinsic::Identity;
    fn zeroed<T>() -> T = Intrinsic::Zeroed;
}
