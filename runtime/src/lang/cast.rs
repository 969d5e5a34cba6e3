//! Reading the bytes of elements as elements of another type.
//!
//! Any bits are a valid element, so only size, alignment and padding can stand in the way.

use warpsmith_macros::library;

use crate::Element;
use crate::front::Types;
use crate::front::description::Intrinsic;

/// The name of `T`, if it has padding, which must never be read as a number.
pub(crate) fn padded<T: Element>() -> Option<&'static str> {
    T::describe(&mut Types::default()).layout().has_padding().then(std::any::type_name::<T>)
}

#[track_caller]
fn refuse_padding<T: Element>() {
    if let Some(name) = padded::<T>() {
        panic!("a cast would show the padding in `{name}` as numbers");
    }
}

/// How many `U`s the bytes of `slice` are.
#[track_caller]
fn cast_len<T: Element, U: Element>(slice: &[T]) -> usize {
    let (bytes, size, align) = (size_of_val(slice), size_of::<U>(), align_of::<U>());
    refuse_padding::<T>();
    assert!(bytes.checked_rem(size) == Some(0), "a slice of {bytes} bytes was cast to elements of {size} bytes");
    assert!(slice.as_ptr().cast::<U>().is_aligned(), "a slice was cast to elements that are aligned to {align} bytes");
    bytes / size
}

/// The same bytes as a slice of another element type. `T` may have no padding.
///
/// ```
/// use warpsmith::prelude::*;
///
/// #[kernel]
/// fn count_bits(bytes: &[u8], total: &mut u32) {
///     let words = cast_slice::<u8, u32>(bytes);
///     atomic::add(total, words[thread_idx().x].count_ones());
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let (bytes, mut total) = (stream.upload(&[3u8; 8])?, stream.zeros(1)?);
/// stream.launch(1, 2, count_bits(&bytes, &mut total))?;
/// assert_eq!(stream.download(&total)?, [16]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
///
/// # Panics
/// If the bytes are not a whole number of `U`s, or are not aligned for one. A launch leaves out each of these checks
/// that it can prove.
#[track_caller]
pub fn cast_slice<T: Element, U: Element>(slice: &[T]) -> &[U] {
    let len = cast_len::<T, U>(slice);
    // SAFETY: these are the slice's own bytes, which are initialised and aligned, and any bits are a `U`.
    unsafe { std::slice::from_raw_parts(slice.as_ptr().cast(), len) }
}

#[library(twins)]
pub fn cast_slice<T: Element, U: Element>(slice: &[T]) -> &[U] {
    intrinsic!(Intrinsic::CastSlice)
}

/// As [`cast_slice`], to write. Here `U` may have no padding either.
#[track_caller]
pub fn cast_slice_mut<T: Element, U: Element>(slice: &mut [T]) -> &mut [U] {
    let len = cast_len::<T, U>(slice);
    refuse_padding::<U>();
    // SAFETY: as in `cast_slice`. Writing a `U` leaves every byte initialised, and any bits are a `T`.
    unsafe { std::slice::from_raw_parts_mut(slice.as_mut_ptr().cast(), len) }
}

#[library(twins)]
pub fn cast_slice_mut<T: Element, U: Element>(slice: &mut [T]) -> &mut [U] {
    intrinsic!(Intrinsic::CastSlice)
}

/// The same bits as another element type of the same size. `T` may have no padding.
///
/// ```
/// assert_eq!(warpsmith::bit_cast::<u32, [u8; 4]>(0x0403_0201), [1, 2, 3, 4]);
/// ```
#[track_caller]
pub fn bit_cast<T: Element, U: Element>(value: T) -> U {
    const { assert!(size_of::<T>() == size_of::<U>(), "`bit_cast` needs two types of the same size") };
    refuse_padding::<T>();
    // SAFETY: the sizes are equal, every byte is initialised, and any bits are a `U`.
    unsafe { std::mem::transmute_copy(&value) }
}

#[library(twins)]
pub fn bit_cast<T: Element, U: Element>(value: T) -> U {
    intrinsic!(Intrinsic::Transmute)
}
