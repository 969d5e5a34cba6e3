//! Intrinsics that the other twins are written with, and that std has no method for.

use warpsmith_compiler::ir::{Binary, Unary};
use warpsmith_macros::library;

use crate::front::description::Intrinsic;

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
    /// Faults if its argument is true, whatever the profile.
    fn fault_if_overflowed<>(overflowed: bool) -> () = Intrinsic::FaultIfOverflowed;
    /// `a / b` with no check, so `b` must be positive.
    fn quotient<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Div);
    /// `value as U`, or its `From`, for any types whose operators are built in.
    fn converted<U, T>(value: T) -> U = Intrinsic::Cast;
    /// `a + b`, which wraps on integers.
    fn plus<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Add);
    /// `-a`, which wraps on integers.
    fn negated<T>(a: T) -> T = Intrinsic::Unary(Unary::Neg);
    fn mul_high<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::MulHigh);
    fn smaller<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Min);
    fn larger<T>(a: T, b: T) -> T = Intrinsic::Binary(Binary::Max);
    /// `if condition { a } else { b }`, with both evaluated.
    fn select<T>(condition: bool, a: T, b: T) -> T = Intrinsic::Select;
    /// A `T` from a `T` or a `&T`.
    fn plain<T, X>(value: X) -> T = Intrinsic::Identity;
    /// The fields of a std type that keeps them private, as those of a struct `T` that has their names.
    fn fields<T, X>(value: X) -> T = Intrinsic::Fields;
    fn zeroed<T>() -> T = Intrinsic::Zeroed;
    /// The first field of a struct, as mutable as the caller needs. That of an adapter is its source or its state.
    fn inner<T, X>(outer: &X) -> &mut T = Intrinsic::Inner;
    fn is_scalar<T>(value: &T) -> bool = Intrinsic::IsScalar;
    fn jump<I>(items: &mut I, count: usize) -> () = Intrinsic::Jump;
}

/// A bound that keeps a type parameter from needing a description, as an `Fn` bound does.
pub trait AnyType {}

impl<T: ?Sized> AnyType for T {}

/// `value`, for rustc as another type. This is how an iterator that is made of others gets the type that std gives it.
#[library(twins)]
pub fn disguise<T: AnyType, X: AnyType>(value: X) -> T {
    intrinsic!(Intrinsic::Disguise)
}

/// The type that wraps `value` in a private field.
#[library(twins)]
pub fn wrap<T, X>(value: X) -> T {
    intrinsic!(Intrinsic::Construct(""))
}

#[library(twins)]
pub fn clones_by_copy<T>() -> bool {
    intrinsic!(Intrinsic::ClonesByCopy(T::describe))
}
