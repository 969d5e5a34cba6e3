//! Equality and order.

use std::char::{CharTryFromError, TryFromCharError};
use std::cmp::{Ordering, Reverse};
use std::convert::Infallible;
use std::marker::PhantomData;
use std::mem::Discriminant;
use std::num::TryFromIntError;
use std::ops::{ControlFlow, Range};
use std::slice::GetDisjointMutError;

use warpsmith_macros::library;

use super::primitives::{inner, larger, select, smaller};
use crate::front::description::{Describe, Intrinsic, Twin};
use crate::front::identity::Rival;
use crate::front::lookup::Ours;
use crate::front::probe::{callee_of, fieldwise, never};
use crate::front::syntax::Operator;
use crate::{DeviceType, Float, Number};

#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot test `{Self}` for equality",
    label = "its `PartialEq` impl is host code",
    note = "add `#[device]` to the impl, or put `#[derive(PartialEq)]` beside the type's `DeviceType`"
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
    note = "add `#[device]` to the impl, or put `#[derive(PartialOrd)]` beside the type's `DeviceType`"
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
    note = "add `#[device]` to the impl, or put `#[derive(Ord)]` beside the type's `DeviceType`"
)]
pub trait DeviceOrd: DevicePartialOrd + Ord {
    fn cmp(&self, other: &Self) -> Ordering {
        Self::partial_cmp(self, other).unwrap_or(Ordering::Equal)
    }

    fn min(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { self } else { other }
    }

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Sized,
    {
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
        let raised = select(value < min, min, value);
        select(raised > max, max, raised)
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
        impl<T: DeviceOrd + ?Sized> DeviceOrd for $ty {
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
    [const N: usize] &mut [T], [T; N];
    [const N: usize] [T; N], &mut [T];
}

macro_rules! ordered_sequences {
    ($([$($len:tt)*] $ty:ty;)*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: DevicePartialOrd, $($len)*> DevicePartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let mut orders = self.iter().zip(other.iter()).map(|(a, b)| T::partial_cmp(a, b));
                orders.find(|order| !matches!(order, Some(Ordering::Equal))).unwrap_or(Some(self.len().cmp(&other.len())))
            }
        }

        #[library(twins)]
        impl<T: DeviceOrd, $($len)*> DeviceOrd for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                let mut orders = self.iter().zip(other.iter()).map(|(a, b)| T::cmp(a, b));
                orders.find(|order| order.is_ne()).unwrap_or(self.len().cmp(&other.len()))
            }
        }
    )*};
}

ordered_sequences! {
    [] [T];
    [const N: usize] [T; N];
}

/// What a derive asks of each field's type: `(&slot).twin_of_eq()` and so on. Method lookup tries the first trait of each
/// pair first.
pub mod fields {
    use super::{DeviceOrd, DevicePartialEq, DevicePartialOrd};
    use crate::front::description::Callee;
    use crate::front::probe::{Slot, callee_of, never};

    macro_rules! questions {
        ($($has:ident $lacks:ident $question:ident: $mirror:ident $twin:ident;)*) => {$(
            pub trait $has<T: $mirror> {
                fn $question(&self) -> Option<Callee> {
                    Some(callee_of(|| T::$twin(never(), never())))
                }
            }

            pub trait $lacks {
                fn $question(&self) -> Option<Callee> {
                    None
                }
            }

            impl<T: $mirror> $has<T> for Slot<T> {}
            impl<T> $lacks for &Slot<T> {}
        )*};
    }

    questions! {
        __HasEq __LacksEq twin_of_eq: DevicePartialEq eq_on_device;
        __HasPartialCmp __LacksPartialCmp twin_of_partial_cmp: DevicePartialOrd partial_cmp_on_device;
        __HasCmp __LacksCmp twin_of_cmp: DeviceOrd cmp_on_device;
    }
}

/// The comparisons that std derives. Each row has a type's generics, the types of its fields, and its traits.
macro_rules! derived {
    (@ PartialEq $($rest:tt)*) => { derived!(@impl DevicePartialEq "eq" eq_on_device bool, $($rest)*); };
    (@ PartialOrd $($rest:tt)*) => {
        derived!(@impl DevicePartialOrd "partial_cmp" partial_cmp_on_device Option<Ordering>, $($rest)*);
    };
    (@ Ord $($rest:tt)*) => { derived!(@impl DeviceOrd "cmp" cmp_on_device Ordering, $($rest)*); };
    (@impl $mirror:ident $name:literal $twin:ident $result:ty, [$($other:ident)?] $ty:ty: [$($field:ident)*]) => {
        #[diagnostic::do_not_recommend]
        impl<$($field: $mirror,)* $($other)?> $mirror for $ty {
            fn $twin(&self, _: &Self) -> Twin<$result, impl Describe, &Self, Ours> {
                fieldwise(|| ($name, Rival::None, vec![$(Some(callee_of(|| $field::$twin(never(), never())))),*]))
            }
        }
    };
    ($($generics:tt $ty:ty: $fields:tt $($std:ident)*;)*) => { $($(derived!(@ $std $generics $ty: $fields);)*)* };
}

derived! {
    [] Option<T>: [T] PartialEq PartialOrd Ord;
    [] Result<T, E>: [T E] PartialEq PartialOrd Ord;
    [] ControlFlow<B, C>: [C B] PartialEq;
    [] Ordering: [] PartialEq PartialOrd Ord;
    [T] PhantomData<T>: [] PartialEq PartialOrd Ord;
    [] Infallible: [] PartialEq;
    [] TryFromIntError: [] PartialEq;
    [] CharTryFromError: [] PartialEq;
    [] TryFromCharError: [] PartialEq;
    [] GetDisjointMutError: [] PartialEq;
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialEq> DevicePartialEq for Range<T> {
    fn eq(&self, other: &Self) -> bool {
        T::eq(&self.start, &other.start) && T::eq(&self.end, &other.end)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T> DevicePartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        *inner::<u32, _>(self) == *inner::<u32, _>(other)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialEq> DevicePartialEq for Reverse<T> {
    fn eq(&self, other: &Self) -> bool {
        T::eq(&self.0, &other.0)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialOrd> DevicePartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&other.0, &self.0)
    }
}

#[library(twins)]
impl<T: DeviceOrd> DeviceOrd for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&other.0, &self.0)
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
