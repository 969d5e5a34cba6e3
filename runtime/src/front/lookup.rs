//! What a probe needs to confirm that `value.method()` and its twin are found at the same step of method lookup.
//!
//! rustc tries the receiver by value, by `&` and by `&mut`, then follows one reference and tries again, and takes the first
//! method that fits. The twin's signature says at which step it was found. [`Walk`] lists the types of the earlier steps,
//! and the probe calls a *decoy* of the method's name on each. The call gives [`Decoy`] only if no real method got there
//! first. An inherent method at the twin's own step is a [`Rival`](super::identity::Rival), and is looked for by path.
//!
//! Nothing here runs, except the methods that answer a question about a type.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::*;

use super::description::Twin;
use super::probe::{Slot, never};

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
pub trait Passed {}

impl<T: ?Sized> Passed for &T {}
impl<T: ?Sized> Passed for &mut T {}
impl<T, const N: usize> Passed for [T; N] {}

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

macro_rules! steps {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        impl<$($generics)*, P: ?Sized, S, A, B> Deref for Walk<$from, P, S, A, B, S> {
            type Target = Walk<$to, P, S, $from, A, B>;

            fn deref(&self) -> &Self::Target {
                never()
            }
        }
    )*};
}

steps! {
    ['a, T: ?Sized] &'a T => T;
    ['a, T: ?Sized] &'a mut T => T;
    [T, const N: usize] [T; N] => [T];
}

// The method's name is all that rustc's error says of a receiver behind more references than a `Walk` has room for.
macro_rules! arrivals {
    ($([$($header:tt)*] $($public:ident)? => $first:ty, $second:ty;)*) => {$(
        $($header)* {
            $($public)? fn follow_at_most_three_references(&self) -> Route<A, B, C, $first, $second> {
                never()
            }
        }
    )*};
}

/// As the inherent method, for a type that no method can take by value.
pub trait Unsized<A, B, C, D, E> {
    fn follow_at_most_three_references(&self) -> Route<A, B, C, D, E>;
}

arrivals! {
    [impl<T: ?Sized, S, A, B, C> Walk<T, T, S, A, B, C>] pub => S, S;
    [impl<T, S, A, B, C> Walk<T, &T, S, A, B, C>] pub => T, S;
    [impl<'a, T, S, A, B, C> Walk<T, &'a mut T, S, A, B, C>] pub => T, &'a T;
    [impl<T: ?Sized, S, A, B, C> Unsized<A, B, C, S, S> for Walk<T, &T, S, A, B, C>] => S, S;
    [impl<'a, T: ?Sized, S, A, B, C> Unsized<A, B, C, S, &'a T> for Walk<T, &'a mut T, S, A, B, C>] => S, &'a T;
}

#[diagnostic::on_unimplemented(
    message = "device code cannot call a method through the `Deref` impl of `{Self}`",
    label = "a `Deref` impl is host code",
    note = "name the field that it leads to, or write a `#[device]` method that returns the reference"
)]
pub trait DerefOnDevice {}

/// Lookup leaves one of the user's types only through its `Deref` impl.
pub trait ThroughDeref<T, S> {
    fn follow_at_most_three_references(&self) -> Route<S, S, S, S, S>
    where
        T: DerefOnDevice,
    {
        never()
    }
}

impl<T: Derived, P: ?Sized, S, A, B, C> ThroughDeref<T, S> for Walk<T, P, S, A, B, C> {}

/// A type with `#[derive(DeviceType)]`. No bound on a generic parameter implies it.
pub trait Derived {}

/// A type that may have inherent methods, or a reference to one. No bound on a generic parameter implies it.
pub trait HasInherent {}

macro_rules! with_inherent {
    ($($ty:ty)*) => { $(impl HasInherent for $ty {})* };
}

with_inherent!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool str Ordering);
#[cfg(feature = "half")]
with_inherent!(half::f16 half::bf16);
impl<T> HasInherent for [T] {}
impl<T, const N: usize> HasInherent for [T; N] {}
impl<T> HasInherent for Option<T> {}
impl<T: HasInherent + ?Sized> HasInherent for &T {}
impl<T: HasInherent + ?Sized> HasInherent for &mut T {}

