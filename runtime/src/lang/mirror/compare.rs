//! Equality and order.

use std::cmp::Ordering;

use warpsmith_macros::library;

use super::primitives::{larger, select, smaller};
use crate::front::description::Intrinsic;
use crate::front::identity::Rival;
use crate::front::syntax::Operator;
use crate::{DeviceType, Float, Number};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot test `{Self}` for equality",
    label = "its `PartialEq` impl is host code",
    note = "write the impl by hand, with `#[device]` on it; only an enum without fields can derive it"
)]
pub trait DevicePartialEq<Rhs: DeviceType + ?Sized = Self>: DeviceType {
    fn eq(&self, other: &Rhs) -> bool;

    fn ne(&self, other: &Rhs) -> bool {
        !Self::eq(self, other)
    }
}

/// An impl has `partial_cmp`, or else `lt`, `le`, `gt` and `ge`.
#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot compare `{Self}`",
    label = "its `PartialOrd` impl is host code",
    note = "write the impl by hand, with `#[device]` on it; only an enum without fields can derive it"
)]
pub trait DevicePartialOrd<Rhs: DeviceType + ?Sized = Self>: DevicePartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering> {
        if Self::lt(self, other) {
            Some(Ordering::Less)
        } else if Self::gt(self, other) {
            Some(Ordering::Greater)
        } else if Self::le(self, other) {
            Some(Ordering::Equal)
        } else {
            None
        }
    }

    fn lt(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Ordering::Less))
    }

    fn le(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
    }

    fn gt(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Ordering::Greater))
    }

    fn ge(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
    }
}

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot order `{Self}`",
    label = "its `Ord` impl is host code",
    note = "write the impl by hand, with `#[device]` on it"
)]
pub trait DeviceOrd: DevicePartialOrd + Ord + Sized {
    fn cmp(&self, other: &Self) -> Ordering {
        Self::partial_cmp(self, other).unwrap_or(Ordering::Equal)
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "`clamp` needs min <= max");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

#[library(twins)]
pub fn clamped<T: Number>(value: T, min: T, max: T) -> T {
    assert!(min <= max, "`clamp` needs min <= max, but min is {min:?} and max is {max:?}");
    // `min` and `max` would turn a NaN into a bound.
    if T::IS_FLOAT {
        select(value < min, min, select(value > max, max, value))
    } else {
        smaller(larger(value, min), max)
    }
}

macro_rules! number_order {
    ($($header:tt)*) => {
        #[library(twins)]
        $($header)* {
            fn min(self, other: Self) -> Self {
                smaller(self, other)
            }

            fn max(self, other: Self) -> Self {
                larger(self, other)
            }

            fn clamp(self, min: Self, max: Self) -> Self {
                clamped(self, min, max)
            }
        }
    };
}

/// The twins that a `Number` bound brings. Like their originals, they are not in scope for a concrete type.
#[library(twins)]
pub trait NumberOrder: Sized {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
}

/// The same twins, in scope, for floats.
#[library(twins)]
pub trait FloatOrder: Sized {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
}

macro_rules! comparisons {
    ($($ty:ty: $($order:ident)*;)*) => {$(
        #[library(twins)]
        impl DevicePartialEq for $ty {
            fn eq(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Eq)) }
            fn ne(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Ne)) }
        }

        #[library(twins)]
        impl DevicePartialOrd for $ty {
            fn lt(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Lt)) }
            fn le(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Le)) }
            fn gt(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Gt)) }
            fn ge(&self, other: &Self) -> bool { intrinsic!(Intrinsic::Operator(Operator::Ge)) }
        }

        $(number_order!(impl $order for $ty);)*
    )*};
}

comparisons! {
    u8: NumberOrder DeviceOrd; u16: NumberOrder DeviceOrd; u32: NumberOrder DeviceOrd; u64: NumberOrder DeviceOrd;
    i8: NumberOrder DeviceOrd; i16: NumberOrder DeviceOrd; i32: NumberOrder DeviceOrd; i64: NumberOrder DeviceOrd;
    usize: NumberOrder DeviceOrd; isize: NumberOrder DeviceOrd;
    u128: NumberOrder DeviceOrd; i128: NumberOrder DeviceOrd;
    f32: NumberOrder; f64: NumberOrder;
    bool: ;
}

