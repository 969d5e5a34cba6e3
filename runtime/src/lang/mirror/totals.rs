//! What an iterator's `sum` and `product` can give.

use std::iter::{Product, Sum};

use warpsmith_macros::library;

use super::iter::DeviceIterator;
use crate::{DeviceType, Number};

macro_rules! totals {
    ($($mirror:ident: $std:ident, $method:ident, $empty:ident, $op:tt, $note:literal;)*) => {$(
        #[library(twins)]
        #[diagnostic::on_unimplemented(
            message = "device code cannot add up or multiply items of type `{A}` into `{Self}`",
            label = "the impl is host code",
            note = $note
        )]
        pub trait $mirror<A = Self>: $std<A> + DeviceType {
            fn $method<I: DeviceIterator<Item = A>>(items: I) -> Self;
        }

        totals!(@numbers $mirror $method $empty $op [] T);
        totals!(@numbers $mirror $method $empty $op ['a,] &'a T);
        totals!(@fallible $mirror $method [] Option<T>, Option<U>, Some);
        totals!(@fallible $mirror $method [E] Result<T, E>, Result<U, E>, Ok);
    )*};
    (@numbers $mirror:ident $method:ident $empty:ident $op:tt [$($lifetime:tt)*] $item:ty) => {
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<$($lifetime)* T: Number> $mirror<$item> for T {
            fn $method<I: DeviceIterator<Item = $item>>(items: I) -> Self {
                items.fold(T::$empty, |total, item| total $op super::primitives::plain::<T, _>(item))
            }
        }
    };
    // The total of the successes before the first failure, or that failure.
    (@fallible $mirror:ident $method:ident [$($error:ident)?] $total:ty, $item:ty, $success:ident) => {
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: $mirror<U>, U: DeviceType, $($error: DeviceType)?> $mirror<$item> for $total {
            fn $method<I: DeviceIterator<Item = $item>>(items: I) -> Self {
                let mut outcome = $success(());
                let total = T::$method(items.map_while(|item| match item {
                    $success(value) => Some(value),
                    failed => {
                        outcome = failed.map(|_| ());
                        None
                    }
                }));
                outcome.map(|()| total)
            }
        }
    };
}

totals! {
    DeviceSum: Sum, sum, EMPTY_SUM, +, "add `#[device]` to the `Sum` impl, or use `fold`";
    DeviceProduct: Product, product, ONE, *, "add `#[device]` to the `Product` impl, or use `fold`";
}
