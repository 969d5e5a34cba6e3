//! Which of std's types device code can iterate over, and which of those it can reverse.

use std::iter::*;

use std::{array, option, result, slice, str};

use warpsmith_macros::library;

use super::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator, stepped};
use crate::front::description::{Lookup, Reversals};
use crate::front::identity::Rival;
use crate::front::probe::hidden;
use crate::front::ty::Ty;
use crate::front::{Encoder, Types};

use crate::DeviceType;
use crate::lang::mirror::primitives::disguise;

/// A counted iterator without closures, so that passing over its items has no effect.
#[diagnostic::on_unimplemented(
    message = "device code cannot reverse an iterator that passes over items of `{Self}`",
    note = "call `rev` earlier in the chain"
)]
pub trait Inert {}

#[diagnostic::do_not_recommend]
impl<I: DeviceIterator> DeviceIntoIterator for I {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for [T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &[T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &mut [T; N] {}
impl<T: DeviceType> DeviceIntoIterator for &[T] {}
impl<T: DeviceType> DeviceIntoIterator for &mut [T] {}

macro_rules! at_most_one {
    ($([$($error:ident)?] $ty:ty: |$this:ident| $items:expr;)*) => {$(
        #[library(twins)]
        impl<T: DeviceType, $($error: DeviceType)?> DeviceIntoIterator for $ty {
            fn into_iter($this) -> Self::IntoIter { $items }
        }
    )*};
}

at_most_one! {
    [] Option<T>: |self| stepped(self, |item, _| item.take());
    [] &Option<T>: |self| self.iter();
    [] &mut Option<T>: |self| self.iter_mut();
    [E] Result<T, E>: |self| disguise(self.ok().into_iter());
    [E] &Result<T, E>: |self| self.iter();
    [E] &mut Result<T, E>: |self| self.iter_mut();
}

#[library(twins)]
impl<I: DeviceIterator> DeviceIterator for &mut I {
    const __NEXT: Lookup = I::__NEXT;

    fn next(&mut self) -> Option<Self::Item> {
        I::next(&mut **self)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(&**self)
    }

    // A method that takes `&mut self` comes at the same step of lookup as one that takes the reference by value.
    fn __rival(method: &str) -> Rival {
        <I as DeviceIterator>::__rival(method)
    }
}

impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for &mut I {
    const __REVERSALS: Reversals = I::__REVERSALS;
}

/// Each row has an iterator's generics and type. If it can be reversed, the sources that must be reversible for that
/// follow, and then those that must be inert. If it can be inert itself, its sources that must be too come last.
macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty $(: reversed $reversed:tt $passed:tt $(, inert $inert:tt)?)?;)*) => {$(
        impl<$($generics)*> DeviceType for $ty {
            const WORDS: usize = 0;

            fn describe(types: &mut Types) -> Ty {
                hidden::<Self>(types)
            }

            fn encode(&self, _: &mut Encoder<'_>) {}
        }

        impl<$($generics)*> DeviceIterator for $ty where Self: Iterator<Item: DeviceType> {}
        iterators!(@more [$($generics)*] $ty $(, $reversed $passed $($inert)?)?);
    )*};
    (@more $generics:tt $ty:ty) => {};
    (@more [$($generics:tt)*] $ty:ty, [$($source:ty),*] [$($passed:ty),*] $([$($inert:ty),*])?) => {
        impl<$($generics)*> DeviceDoubleEndedIterator for $ty
        where
            Self: DoubleEndedIterator<Item: DeviceType>,
            $($source: DeviceDoubleEndedIterator,)*
            $($passed: Inert,)*
        {
            const __REVERSALS: Reversals = |_pairs| { $(<$source>::__REVERSALS(_pairs);)* };
        }
        iterators!(@inert [$($generics)*] $ty $(, $($inert),*)?);
    };
    (@inert $generics:tt $ty:ty) => {};
    (@inert [$($generics:tt)*] $ty:ty, $($source:ty),*) => {
        impl<$($generics)*> Inert for $ty where $($source: Inert),* {}
    };
}

iterators! {
    [T] slice::Iter<'_, T>: reversed [] [], inert [];
    [T] slice::IterMut<'_, T>: reversed [] [], inert [];
    [T] slice::Chunks<'_, T>: reversed [] [], inert [];
    [T] slice::ChunksMut<'_, T>: reversed [] [], inert [];
    [T] slice::ChunksExact<'_, T>: reversed [] [], inert [];
    [T] slice::ChunksExactMut<'_, T>: reversed [] [], inert [];
    [T] slice::RChunks<'_, T>: reversed [] [];
    [T] slice::RChunksMut<'_, T>: reversed [] [];
    [T] slice::RChunksExact<'_, T>: reversed [] [], inert [];
    [T] slice::RChunksExactMut<'_, T>: reversed [] [], inert [];
    [T] slice::Windows<'_, T>: reversed [] [], inert [];
    [T, F] slice::ChunkBy<'_, T, F>: reversed [] [];
    [T, F] slice::ChunkByMut<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::Split<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::SplitMut<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::RSplit<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::RSplitMut<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::SplitInclusive<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::SplitInclusiveMut<'_, T, F>: reversed [] [];
    [T, F: FnMut(&T) -> bool] slice::SplitN<'_, T, F>;
    [T, F: FnMut(&T) -> bool] slice::SplitNMut<'_, T, F>;
    [T, F: FnMut(&T) -> bool] slice::RSplitN<'_, T, F>;
    [T, F: FnMut(&T) -> bool] slice::RSplitNMut<'_, T, F>;
    [T, const N: usize] array::IntoIter<T, N>: reversed [] [], inert [];
    [] str::Bytes<'_>: reversed [] [], inert [];
    [T] option::IntoIter<T>: reversed [] [];
    [T] option::Iter<'_, T>: reversed [] [];
    [T] option::IterMut<'_, T>: reversed [] [];
    [T] result::IntoIter<T>: reversed [] [];
    [T] result::Iter<'_, T>: reversed [] [];
    [T] result::IterMut<'_, T>: reversed [] [];

    [T] Empty<T>: reversed [] [];
    [T] Once<T>: reversed [] [], inert [];
    [F] OnceWith<F>: reversed [] [];
    [T] Repeat<T>: reversed [] [];
    [T] RepeatN<T>: reversed [] [];
    [F] RepeatWith<F>;
    [F] FromFn<F>;
    [T, F] Successors<T, F>;

    [I] Copied<I>: reversed [I] [], inert [I];
    [I] Cloned<I>: reversed [I] [], inert [I];
    [I] Enumerate<I>: reversed [I] [], inert [I];
    [I] Rev<I>: reversed [I] [], inert [I];
    [I] Take<I>: reversed [] [I], inert [I];
    [I] Skip<I>: reversed [] [I], inert [I];
    [I] StepBy<I>: reversed [] [I], inert [I];
    [A, B] Zip<A, B>: reversed [] [A, B], inert [A, B];
    [A, B] Chain<A, B>: reversed [A, B] [];
    [I] Fuse<I>: reversed [I] [];
    [I: Iterator] Peekable<I>: reversed [I] [];
    [I, F] Map<I, F>: reversed [I] [];
    [I, F] Inspect<I, F>: reversed [I] [];
    [I, P] Filter<I, P>: reversed [I] [];
    [I, F] FilterMap<I, F>: reversed [I] [];
    [I: Iterator<Item: IntoIterator>] Flatten<I>: reversed [I, <I::Item as IntoIterator>::IntoIter] [];
    [I, U: IntoIterator, F] FlatMap<I, U, F>: reversed [I, U::IntoIter] [];
    [I] Cycle<I>;
    [I, P] TakeWhile<I, P>;
    [I, P] SkipWhile<I, P>;
    [I, P] MapWhile<I, P>;
    [I, S, F] Scan<I, S, F>;
}
