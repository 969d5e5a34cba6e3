//! A call's arguments with their types erased, and the traits of the memory that can be one.
//!
//! Only words, device addresses and lengths get in here, so no host pointer can reach a GPU.

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_compiler::request::ViewShape;

use crate::front::encode_argument;
use crate::front::form::Choice;
use crate::host::backend::ALIGNMENT;
use crate::host::backend::kernels::Form;
use crate::host::order::Access;
use crate::host::{AsView, AsViewMut, Buffer, Device, ManagedBuffer, PinnedBuffer, View, ViewMut};
use crate::{Argument, Element, Error, Result};

/// How many views a call holds without allocating.
const FEW: usize = 6;

/// The most slices in a list. Each takes 16 of the 4,096 bytes of parameters that every GPU allows.
const MAX_LIST: usize = 128;

/// Arguments in the order of a kernel's parameters. They borrow their memory for `'a`.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(in crate::host) words: Vec<u64>,
    pub(in crate::host) views: SmallVec<[ViewShape; FEW]>,
    pub(in crate::host) accesses: SmallVec<[Access; FEW]>,
    pub(in crate::host) form: Form,
    /// Which words are the strides of the latest tensor.
    pub(super) strides: Range<usize>,
    /// The device of the first view.
    pub(in crate::host) owner: Option<&'a Device>,
    /// What was first wrong with a view. Building a call cannot fail, so using it does.
    pub(in crate::host) error: Option<Box<Error>>,
}

impl<'a> Arguments<'a> {
    pub(in crate::host) fn value<T: Argument>(&mut self, value: &T) {
        encode_argument(value, &mut self.words);
    }

    pub(in crate::host) fn view<T: Element>(&mut self, view: View<'a, T>, writes: bool) {
        let mut add = || {
            self.own(view.owner())?;
            self.views.push(view.shape()?);
            if let Some(access) = view.access(writes)? {
                self.accesses.push(access);
            }
            Ok(())
        };
        if let Err(error) = add() {
            self.fail(error);
        }
    }

    #[cold]
    pub(in crate::host) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(Box::new(error));
    }

    /// Adds `later` after these.
    pub(in crate::host) fn append(&mut self, later: Self) {
        let Self { words, views, accesses, form, strides, owner, error } = later;
        if let Some(error) = error.map(|error| *error).or_else(|| self.own(owner?).err()) {
            self.fail(error);
        }
        if !strides.is_empty() {
            self.strides = self.words.len() + strides.start..self.words.len() + strides.end;
        }
        self.words.extend(words);
        self.views.extend(views);
        self.accesses.extend(accesses);
        self.form.extend(form);
    }

    #[inline]
    fn own(&mut self, device: &'a Device) -> Result<()> {
        self.owner.get_or_insert(device).check_owner(device)
    }

    /// Adds a list of `len` slices, which `add` passes. Empty ones pad it to a power of two, so that lists of many
    /// lengths share their code.
    fn list(&mut self, len: usize, add: impl FnOnce(&mut Self)) {
        if len > MAX_LIST {
            return self.fail(Error::invalid_view(format!(
                "a list of {len} slices is longer than the limit of {MAX_LIST}; launch once for each part of it, or pass \
                 one buffer and the offsets of its parts"
            )));
        }
        let capacity = len.next_power_of_two();
        self.form.push(Choice::Capacity(capacity as u8));
        self.words.push(len as u64);
        add(self);
        self.views.extend((len..capacity).map(|_| ViewShape { len: 0, address: ALIGNMENT as u64 }));
    }
}

/// The host's side of a `&[T]` or a `&T`.
///
/// # Safety
/// `__read` must add exactly what such a parameter takes, and borrow it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{T}` from a `{Self}`",
    label = "not device memory of that type",
    note = "pass a buffer or a view of `{T}`, from `stream.upload(..)`; `bool`s and enums come from `stream.upload_constant(..)`"
)]
pub unsafe trait Readable<T> {
    #[doc(hidden)]
    fn __read<'a>(&'a self, to: &mut Arguments<'a>);
}

/// The host's side of a `&mut [T]` or a `&mut T`.
///
/// # Safety
/// `__write` must add exactly what such a parameter takes, and borrow it mutably.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{T}` to a `{Self}`",
    label = "not writable device memory of that type",
    note = "pass a buffer of `{T}`, or a view from `slice_mut` or `split_at_mut`"
)]
pub unsafe trait Writable<T> {
    #[doc(hidden)]
    fn __write<'a>(&'a mut self, to: &mut Arguments<'a>);
}

macro_rules! views {
    (read: $($read:ty),*; write: $($write:ty),*) => {
        // SAFETY: it adds one view of `T`, which `self` lends.
        $(unsafe impl<T: Element> Readable<T> for $read {
            fn __read<'a>(&'a self, to: &mut Arguments<'a>) {
                to.view(self.as_view(), false);
            }
        })*
        // SAFETY: it adds one view of `T`, which `self` lends mutably.
        $(unsafe impl<T: Element> Writable<T> for $write {
            fn __write<'a>(&'a mut self, to: &mut Arguments<'a>) {
                to.view(self.as_view_mut().into_view(), true);
            }
        })*
    };
}

views! {
    read: Buffer<T>, PinnedBuffer<T>, ManagedBuffer<T>, ViewMut<'_, T>, View<'_, T>;
    write: Buffer<T>, PinnedBuffer<T>, ManagedBuffer<T>, ViewMut<'_, T>
}

// SAFETY: it adds what `V` does.
#[diagnostic::do_not_recommend]
unsafe impl<T, V: Readable<T> + ?Sized> Readable<T> for &V {
    fn __read<'a>(&'a self, to: &mut Arguments<'a>) {
        V::__read(self, to);
    }
}

// SAFETY: it adds what `V` does.
#[diagnostic::do_not_recommend]
unsafe impl<T, V: Writable<T> + ?Sized> Writable<T> for &mut V {
    fn __write<'a>(&'a mut self, to: &mut Arguments<'a>) {
        V::__write(self, to);
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        // SAFETY: an `Argument` is no list, so each item adds one view.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Argument, V: Readable<T>, $($generics)*> Readable<&[T]> for $list {
            fn __read<'a>(&'a self, to: &mut Arguments<'a>) {
                to.list(self.len(), |to| self.iter().for_each(|item| item.__read(to)));
            }
        }

        // SAFETY: each item adds one view, and is borrowed mutably by itself.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Element, V: Writable<T>, $($generics)*> Writable<&mut [T]> for $list {
            fn __write<'a>(&'a mut self, to: &mut Arguments<'a>) {
                to.list(self.len(), |to| self.iter_mut().for_each(|item| item.__write(to)));
            }
        }
    )*};
}

lists! { [] [V]; [] Vec<V>; [const N: usize] [V; N]; }
