//! The functions that a twin calls.
//!
//! Those in the first half appear in the probe, which never runs: they exist for their signatures, which carry types
//! into slots. Several give `&mut T` for the probe to dereference, because rustc would otherwise take `T` from the type
//! that the context expects, and the coercion that the user's code has there would fail. Those in the second half do
//! run, and turn slots into facts.

use std::marker::PhantomData;

use super::description::{Callee, Describe, Description, Fact, Twin, conjure};
pub use super::description::{Intrinsic, Source};
use super::device_type::DescribeType;
use super::encode::Encoded;
use super::syntax::Function;
pub use super::ty::Ty;
pub use super::{Decoder, Encoder, Printable, Types};
use super::{DeviceType, Element};

/// Holds a type that rustc infers.
pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

pub fn slot<T>() -> Slot<T> {
    Slot(PhantomData)
}

pub fn slot_of<T>(_: &T) -> Slot<T> {
    slot()
}

pub fn never<T>() -> T {
    unreachable!("a probe never runs")
}

pub fn value_of<T>(_: Slot<T>) -> T {
    never()
}

pub fn body<R>(_: Slot<R>, _: impl FnOnce() -> R) {}

pub fn tag<T>(_: Slot<T>, value: T) -> T {
    value
}

pub fn evaluate<'a, T, F: Fn(Slot<T>) -> Encoded>(_: Slot<(T, F)>, _: F) -> &'a mut T {
    never()
}

pub fn call<'a, R, D>(_: Slot<D>, _: Twin<R, D>) -> &'a mut R {
    never()
}

pub fn operand<'a, T>(_: Slot<T>, _: &T) -> &'a mut T {
    never()
}

pub struct Operands<L: ?Sized, R: ?Sized>(PhantomData<L>, PhantomData<R>);

pub fn left<'a, L: ?Sized, R: ?Sized>(_: Slot<Operands<L, R>>, _: &L) -> &'a mut L {
    never()
}

pub fn right<'a, L: ?Sized, R: ?Sized>(_: Slot<Operands<L, R>>, _: &R) -> &'a mut R {
    never()
}

#[diagnostic::on_unimplemented(
    message = "device code cannot index `{Self}`",
    label = "not a slice or an array",
    note = "an `Index` or `Deref` impl is host code; write a `#[device]` method that returns the reference"
)]
pub trait Indexable {}

impl<T> Indexable for [T] {}
impl<T, const N: usize> Indexable for [T; N] {}
#[diagnostic::do_not_recommend]
impl<T: Indexable + ?Sized> Indexable for &T {}
#[diagnostic::do_not_recommend]
impl<T: Indexable + ?Sized> Indexable for &mut T {}

pub fn indexed<'a, T: Indexable + ?Sized>(_: &T) -> &'a mut T {
    never()
}

#[diagnostic::on_unimplemented(
    message = "device code cannot dereference `{P}`",
    label = "not a reference",
    note = "a `Deref` impl is host code; write a `#[device]` method that returns the reference"
)]
pub trait Reference<P> {}

impl<T: ?Sized> Reference<&T> for () {}
impl<T: ?Sized> Reference<&mut T> for () {}

/// The bound is not on `P` itself, or rustc would advise `*&x`.
pub fn pointer<P>(pointer: P) -> P
where
    (): Reference<P>,
{
    pointer
}

pub fn shared_slice<'a, T: Element>(_: Slot<T>, _len: usize) -> &'a mut [T] {
    never()
}

pub fn shared_value<'a, T: Element>(_: Slot<T>) -> &'a mut T {
    never()
}

pub fn format<A: Printable, F: Fn(A::Owned) -> String>(_: Slot<(A, F)>, _: A, _: F) {}

/// Holds for a function and its twin. `Signature` only keeps the impls apart.
pub trait Twins<Signature, D> {}

macro_rules! twins {
    ($(($($arg:ident)*))*) => {$(
        impl<F, G, $($arg,)* R, D> Twins<fn($($arg),*) -> R, D> for (F, G)
        where
            F: Fn($($arg),*) -> R,
            G: Fn($($arg),*) -> Twin<R, D>,
        {
        }
    )*};
}
twins!(() (A) (A B) (A B C) (A B C E) (A B C E H) (A B C E H I));