/// With `SeesOnlyBounds`, answers `(&slot).sees_inherent()`. Method lookup tries this one first.
pub trait SeesInherent {
    fn sees_inherent(&self) -> bool {
        true
    }
}

pub trait SeesOnlyBounds {
    fn sees_inherent(&self) -> bool {
        false
    }
}

impl<R, D, P: HasInherent + ?Sized, Author> SeesInherent for Slot<Twin<R, D, P, Author>> {}
impl<T> SeesOnlyBounds for &Slot<T> {}

/// Has every operator, and leads to the decoys of `S`. So `Operand.add(..)` gives `()` exactly if `Add` is in scope.
pub struct Operand<S>(pub S);

impl<S> Deref for Operand<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

macro_rules! operators {
    ($($binary:ident $method:ident $assign:ident $update:ident;)*) => {$(
        impl<S> $binary<()> for Operand<S> {
            type Output = ();

            fn $method(self, (): ()) {}
        }

        impl<S> $assign<()> for Operand<S> {
            fn $update(&mut self, (): ()) {}
        }
    )*};
    ($($unary:ident $method:ident),*) => {$(
        impl<S> $unary for Operand<S> {
            type Output = ();

            fn $method(self) {}
        }
    )*};
}

operators!(Neg neg, Not not);
operators! {
    Add add AddAssign add_assign; Sub sub SubAssign sub_assign; Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign; Rem rem RemAssign rem_assign; Shl shl ShlAssign shl_assign;
    Shr shr ShrAssign shr_assign; BitAnd bitand BitAndAssign bitand_assign; BitOr bitor BitOrAssign bitor_assign;
    BitXor bitxor BitXorAssign bitxor_assign;
}

/// Whether the call on an [`Operand`] whose result is in the slot reached the operator.
pub fn reached_operator<T>(_: Slot<T>) -> bool {
    typeid::of::<T>() == typeid::of::<()>()
}

/// What `Type::method` names, and the trait's method.
pub struct Functions<F, G>(pub F, pub G);

pub struct TraitMethod;
pub struct InherentMethod;

impl TraitMethod {
    pub fn is_inherent(self) -> bool {
        false
    }
}

impl InherentMethod {
    pub fn is_inherent(self) -> bool {
        true
    }
}

/// With `OwnedByType`, answers `(&functions).__owner()`. Method lookup tries this one first.
pub trait OwnedByTrait {
    fn __owner(&self) -> TraitMethod {
        TraitMethod
    }
}

pub trait OwnedByType {
    fn __owner(&self) -> InherentMethod {
        InherentMethod
    }
}

impl<F> OwnedByTrait for Functions<F, F> {}
impl<F, G> OwnedByType for &Functions<F, G> {}

#[diagnostic::on_unimplemented(
    message = "the type has an inherent method of this name, which hides the trait's",
    label = "calls would reach different functions on the host and on the device",
    note = "rename one of the two, or add `#[device]` to the inherent impl"
)]
pub trait SameFunction<F> {}

impl<F> SameFunction<F> for F {}

pub fn unshadowed<F, G: SameFunction<F>>(_: F, _: G) {}

/// The author of a function that a user wrote.
pub enum Yours {}

/// The author of one of warpsmith's functions, and of the twins of std's.
pub enum Ours {}

/// A list of authors, in nested pairs, among which is a user.
pub trait AnyYours {}

impl<Rest> AnyYours for (Slot<Yours>, Rest) {}
impl<Rest: AnyYours> AnyYours for (Slot<Ours>, Rest) {}

pub fn author<R, D, P: ?Sized, Author>(_: Slot<Author>, twin: Twin<R, D, P, Author>) -> Twin<R, D, P, Author> {
    twin
}

/// What a probe binds a local's name to, just outside a block that has items.
pub struct Local;

#[diagnostic::on_unimplemented(
    message = "this names an item of the block, which hides the local variable of the same name",
    label = "not the local variable",
    note = "rename the item or the variable"
)]
pub trait IsLocal {}

#[diagnostic::do_not_recommend]
impl IsLocal for Local {}

pub fn still_local(_: impl IsLocal) {}
