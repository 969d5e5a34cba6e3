//! Rebuilds, on the host, the values that a thread recorded for a message, so that Rust itself formats them.

use std::cmp::Ordering;
use std::ops::Range;

pub struct Decoder<'a> {
    pub(super) words: &'a [u64],
    pub(super) texts: &'a [String],
}

impl Decoder<'_> {
    pub fn word(&mut self) -> u64 {
        self.words.split_off_first().copied().unwrap_or(0)
    }

    pub fn skip(&mut self, count: usize) {
        self.words = self.words.get(count..).unwrap_or_default();
    }
}

/// A value that a message can show. A reference is recorded as the value behind it, which formats the same.
#[diagnostic::on_unimplemented(
    message = "device code cannot print `{Self}`",
    label = "not printable from a kernel",
    note = "a message can show numbers, `bool`, `&str`, and arrays, tuples and derived types of those",
    note = "print a slice item by item, and give a generic type the bound `Element`"
)]
pub trait Printable {
    type Owned;

    fn decode(words: &mut Decoder<'_>) -> Self::Owned;
}

macro_rules! printable {
    ($($(<$($param:ident),*>)? ($ty:ty) => $owned:ty, |$words:ident| $decode:expr;)*) => {$(
        impl $(<$($param: Printable),*>)? Printable for $ty {
            type Owned = $owned;

            fn decode($words: &mut Decoder<'_>) -> $owned {
                $decode
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => { printable!($(($ty) => $ty, |words| words.word() as $ty;)*); };
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {
        printable!($(<$($part),*> (($($part,)*)) => ($($part::Owned,)*), |words| ($($part::decode(words),)*);)*);
    };
}

integers!(u8 u16 u32 usize i8 i16 i32 i64 isize);
tuples!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
printable! {
    (()) => (), |_words| ();
    (u64) => u64, |words| words.word();
    (bool) => bool, |words| words.word() != 0;
    (f32) => f32, |words| f32::from_bits(words.word() as u32);
    (f64) => f64, |words| f64::from_bits(words.word());
    (&str) => String, |words| words.texts.get(words.word() as usize).cloned().unwrap_or_default();
    (Ordering) => Ordering, |words| words.word().cmp(&1);
    <T> (&T) => T::Owned, |words| T::decode(words);
    <T> (&mut T) => T::Owned, |words| T::decode(words);
    <T> (Option<T>) => Option<T::Owned>, |words| (words.word() != 0).then_some(T::decode(words));
    <T> (Range<T>) => Range<T::Owned>, |words| T::decode(words)..T::decode(words);
}

impl<T: Printable, const N: usize> Printable for [T; N] {
    type Owned = [T::Owned; N];

    fn decode(words: &mut Decoder<'_>) -> Self::Owned {
        std::array::from_fn(|_| T::decode(words))
    }
}

impl<T: ?Sized + 'static> Printable for std::marker::PhantomData<T> {
    type Owned = Self;

    fn decode(_: &mut Decoder<'_>) -> Self {
        Self
    }
}
