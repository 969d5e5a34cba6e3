//! What `#[derive(DeviceType)]` knows of a type beyond its fields.

use std::any::TypeId;

use super::description::Callee;

#[derive(Clone, Copy)]
pub struct Declaration {
    /// Two types of one name and shape still differ in this.
    pub(super) id: TypeId,
    module: &'static str,
    /// For each field of a struct.
    visibilities: &'static [Visibility],
    /// Whether `Clone` is derived. Any other impl may do more than copy.
    pub(super) derives_clone: bool,
    /// The twin of a `#[device] impl Default`.
    pub(super) default: Option<fn() -> Callee>,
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
    pub fn of<T>(
        module: &'static str,
        visibilities: &'static [Visibility],
        derives_clone: bool,
        default: Option<fn() -> Callee>,
    ) -> Self {
        Self { id: typeid::of::<T>(), module, visibilities, derives_clone, default }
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

/// Stands in for the constant that `#[device] impl Default` adds to a type, where there is none.
pub trait HostDefault {
    const __DEVICE_DEFAULT: Option<fn() -> Callee> = None;
}

impl<T: ?Sized> HostDefault for T {}
