//! Buffers that both a device and the host can address: pinned and managed memory.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::{fmt, ptr};

use super::buffer::Allocation;
use super::view::sealed::Sealed;
use crate::host::backend::Memory;
use crate::host::order::StreamId;
use crate::host::{AsView, AsViewMut, Device, ReadGuard, View, ViewMut, WriteGuard};
use crate::{Element, Result};

macro_rules! host_buffer {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// Kernels, copies and fills take it as they do a [`Buffer`](crate::Buffer), and the host reaches it through
        /// [`read`](Self::read) and [`write`](Self::write). Dropping it does not wait for queued work: the memory is
        /// freed by a later call that finds the device idle or needs the room.
        pub struct $name<T> {
            allocation: Allocation,
            len: usize,
            element: PhantomData<T>,
        }

        impl<T: Element> $name<T> {
            /// Waits for the queued work that writes `range`, on any stream, and gives those elements.
            ///
            /// # Errors
            /// If the range does not fit, a kernel that the elements depend on faulted, or this thread is capturing.
            pub fn read(&self, range: impl RangeBounds<usize>) -> Result<ReadGuard<'_, T>> {
                // SAFETY: the host can address this memory.
                unsafe { ReadGuard::new(self.slice(range)) }
            }

            /// Waits for the queued work that reads or writes `range`, and gives those elements to change.
            ///
            /// # Errors
            /// As [`read`](Self::read).
            pub fn write(&mut self, range: impl RangeBounds<usize>) -> Result<WriteGuard<'_, T>> {
                // SAFETY: the host can address this memory.
                unsafe { WriteGuard::new(self.slice_mut(range)) }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len == 0
            }

            /// The device that made this buffer.
            pub fn device(&self) -> &Device {
                &self.allocation.device
            }
        }

        impl<T> Sealed<T> for $name<T> {}

        impl<T: Element> AsView<T> for $name<T> {
            fn as_view(&self) -> View<'_, T> {
                View::whole(&self.allocation, self.len)
            }
        }

        impl<T: Element> AsViewMut<T> for $name<T> {
            fn as_view_mut(&mut self) -> ViewMut<'_, T> {
                ViewMut::whole(&mut self.allocation, self.len)
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut buffer = f.debug_struct(stringify!($name));
                buffer.field("len", &self.len).field("device", &self.allocation.device).finish()
            }
        }
    };
}

host_buffer! {
    /// An array in page-locked host memory, made by [`Device::pinned`]. Copies between it and a device run at the full
    /// speed of the bus, while the host and kernels go on.
    PinnedBuffer
}

host_buffer! {
    /// An array whose pages move to whichever of the host and the device touches them, made by [`Device::managed`].
    ManagedBuffer
}

impl Device {
    /// A new pinned buffer of `len` elements whose bytes are all zero.
    ///
    /// ```
    /// # use warpsmith::prelude::*;
    /// # let stream = Device::simulator().default_stream();
    /// let mut staging = stream.device().pinned::<u8>(4)?;
    /// staging.write(..)?.copy_from_slice(b"warp");
    /// let mut bytes = stream.zeros(4)?;
    /// stream.copy(&staging, &mut bytes)?;
    /// // This waits for the copy, so it cannot spoil it.
    /// staging.write(..)?.fill(0);
    /// assert_eq!(stream.download(&bytes)?, b"warp");
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    /// If its size overflows, or there is no room. Pinned, managed and simulated memory may together take half of the
    /// host's.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        Ok(PinnedBuffer { allocation: self.zeroed::<T>(Memory::Pinned, len)?, len, element: PhantomData })
    }

    /// A new managed buffer of `len` elements whose bytes are all zero.
    ///
    /// Where the host may not touch managed memory while a kernel runs, as on Windows and WSL, this is pinned memory.
    ///
    /// ```
    /// # use warpsmith::prelude::*;
    /// # let stream = Device::simulator().default_stream();
    /// let mut values = stream.device().managed::<i32>(3)?;
    /// stream.fill(&mut values.slice_mut(1..), -1)?;
    /// assert_eq!(*values.read(..)?, [0, -1, -1]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`pinned`](Self::pinned), or if this and the other managed buffers together exceed the GPU's free memory:
    /// oversubscribing can hang it.
    pub fn managed<T: Element>(&self, len: usize) -> Result<ManagedBuffer<T>> {
        Ok(ManagedBuffer { allocation: self.zeroed::<T>(Memory::Managed, len)?, len, element: PhantomData })
    }

    fn zeroed<T: Element>(&self, memory: Memory, len: usize) -> Result<Allocation> {
        let allocation = Allocation::new::<T>(self, StreamId::DEFAULT, memory, len)?;
        // SAFETY: the memory is new, aligned, mapped for the host, and has room for `len` elements.
        unsafe { ptr::with_exposed_provenance_mut::<T>(allocation.address as usize).write_bytes(0, len) };
        Ok(allocation)
    }
}
