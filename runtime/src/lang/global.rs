//! Variables that live on the device.
//!
//! To lowering, a `Global<T>` is a constant `&mut T` into a hidden parameter, so references to one, and arrays and
//! structs of them, need nothing more.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::{fmt, ptr};

use warpsmith_compiler::ir::Static;
use warpsmith_macros::library;

use crate::front::description::Intrinsic;
use crate::front::ty::Ty;
use crate::front::variant::specimen;
use crate::front::{Encoder, Types};
use crate::{DeviceType, Element};

/// A variable in device memory that all kernels share: CUDA's `__device__` variable.
///
/// Each [`Device`](crate::Device) has its own copy, made with the initial value at first use and kept as long as the
/// device. A launch that names a global is ordered as if it wrote a buffer, so two such launches never overlap.
///
/// ```
/// use warpsmith::prelude::*;
///
/// static COUNT: Global<i32> = Global::new(1);
///
/// #[kernel]
/// fn count() {
///     atomic::add(COUNT.get(), 1);
/// }
///
/// let stream = Device::simulator().default_stream();
/// stream.launch(2, 32, count())?;
/// assert_eq!(stream.read_global(&COUNT)?, 65);
/// # Ok::<(), warpsmith::Error>(())
/// ```
///
/// It must be a `static`. Each use of a `const` would be another variable, so rustc refuses that with "temporary value
/// dropped while borrowed". A `#[device]` function takes one as `&'static Global<T>`.
pub struct Global<T> {
    /// Null until first use, so that a global of zeros takes no room in the executable. Being mutable inside, it also
    /// keeps a borrowed `const` from becoming `'static`.
    definition: AtomicPtr<Static>,
    initial: T,
}

impl<T: Element> Global<T> {
    /// A global that starts as `initial` on each device.
    pub const fn new(initial: T) -> Self {
        Self { definition: AtomicPtr::new(ptr::null_mut()), initial }
    }

    /// The running device's copy. All threads get the same reference, as they do to a buffer.
    ///
    /// # Panics
    /// On the host, which has [`read_global`](crate::Stream::read_global) and
    /// [`write_global`](crate::Stream::write_global) instead.
    #[track_caller]
    pub fn get(&'static self) -> &'static mut T {
        panic!("`Global::get` works only inside a kernel; on the host, use `stream.read_global` or `write_global`")
    }

    /// The same at each call. It owns its bytes, because lowering also meets globals that are temporaries.
    pub(crate) fn definition(&self) -> &'static Static {
        let mut known = self.definition.load(Ordering::Acquire);
        if known.is_null() {
            let fresh = Box::into_raw(Box::new(Static::new(&self.initial)));
            known = match self.definition.compare_exchange(known, fresh, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => fresh,
                Err(first) => {
                    // SAFETY: this is the box made above, which no other thread has seen.
                    drop(unsafe { Box::from_raw(fresh) });
                    first
                }
            };
        }
        // SAFETY: a stored pointer is a box that is never freed or changed.
        unsafe { &*known }
    }
}

#[library(twins)]
impl<T: Element> Global<T> {
    pub fn get(&'static self) -> &'static mut T {
        intrinsic!(Intrinsic::Identity)
    }
}

impl<T: Element> DeviceType for Global<T> {
    const WORDS: usize = 1;

    fn describe(types: &mut Types) -> Ty {
        T::describe(types).reference(true)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        out.global(self.definition());
    }

    fn specimen(_: usize) -> Option<Box<Self>> {
        Some(Box::new(Self::new(*specimen::<T>(0)?)))
    }
}

impl<T> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Global").finish_non_exhaustive()
    }
}
