//! The twins of comparisons that `#[derive]` wrote.

use super::DeviceType;
use super::description::{Callee, Describe, Source, Twin};
use super::identity::{Identity, Rival};
use super::lookup::Ours;
use super::probe::{describe, slot, twin};

/// A fieldless enum.
pub trait Variants: Sized {
    fn all() -> Vec<Self>;
}

/// The twin of the comparison `name` of a fieldless enum, whose answers come from the host.
pub fn tabulated<'a, T: Variants + DeviceType>(
    name: impl Fn() -> &'static str + Copy,
    compare: impl Fn(&T, &T) -> bool + Copy,
) -> Twin<bool, impl Describe, &'a T, Ours> {
    twin(slot(), move || {
        let all = T::all();
        let table = all.iter().flat_map(|a| all.iter().map(move |b| compare(a, b))).collect();
        let description = describe(name(), &[<&T>::describe, <&T>::describe], bool::describe, Source::Table(table));
        description.with_identity(Identity { rival: T::rival(name()), ..Identity::MIRRORED })
    })
}

/// The twin of a comparison that goes field by field. `parts` gives its name, its rival, and each field's twin.
pub fn fieldwise<'a, T: DeviceType, R: DeviceType>(
    parts: impl Fn() -> (&'static str, Rival, Vec<Option<Callee>>) + Copy,
) -> Twin<R, impl Describe, &'a T, Ours> {
    twin(slot(), move || {
        let (name, rival, fields) = parts();
        let description = describe(name, &[<&T>::describe, <&T>::describe], R::describe, Source::Derived(fields));
        description.with_identity(Identity { rival, ..Identity::MIRRORED })
    })
}
