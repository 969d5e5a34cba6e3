//! Finds an inherent method that beats a trait's at the same step of method lookup: a
//! [`Rival`](crate::front::identity::Rival). Only a path can show one, so the macros ask where an impl names its type.

use std::cmp::Ordering;

use crate::front::description::Twin;
use crate::front::probe::Slot;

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
impl<T, E> HasInherent for Result<T, E> {}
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
