//! What a probe uses for `base[index]` and `*pointer`, which may be built in or may go to a user's impl.

use std::ops::{Index, IndexMut, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::description::{Callee, Fact};
use super::probe::{Operands, Slot, never};

/// A type that can be indexed. Method lookup finds it behind references and `Deref` impls, as rustc's indexing does.
pub trait Indexed<I> {
    fn __indexed<'a>(&self, _: Slot<Operands<Self, I>>) -> &'a mut Self {
        never()
    }
}

impl<T: Index<I> + ?Sized, I> Indexed<I> for T {}

pub fn index<T: ?Sized, I>(_: Slot<Operands<T, I>>, index: I) -> I {
    index
}

/// A pair of a type and an index for which lowering does the indexing itself.
pub trait BuiltIn {}

macro_rules! built_in {
    ($($index:ty),*) => {$(
        impl<T> BuiltIn for Operands<[T], $index> {}
        impl<T, const N: usize> BuiltIn for Operands<[T; N], $index> {}
    )*};
}
built_in!(
    usize,
    Range<usize>,
    RangeFrom<usize>,
    RangeFull,
    RangeInclusive<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>
);

#[diagnostic::on_unimplemented(
    message = "device code cannot index `{Self}`",
    label = "its `Index` impl is host code",
    note = "add `#[device]` to the impl; if it is another crate's, index a slice that it lends instead"
)]
pub trait IndexTwin<I>: Index<I> {
    fn twin() -> Callee;
}

pub trait IndexMutTwin<I>: IndexTwin<I> + IndexMut<I> {
    fn twin_mut() -> Callee;
}

/// With the next two traits, answers `(&&slot).indexing()`. Method lookup tries them in this order.
pub trait IndexesItself {
    fn indexing(&self) -> Fact {
        Fact::Flag(false)
    }
}

pub trait IndexesMutably<T: IndexMutTwin<I> + ?Sized, I> {
    fn indexing(&self) -> Fact {
        Fact::Index(T::twin(), Some(T::twin_mut()))
    }
}

pub trait IndexesByImpl<T: ?Sized, I> {
    fn indexing(&self) -> Fact
    where
        T: IndexTwin<I>,
    {
        Fact::Index(T::twin(), None)
    }
}

impl<O: BuiltIn> IndexesItself for &Slot<O> {}
impl<T: IndexMutTwin<I> + ?Sized, I> IndexesMutably<T, I> for &&Slot<Operands<T, I>> {}
impl<T: ?Sized, I> IndexesByImpl<T, I> for Slot<Operands<T, I>> {}

/// A type that lowering can follow to its target: a reference, an array, or a type with a `#[device] impl Deref`.
#[diagnostic::on_unimplemented(
    message = "device code cannot dereference `{Self}`",
    label = "its `Deref` impl is host code",
    note = "add `#[device]` to the impl, or name the field that it leads to"
)]
pub trait DeviceDeref {}

impl<T: ?Sized> DeviceDeref for &T {}
impl<T: ?Sized> DeviceDeref for &mut T {}
impl<T, const N: usize> DeviceDeref for [T; N] {}

/// Holds if `P` is [`DeviceDeref`]. With that bound on `pointer` itself, rustc would advise `*&x`.
pub trait Follows<P> {}

impl<P: DeviceDeref> Follows<P> for () {}

pub fn pointer<P>(pointer: P) -> P
where
    (): Follows<P>,
{
    pointer
}
