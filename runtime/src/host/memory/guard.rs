//! Slices of pinned and managed memory, for the host to use.
//!
//! A guard exists only once conflicting work has finished. Its borrow then keeps launches and copies away, and its hold
//! in the engine keeps replays away. Forgetting one leaves the hold in place, which only refuses more.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{ptr, slice};

use crate::host::order::Access;
use crate::host::{Device, View, ViewMut};
use crate::{Element, Result};

struct Guard<'a, T> {
    device: &'a Device,
    /// Absent when there are no bytes.
    access: Option<Access>,
    address: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<'a, T: Element> Guard<'a, T> {
    fn new(view: View<'a, T>, writes: bool) -> Result<Self> {
        let (device, shape, access) = (view.owner(), view.shape()?, view.access(writes)?);
        device.refuse_capture(if writes { "write" } else { "read" })?;
        access.iter().try_for_each(|access| device.engine().guard(access))?;
        Ok(Self { device, access, address: shape.address as usize, len: shape.len as usize, element: PhantomData })
    }
}

impl<T> Guard<'_, T> {
    fn start(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.address)
    }

    fn as_slice(&self) -> &[T] {
        // SAFETY: the memory is borrowed, aligned and mapped for the host, and was zeroed; any bits are valid elements.
        // Earlier writers have finished, and no other can be issued.
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        if let Some(access) = &self.access {
            // SAFETY: this is the guard that was given, and its slices borrowed it.
            unsafe { self.device.engine().unguard(access) };
        }
    }
}

/// Elements of a [`PinnedBuffer`](crate::PinnedBuffer) or [`ManagedBuffer`](crate::ManagedBuffer), as a `&[T]`.
///
/// While it lives, replaying a graph that writes them is an error. A forgotten guard lives for good.
pub struct ReadGuard<'a, T>(Guard<'a, T>);

impl<'a, T: Element> ReadGuard<'a, T> {
    /// # Safety
    /// The view must be of pinned or managed memory.
    pub(super) unsafe fn new(view: View<'a, T>) -> Result<Self> {
        Guard::new(view, false).map(Self)
    }
}

/// Elements of a [`PinnedBuffer`](crate::PinnedBuffer) or [`ManagedBuffer`](crate::ManagedBuffer), as a `&mut [T]`.
///
/// While it lives, replaying a graph that uses them is an error. A forgotten guard lives for good.
pub struct WriteGuard<'a, T>(Guard<'a, T>);

impl<'a, T: Element> WriteGuard<'a, T> {
    /// # Safety
    /// The view must be of pinned or managed memory.
    pub(super) unsafe fn new(view: ViewMut<'a, T>) -> Result<Self> {
        Guard::new(view.into_view(), true).map(Self)
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`. The borrow is mutable, and earlier readers have finished too.
        unsafe { slice::from_raw_parts_mut(self.0.start(), self.0.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_slice().fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_slice().fmt(f)
    }
}
