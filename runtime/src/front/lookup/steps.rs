//! Confirms that no method comes before a twin in rustc's method lookup.
//!
//! rustc tries the receiver by value, by `&` and by `&mut`, then follows one reference and tries again, and takes the first
//! method that fits. The twin's signature says at which step it was found. [`Walk`] lists the types of the earlier steps,
//! and the probe calls a *decoy* of the method's name on each. The call gives [`Decoy`] only if no real method got there
//! first.

use std::marker::PhantomData;
use std::ops::Deref;

pub use crate::front::access::DeviceDeref;
use crate::front::description::Twin;
use crate::front::probe::{Slot, never};

/// What a decoy returns.
pub struct Decoy;

#[diagnostic::on_unimplemented(
    message = "this call reaches a host method, which hides the device method of the same name",
    label = "not a `#[device]` method",
    note = "add `#[device]` to the `impl` that has it, and to its `trait`; or name the one you mean, as in `Type::method(value)`"
)]
pub trait IsDecoy {}

#[diagnostic::do_not_recommend]
impl IsDecoy for Decoy {}

pub fn unhidden(_: impl IsDecoy) {}

/// A type that lookup passes on its way to the twin. Its decoy takes `&mut self`, so one call tries all three steps.
pub trait Passed {
    type Next: ?Sized;
}

impl<T: ?Sized> Passed for &T {
    type Next = T;
}

impl<T: ?Sized> Passed for &mut T {
    type Next = T;
}

impl<T, const N: usize> Passed for [T; N] {
    type Next = [T];
}

/// What comes after a derived type `T`: the target of its `Deref` impl, if it has one.
pub struct Behind<T>(PhantomData<T>);

/// Lookup has got to the receiver `R`, and the twin's `self` has the type `P`. `A`, `B` and `C` are the types passed so
/// far, or else `S`, whose inherent methods are all decoys.
pub struct Walk<R: ?Sized, P: ?Sized, S, A = S, B = S, C = S>(PhantomData<(S, A, B, C, *const R, *const P)>);

/// Three types that were passed, and two that were tried by value.
pub struct Route<A, B, C, D, E>(pub A, pub B, pub C, pub D, pub E);

impl<T, D, P: ?Sized, Author> Twin<T, D, P, Author> {
    /// A method, so that a call which has no twin draws no second error here.
    pub fn walk<S, R: ?Sized>(&self, _: S, _: Slot<R>) -> Walk<R, P, S> {
        never()
    }
}

impl<R: Passed, P: ?Sized, S, A, B> Deref for Walk<R, P, S, A, B, S> {
    type Target = Walk<R::Next, P, S, R, A, B>;

    fn deref(&self) -> &Self::Target {
        never()
    }
}

impl<T: Deref, P: ?Sized, S, A, B, C> Deref for Walk<Behind<T>, P, S, A, B, C> {
    type Target = Walk<T::Target, P, S, A, B, C>;

    fn deref(&self) -> &Self::Target {
        never()
    }
}

// The method's name is all that rustc's error says of a receiver behind more references than a `Walk` has room for.
macro_rules! arrivals {
    ($([$($header:tt)*] $($public:ident)? => $first:ty, $second:ty;)*) => {$(
        $($header)* {
            $($public)? fn follow_at_most_three_references(&self) -> Route<A, B, C, $first, $second>
            where
                A: DeviceDeref,
                B: DeviceDeref,
                C: DeviceDeref,
            {
                never()
            }
        }
    )*};
}

/// As the inherent method, for a type that no method can take by value.
pub trait Unsized<A, B, C, D, E> {
    fn follow_at_most_three_references(&self) -> Route<A, B, C, D, E>
    where
        A: DeviceDeref,
        B: DeviceDeref,
        C: DeviceDeref;
}

arrivals! {
    [impl<T: ?Sized, S, A, B, C> Walk<T, T, S, A, B, C>] pub => S, S;
    [impl<T, S, A, B, C> Walk<T, &T, S, A, B, C>] pub => T, S;
    [impl<'a, T, S, A, B, C> Walk<T, &'a mut T, S, A, B, C>] pub => T, &'a T;
    [impl<T: ?Sized, S, A, B, C> Unsized<A, B, C, S, S> for Walk<T, &T, S, A, B, C>] => S, S;
    [impl<'a, T: ?Sized, S, A, B, C> Unsized<A, B, C, S, &'a T> for Walk<T, &'a mut T, S, A, B, C>] => S, &'a T;
}
