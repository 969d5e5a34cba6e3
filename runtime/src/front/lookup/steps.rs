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
pub trait AllDecoys {}

#[diagnostic::do_not_recommend]
impl AllDecoys for (Decoy, Decoy, Decoy, Decoy, Decoy, Decoy, Decoy, Decoy, Decoy, Decoy, Decoy) {}

pub fn unhidden(_: impl AllDecoys) {}

/// A type that lookup passes on its way to the twin.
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

/// The steps of one type that was passed: by value, by `&` and by `&mut`. A device must be able to get past the type.
pub trait Followed {}

impl<T: DeviceDeref, Shared, Exclusive> Followed for (T, Shared, Exclusive) {}

/// In place of a type that was passed. `S` has every decoy as an inherent method.
type NoSteps<S> = (S, S, S);

/// Lookup has got to the receiver `R`, and the twin's `self` has the type `P`. `A`, `B` and `C` are the steps so far.
pub struct Walk<'a, R: ?Sized, P: ?Sized, S, A = NoSteps<S>, B = NoSteps<S>, C = NoSteps<S>>(
    PhantomData<(&'a (), S, A, B, C, *const R, *const P)>,
);

impl<T, D, P: ?Sized, Author> Twin<T, D, P, Author> {
    /// A method, so that a call which has no twin draws no second error here.
    pub fn walk<'a, S, R: ?Sized>(&self, _: S, _: Slot<R>) -> Walk<'a, R, P, S> {
        never()
    }
}

impl<'a, R: Passed + 'a, P: ?Sized, S, A, B> Deref for Walk<'a, R, P, S, A, B, NoSteps<S>> {
    type Target = Walk<'a, R::Next, P, S, (R, &'a R, &'a mut R), A, B>;

    fn deref(&self) -> &Self::Target {
        never()
    }
}

impl<'a, T: Deref, P: ?Sized, S, A, B, C> Deref for Walk<'a, Behind<T>, P, S, A, B, C> {
    type Target = Walk<'a, T::Target, P, S, A, B, C>;

    fn deref(&self) -> &Self::Target {
        never()
    }
}

// The method gives the steps of three types that were passed, and those of the last type that come before the twin's.
// Its name is all that rustc's error says of a receiver behind more references than a `Walk` has room for.
macro_rules! arrivals {
    ($([$($header:tt)*] $($public:ident)? => $first:ty, $second:ty;)*) => {$(
        $($header)* {
            $($public)? fn follow_at_most_three_references(&self) -> (A, B, C, ($first, $second))
            where
                A: Followed,
                B: Followed,
                C: Followed,
            {
                never()
            }
        }
    )*};
}

/// As the inherent method, for a type that no method can take by value.
pub trait Unsized<A, B, C, D, E> {
    fn follow_at_most_three_references(&self) -> (A, B, C, (D, E))
    where
        A: Followed,
        B: Followed,
        C: Followed;
}

arrivals! {
    [impl<T: ?Sized, S, A, B, C> Walk<'_, T, T, S, A, B, C>] pub => S, S;
    [impl<T, S, A, B, C> Walk<'_, T, &T, S, A, B, C>] pub => T, S;
    [impl<'a, T, S, A, B, C> Walk<'_, T, &'a mut T, S, A, B, C>] pub => T, &'a T;
    [impl<T: ?Sized, S, A, B, C> Unsized<A, B, C, S, S> for Walk<'_, T, &T, S, A, B, C>] => S, S;
    [impl<'a, T: ?Sized, S, A, B, C> Unsized<A, B, C, S, &'a T> for Walk<'_, T, &'a mut T, S, A, B, C>] => S, &'a T;
}
