//! Values whose types are no `DeviceType`s: a constructor, as in `.map(Some)`, and a struct that holds a closure.
//!
//! Each question has a trait for device types, which method lookup tries first, and a trait for the rest.

use std::any::type_name;
use std::marker::PhantomData;

use super::description::{Callee, Describe, Description, Fact, Intrinsic, Source};
use super::identity::{Choice, without_generics};
use super::probe::{Slot, describe, opaque};
use super::query::{Query, Reply};
use super::ty::Ty;
use super::variant::Sampler;
use super::{DeviceType, Types};

/// A generic struct with `#[derive(DeviceType)]`, whatever its arguments are.
#[diagnostic::on_unimplemented(
    message = "device code cannot use `{Self}`",
    label = "not a device type",
    note = "for a struct or enum of your own, add `#[derive(DeviceType)]`",
    note = "for a type of another crate, copy its numbers into a struct of your own",
    note = "an enum can hold a closure if its type parameter has an `Fn` bound"
)]
pub trait Outline {
    /// Each field that depends on a type parameter is hidden.
    fn outline(types: &mut Types) -> Ty;
}

/// A function that returns a device type. `Arguments` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "device code cannot use `{Self}`",
    label = "not a device type",
    note = "for a struct or enum of your own, add `#[derive(DeviceType)]`",
    note = "for a type of another crate, copy its numbers into a struct of your own"
)]
pub trait Makes<Arguments> {
    type Made: DeviceType;
}

/// The most fields of a constructor that is used as a value.
const MOST_FIELDS: usize = 6;

macro_rules! makers {
    ($(($($arg:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<F: Fn($($arg),*) -> R, $($arg,)* R: DeviceType> Makes<($($arg,)*)> for F {
            type Made = R;
        }
    )*};
}
makers!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E G));

struct Constructor<F, R>(PhantomData<(F, R)>);

impl<F, R: DeviceType> Describe for Constructor<F, R> {
    fn describe() -> Description {
        // A constructor has the path of its struct, or of its enum and then its variant. No other function can.
        let (path, owner) = (without_generics(type_name::<F>()), without_generics(type_name::<R>()));
        let path = path.trim_end_matches("::{{constructor}}");
        let variant = path.strip_prefix(&owner).map(|rest| rest.trim_start_matches("::"));
        let last = path.rsplit("::").next().unwrap_or_default();
        let name = type_name::<F>().matches(last).next().unwrap_or_default();
        let source = match variant.filter(|_| size_of::<F>() == 0) {
            Some("") => Source::Intrinsic(Intrinsic::Construct("")),
            Some(_) => Source::Intrinsic(Intrinsic::Construct(name)),
            None => Source::Refused(
                "this is a function, but its name is a constructor's; give it a name in lower case".to_owned(),
            ),
        };
        describe(name, &[opaque as fn(&mut Types) -> Ty; MOST_FIELDS], R::describe, source)
    }
}

pub trait Described<T: DeviceType> {
    /// For a struct or variant that is being built or matched.
    fn built(&self) -> Fact {
        Fact::Sampled(T::describe, Sampler::of::<T>())
    }

    /// For a path with a capital letter.
    fn named(&self) -> Fact {
        Fact::Type(T::describe)
    }

    fn answer(&self, query: Query<'_>, value: &T) -> Reply {
        query.value(super::probe::slot(), value)
    }
}

pub trait Undescribed<T> {
    fn built(&self) -> Fact
    where
        T: Outline,
    {
        Fact::Type(T::outline)
    }

    fn named<Arguments>(&self) -> Fact
    where
        T: Makes<Arguments>,
    {
        Fact::Callee(Callee::of::<Constructor<T, T::Made>>(), Choice::Trusted)
    }

    fn answer(&self, _: Query<'_>, _: &T) -> Reply {
        Reply::Unknown
    }
}

impl<T: DeviceType> Described<T> for Slot<T> {}
impl<T> Undescribed<T> for &Slot<T> {}
