//! Rust's own types that wrap a value or stand for an error, as device code can use them.

use std::array::TryFromSliceError;
use std::cell::Cell;
use std::char::{CharTryFromError, TryFromCharError};
use std::cmp::Reverse;
use std::convert::Infallible;
use std::mem::{Discriminant, MaybeUninit};
use std::num::TryFromIntError;
use std::ops::ControlFlow;
use std::slice::GetDisjointMutError;

use warpsmith_compiler::ir::Scalar;

use super::{device_type, specimen};
use crate::front::ty::{Kind, Ty};
use crate::front::{Argument, Decoder, DeviceType, Element, Encoder, Printable, Types, variant};

/// An enum of two variants with one field each.
macro_rules! either {
    ($($name:ident<$($param:ident),*> { $first:ident($a:ident), $second:ident($b:ident) })*) => {$(
        device_type!(
            [$a: DeviceType, $b: DeviceType] $name<$($param),*>,
            1 + $a::WORDS + $b::WORDS,
            |types| types.enumeration::<Self>(
                stringify!($name),
                &[(stringify!($first), 0, &[("0", $a::describe)]), (stringify!($second), 1, &[("0", $b::describe)])],
                None,
            ),
            |value, out| match value {
                Self::$first(value) => {
                    out.word(0);
                    value.encode(out);
                    out.zeros($b::WORDS);
                }
                Self::$second(value) => {
                    out.word(1);
                    out.zeros($a::WORDS);
                    value.encode(out);
                }
            },
            specimen!(|number| match number {
                0 => Self::$first(*variant::specimen(0)?),
                _ => Self::$second(*variant::specimen(0)?),
            });
        );

        // SAFETY: it holds only what its variants do.
        unsafe impl<$a: Argument, $b: Argument> Argument for $name<$($param),*> {}

        impl<$a: Printable, $b: Printable> Printable for $name<$($param),*> {
            type Owned = $name<$($param::Owned),*>;

            fn decode(words: &mut Decoder<'_>) -> Self::Owned {
                let (is_first, first, second) = (words.word() == 0, $a::decode(words), $b::decode(words));
                if is_first { $name::$first(first) } else { $name::$second(second) }
            }
        }
    )*};
}

either! {
    Result<T, E> { Ok(T), Err(E) }
    ControlFlow<B, C> { Continue(C), Break(B) }
}

/// An error that says nothing, with an expression that fails with it.
macro_rules! errors {
    ($($name:ident: $failure:expr;)*) => {$(
        device_type!(
            [] $name, 0, |types| types.structure::<Self>(stringify!($name), &[], &[], None), |_, _| (),
            specimen!(|_| $failure.err()?);
        );

        impl Printable for $name {
            type Owned = Self;

            fn decode(_: &mut Decoder<'_>) -> Self {
                $failure.expect_err("this conversion fails")
            }
        }
    )*};
}

errors! {
    TryFromIntError: u8::try_from(-1);
    CharTryFromError: char::try_from(u32::MAX);
    TryFromCharError: u8::try_from(char::MAX);
    TryFromSliceError: <[u8; 1]>::try_from([].as_slice());
}

device_type!([] Infallible, 1, |types| types.enumeration::<Self>("Infallible", &[], None), |_, _| ());

device_type!(
    [] GetDisjointMutError,
    1,
    |types| types.enumeration::<Self>(
        "GetDisjointMutError",
        &[("IndexOutOfBounds", 0, &[]), ("OverlappingIndices", 1, &[])],
        None,
    ),
    |error, out| out.word((*error == Self::OverlappingIndices).into()),
    specimen!(|number| if number == 0 { Self::IndexOutOfBounds } else { Self::OverlappingIndices });
);

device_type!(
    [T: DeviceType] Reverse<T>,
    T::WORDS,
    |types| types.structure::<Self>("Reverse", &[("0", T::describe)], &[0], None),
    |reverse, out| reverse.0.encode(out),
    specimen!(|_| Self(*variant::specimen(0)?));
);
// SAFETY: it is a transparent `T`.
unsafe impl<T: Element> Element for Reverse<T> {}
// SAFETY: it holds only what a `T` does.
unsafe impl<T: Argument> Argument for Reverse<T> {}

impl<T: Printable> Printable for Reverse<T> {
    type Owned = Reverse<T::Owned>;

    fn decode(words: &mut Decoder<'_>) -> Self::Owned {
        Reverse(T::decode(words))
    }
}

device_type!(
    [T: DeviceType] Cell<T>,
    T::WORDS,
    |types| types.wrapper::<T>("Cell", Kind::Cell),
    // SAFETY: a `Cell` is not shared between threads, and encoding runs no code that could set it.
    |cell, out| unsafe { &*cell.as_ptr() }.encode(out),
    specimen!(|_| Self::new(*variant::specimen(0)?));
);

// Lowering refuses a constant of either of these types, so their words are never read.
device_type!(
    [T: DeviceType] MaybeUninit<T>, T::WORDS, |types| types.wrapper::<T>("MaybeUninit", Kind::Uninit),
    |_, out| out.zeros(T::WORDS), specimen!(|_| Self::uninit());
);
device_type!(
    [T] Discriminant<T>, 1, |_| Ty::structure("Discriminant", Kind::Uninit, vec![("value".to_owned(), Ty::Scalar(Scalar::U32))]),
    |_, out| out.zeros(1)
);
