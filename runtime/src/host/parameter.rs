//! What the host passes for each type of kernel parameter.
//!
//! Each impl here has a counterpart in `front/lower/params.rs`, which takes the same words, views and choices in the
//! same order.

use std::marker::PhantomData;

use super::memory::arguments::{Arguments, Readable, Writable};
use super::{TensorView, TensorViewMut};
use crate::front::form::Choice;
use crate::{Argument, Element, Tensor, TensorMut};

/// A type that a kernel's parameter may have, in a call that borrows for `'a`.
///
/// With `INFERS`, an array or an `Option` is always a value, so that rustc can infer the type of its items.
///
/// # Safety
/// `__pass` must add exactly what lowering takes for the type, and borrow mutably whatever the kernel may write.
#[diagnostic::on_unimplemented(
    message = "a launch cannot pass `{Self}`",
    note = "a parameter is an `Argument`, a slice, a tensor, or an `Option`, array or derived struct of those",
    note = "if it is written as a generic alias, give the alias its lifetime, as in `Name<'_, T>`"
)]
pub unsafe trait Parameter<'a, const INFERS: bool = false> {
    /// The argument.
    type Host;

    #[doc(hidden)]
    fn __pass(host: Self::Host, to: &mut Arguments<'a>);
}

/// The items that a reference to this type leads to.
pub trait Referent {
    /// The type itself, or a slice's items.
    type Item;
}

impl<T> Referent for T {
    type Item = T;
}

impl<T> Referent for [T] {
    type Item = T;
}

/// What a `&[T]` parameter may hold. This only moves an error from each call to the kernel.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a buffer of `{Self}`",
    label = "not an `Argument`",
    note = "a buffer holds numbers, `bool`s, or arrays, tuples, `Option`s or `#[derive(Clone, Copy, DeviceType)]` types of those"
)]
pub trait ReadableItem {}

#[diagnostic::do_not_recommend]
impl<T: Argument> ReadableItem for T {}
#[diagnostic::do_not_recommend]
impl<T: Argument> ReadableItem for &[T] {}

/// As [`ReadableItem`], for `&mut [T]`.
#[diagnostic::on_unimplemented(
    message = "a buffer that a kernel writes cannot hold `{Self}`",
    label = "not an `Element`",
    note = "an element is a number, an array of elements, or a `Copy` struct of elements with `#[derive(DeviceType)]`",
    note = "store a `bool` or an enum as a `u8` or `u32`, and a tuple as a struct or an array"
)]
pub trait WritableItem {}

#[diagnostic::do_not_recommend]
impl<T: Element> WritableItem for T {}
#[diagnostic::do_not_recommend]
impl<T: Element> WritableItem for &mut [T] {}

// The impl for every `Argument` leaves no room for impls on all references, `Option`s and arrays. So these types stand
// for them: the macros name one wherever they can see that it applies, and the impls at the end serve aliases.

/// Stands for a `T` that is passed by value.
pub struct Value<T>(PhantomData<T>);
/// Stands for `&T`.
pub struct Shared<T: ?Sized>(PhantomData<T>);
/// Stands for `&mut T`.
pub struct Exclusive<T: ?Sized>(PhantomData<T>);
/// Stands for an `Option` of memory.
pub struct Optional<P>(PhantomData<P>);
/// Stands for an array of memory.
pub struct Each<A>(PhantomData<A>);

macro_rules! parameters {
    ($([$($generics:tt)*] $ty:ty => $host:ty, |$argument:ident, $to:ident| $pass:expr;)*) => {$(
        parameters!(@one [$($generics)*, const INFERS: bool] INFERS, $ty => $host, |$argument, $to| $pass);
    )*};
    (@one [$($generics:tt)*] $infers:tt, $ty:ty => $host:ty, |$argument:ident, $to:ident| $pass:expr) => {
        // SAFETY: see the module's invariant. Whatever may be written comes through a `Writable` or a `TensorViewMut`.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, $($generics)*> Parameter<'a, $infers> for $ty {
            type Host = $host;

            #[inline]
            fn __pass($argument: Self::Host, $to: &mut Arguments<'a>) {
                $pass
            }
        }
    };
}

parameters! {
    [T: Argument] T => T, |value, to| to.value(&value);
    [T: Argument] Value<T> => T, |value, to| to.value(&value);
    [T: Referent<Item: 'a> + ?Sized] Shared<T> => &'a dyn Readable<T::Item>, |memory, to| memory.__read(to);
    [T: Referent<Item: 'a> + ?Sized] Exclusive<T> => &'a mut dyn Writable<T::Item>, |memory, to| (*memory).__write(to);
    [T: Element, const N: usize] Tensor<'_, T, N> => TensorView<'a, T, N>, |tensor, to| tensor.pass(false, to);
    [T: Element, const N: usize] TensorMut<'_, T, N> => TensorViewMut<'a, T, N>, |tensor, to| tensor.pass(to);
    [P: Parameter<'a>] Optional<P> => Option<P::Host>, |option, to| {
        to.form.push(Choice::Present(option.is_some()));
        option.into_iter().for_each(|payload| P::__pass(payload, to));
    };
    [P: Parameter<'a>, const N: usize] Each<[P; N]> => [P::Host; N], |items, to| {
        items.into_iter().for_each(|item| P::__pass(item, to));
    };
}

macro_rules! aliases {
    ($infers:tt: $([$($generics:tt)*] $ty:ty => $parameter:ty;)*) => {$(
        parameters! {
            @one [$($generics)*] $infers, $ty => <$parameter as Parameter<'a>>::Host,
            |host, to| <$parameter as Parameter<'a>>::__pass(host, to)
        }
    )*};
}

aliases! {
    INFERS:
    [T: 'a, const INFERS: bool] &[T] => Shared<[T]>;
    [T: 'a, const INFERS: bool] &mut [T] => Exclusive<[T]>;
}

aliases! {
    false:
    [T: 'a] Option<&[T]> => Optional<Shared<[T]>>;
    [T: 'a] Option<&mut [T]> => Optional<Exclusive<[T]>>;
    [T: 'a, const M: usize] [&[T]; M] => Each<[Shared<[T]>; M]>;
    [T: 'a, const M: usize] [&mut [T]; M] => Each<[Exclusive<[T]>; M]>;
    ['t, T: Element, const N: usize] Option<Tensor<'t, T, N>> => Optional<Tensor<'t, T, N>>;
    ['t, T: Element, const N: usize] Option<TensorMut<'t, T, N>> => Optional<TensorMut<'t, T, N>>;
    ['t, T: Element, const N: usize, const M: usize] [Tensor<'t, T, N>; M] => Each<[Tensor<'t, T, N>; M]>;
    ['t, T: Element, const N: usize, const M: usize] [TensorMut<'t, T, N>; M] => Each<[TensorMut<'t, T, N>; M]>;
}
