//! What `#[derive(DeviceType)]` knows of a type beyond its fields.

use std::any::TypeId;

use super::description::Lookup;

#[derive(Clone, Copy)]
pub struct Declaration {
    /// Two types of one name and shape still differ in this.
    pub(super) id: TypeId,
    pub(super) module: &'static str,
    /// For each field of a struct.
    pub(super) visibilities: &'static [Visibility],
    /// Whether `Clone` is derived. Any other impl may do more than copy.
    pub(super) derives_clone: bool,
    pub(super) impls: Impls,
    /// Whether this is the [`Outline`](super::values::Outline) of a struct that rustc cannot describe.
    pub(super) is_outline: bool,
}

/// The twins from a type's `#[device]` impls of the traits that lowering calls unasked.
#[derive(Clone, Copy)]
pub struct Impls {
    pub default: Lookup,
    pub clone: Lookup,
    pub deref: Lookup,
    pub deref_mut: Lookup,
}

/// The module within which a field can be named, relative to the module of its struct.
#[derive(Clone, Copy)]
pub enum Visibility {
    /// The ancestor whose path has this many segments: 0 for `pub`, and 1 for `pub(crate)`.
    Depth(usize),
    /// The ancestor this many levels up: 0 for a private field, and 1 for `pub(super)`.
    Up(usize),
}

impl Declaration {
    pub fn of<T>(module: &'static str, visibilities: &'static [Visibility], derives_clone: bool, impls: Impls) -> Self {
        Self { id: typeid::of::<T>(), module, visibilities, derives_clone, impls, is_outline: false }
    }

    /// Whether code in `module` can name the field at `index`.
    pub(super) fn is_visible(&self, index: usize, module: &str) -> bool {
        let depth = match self.visibilities.get(index) {
            Some(&Visibility::Depth(depth)) => depth,
            Some(&Visibility::Up(levels)) => self.module.split("::").count().saturating_sub(levels),
            None => return false,
        };
        self.module.split("::").take(depth).eq(module.split("::").take(depth))
    }
}

/// Stands in for the constants that `#[device]` impls add to a type, where there are none.
pub trait HostImpls {
    const __DEVICE_DEFAULT: Lookup = None;
    const __DEVICE_CLONE: Lookup = None;
    const __DEVICE_DEREF: Lookup = None;
    const __DEVICE_DEREF_MUT: Lookup = None;
}

impl<T: ?Sized> HostImpls for T {}
