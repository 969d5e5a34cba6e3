//! Shared memory. `#[kernel]` and `#[device]` read the macro themselves; its expansion only types the plain function.

use super::only_on_device;
use crate::Element;

/// Memory that the threads of one block share. It starts uninitialised.
///
/// `shared![T; n]` is a `&mut [T]`, and `shared![T]` a `&mut T`. Each `shared!` in the source is one array, however
/// often it runs.
///
/// `n` is a constant, or any expression without loops of by-value parameters, slice lengths, `block_dim()` and
/// `grid_dim()`. The launch works out the bytes, for every `shared!` whether or not a thread reaches it, and is refused
/// if a length overflows or the total is more than the device has.
///
/// ```
/// use warpsmith::prelude::*;
///
/// #[kernel]
/// fn reverse(values: &mut [u32]) {
///     let staged = shared![u32; 64];
///     let t = thread_idx().x;
///     staged[t] = values[t];
///     sync_threads();
///     values[t] = staged[63 - t];
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let mut values = stream.upload(&Vec::from_iter(0..64))?;
/// stream.launch(1, 64, reverse(&mut values))?;
/// assert_eq!(stream.download(&values.slice(..3))?, [63, 62, 61]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        $crate::__private::shared_slice::<$element>($len)
    };
    ($element:ty) => {
        $crate::__private::shared_value::<$element>()
    };
}

/// What `shared![T; n]` is on the host.
#[track_caller]
pub fn shared_slice<'a, T: Element>(_len: usize) -> &'a mut [T] {
    only_on_device("shared!")
}

/// What `shared![T]` is on the host.
#[track_caller]
pub fn shared_value<'a, T: Element>() -> &'a mut T {
    only_on_device("shared!")
}