pub fn function<F, G, Signature, D>(_: Slot<D>, function: F, _twin: G) -> F
where
    (F, G): Twins<Signature, D>,
{
    function
}

/// For a call of `min`, `swap` and the like, whose twin is std's unless the function is `#[device]`.
pub fn maybe_std<F, A, B, R, D>(_: F, _twin: impl Fn(A, B) -> Twin<R, D>) -> fn(A, B) -> Twin<R, MaybeStd<F, D>>
where
    F: Fn(A, B) -> R,
{
    never()
}

/// Describes as `D`, unless `F` is a host function that only shares its name with std's.
pub struct MaybeStd<F, D>(PhantomData<(F, D)>);

impl<F, D: Describe> Describe for MaybeStd<F, D> {
    fn describe() -> Description {
        let (mut description, path) = (D::describe(), std::any::type_name::<F>());
        let is_ours = matches!(&description.source, Source::Tree(tree, _) if tree.is_library);
        if is_ours && !["core::", "warpsmith::"].iter().any(|root| path.starts_with(root)) {
            description.source = Source::Refused(format!("`{path}` is a host function; add `#[device]` to it"));
        }
        description
    }
}

#[diagnostic::on_unimplemented(
    message = "the type has an inherent method of this name, which hides the trait's",
    label = "calls would reach different functions on the host and on the device",
    note = "rename one of the two, or add `#[device]` to the inherent impl"
)]
pub trait SameFunction<F> {}

impl<F> SameFunction<F> for F {}

/// What `Type::method` names, and the trait's method.
pub struct Functions<F, G>(pub F, pub G);

pub struct TraitMethod;
pub struct InherentMethod;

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

pub fn unshadowed<F, G: SameFunction<F>>(_: F, _: G) {}

pub fn twin<R, D: Fn() -> Description + Copy>(_: Slot<R>, _: D) -> Twin<R, D> {
    Twin::NEW
}

pub fn describe(name: &'static str, params: &[DescribeType], result: DescribeType, source: Source) -> Description {
    Description { name, params: params.to_vec(), result, source, ptx: None }
}

pub fn source(tree: &'static Function, facts: &[Fact]) -> Source {
    Source::Tree(tree, facts.to_vec())
}

pub fn opaque(_: &mut Types) -> Ty {
    Ty::Opaque
}

pub fn type_of<T: DeviceType>(_: Slot<T>) -> DescribeType {
    T::describe
}

pub fn ty<T: DeviceType>(_: Slot<T>) -> Fact {
    Fact::Type(T::describe)
}

pub fn callee<D: Describe>(_: Slot<D>) -> Fact {
    Fact::Callee(Callee::of::<D>())
}

/// The fact for the twin that `_call` would call.
pub fn callee_of<R, D: Describe>(_call: impl FnOnce() -> Twin<R, D>) -> Fact {
    callee::<D>(slot())
}

pub fn read<T: DeviceType>(_: Slot<T>, value: &T) -> Encoded {
    Encoded::of(value)
}

pub fn constant<T: DeviceType, F: Fn(Slot<T>) -> Encoded + Copy>(_: Slot<(T, F)>) -> Fact {
    Fact::Constant(T::describe, || conjure::<F>()(slot()))
}

pub fn message<A: Printable, F: Fn(A::Owned) -> String + Copy>(_: Slot<(A, F)>) -> Fact {
    Fact::Message(|words| conjure::<F>()(A::decode(words)))
}

/// A fieldless enum.
pub trait Variants: Sized {
    fn all() -> Vec<Self>;
}

/// The twin of a comparison whose answers come from the host.
pub fn tabulated<T: Variants + DeviceType, F: Fn(&T, &T) -> bool + Copy>(compare: F) -> Twin<bool, impl Describe> {
    twin(slot(), move || {
        let all = T::all();
        let table = all.iter().flat_map(|a| all.iter().map(move |b| compare(a, b))).collect();
        describe("comparison", &[<&T>::describe, <&T>::describe], bool::describe, Source::Table(table))
    })
}

/// The twin of std's conversion of a type into itself.
pub fn identity<T: DeviceType>() -> Twin<T, impl Describe> {
    twin(slot(), || describe("from", &[T::describe], T::describe, Source::Intrinsic(Intrinsic::Identity)))
}