number_order!(impl<T: Float> FloatOrder for T);

impl DeviceOrd for bool {}

macro_rules! references {
    ($(($($left:tt)*) ($($right:tt)*);)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<A: DevicePartialEq<B> + ?Sized, B: DeviceType + ?Sized> DevicePartialEq<$($right)* B> for $($left)* A {
            fn eq(&self, other: &$($right)* B) -> bool {
                A::eq(&**self, &**other)
            }

            fn ne(&self, other: &$($right)* B) -> bool {
                A::ne(&**self, &**other)
            }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<A: DevicePartialOrd<B> + ?Sized, B: DeviceType + ?Sized> DevicePartialOrd<$($right)* B> for $($left)* A {
            fn partial_cmp(&self, other: &$($right)* B) -> Option<Ordering> { A::partial_cmp(&**self, &**other) }
            fn lt(&self, other: &$($right)* B) -> bool { A::lt(&**self, &**other) }
            fn le(&self, other: &$($right)* B) -> bool { A::le(&**self, &**other) }
            fn gt(&self, other: &$($right)* B) -> bool { A::gt(&**self, &**other) }
            fn ge(&self, other: &$($right)* B) -> bool { A::ge(&**self, &**other) }
        }
    )*};
}

references! { (&) (&); (&mut) (&mut); (&) (&mut); (&mut) (&); }

macro_rules! ordered_references {
    ($($ty:ty),*) => {$(
        #[library(twins)]
        impl<T: DeviceOrd> DeviceOrd for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                T::cmp(&**self, &**other)
            }

            // A method that takes `&self` comes at the same step of lookup as one that takes a reference by value.
            fn __rival(method: &str) -> Rival {
                <T as DeviceOrd>::__rival(method)
            }
        }
    )*};
}

ordered_references!(&T, &mut T);

macro_rules! sequences {
    ($([$($lens:tt)*] $left:ty, $right:ty;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DevicePartialEq, $($lens)*> DevicePartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                self.len() == other.len() && self.iter().zip(other.iter()).all(|(a, b)| T::eq(a, b))
            }
        }
    )*};
}

sequences! {
    [] [T], [T];
    [const N: usize] [T; N], [T; N];
    [const N: usize] [T; N], [T];
    [const N: usize] [T], [T; N];
    [const N: usize] &[T], [T; N];
    [const N: usize] [T; N], &[T];
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialEq> DevicePartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(a), Some(b)) => T::eq(a, b),
            _ => self.is_none() & other.is_none(),
        }
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialOrd> DevicePartialOrd for Option<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Some(a), Some(b)) => T::partial_cmp(a, b),
            _ => bool::partial_cmp(&self.is_some(), &other.is_some()),
        }
    }
}

#[library(twins)]
impl<T: DeviceOrd> DeviceOrd for Option<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(a), Some(b)) => T::cmp(a, b),
            _ => bool::cmp(&self.is_some(), &other.is_some()),
        }
    }
}

#[library(twins)]
impl DevicePartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        *self as i8 == *other as i8
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($part: DevicePartialEq),*> DevicePartialEq for ($($part,)*) {
            fn eq(&self, other: &Self) -> bool {
                true $(&& $part::eq(&self.$index, &other.$index))*
            }
        }

        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($part: DevicePartialOrd),*> DevicePartialOrd for ($($part,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(
                    let order = $part::partial_cmp(&self.$index, &other.$index);
                    if !matches!(order, Some(Ordering::Equal)) {
                        return order;
                    }
                )*
                Some(Ordering::Equal)
            }
        }

        #[library(twins)]
        impl<$($part: DeviceOrd),*> DeviceOrd for ($($part,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                Ordering::Equal $(.then_with(|| $part::cmp(&self.$index, &other.$index)))*
            }
        }
    )*};
}

tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
