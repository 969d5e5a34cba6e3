//! A stream's allocations, copies and fills.
//!
//! An element may have padding, so its bytes are only ever copied, never read as numbers.

use std::any::TypeId;
use std::slice;

use super::backend::Word;
use super::order::Access;
use super::{AsView, AsViewMut, Buffer, Stream, View, ViewMut};
use crate::{Element, Error, Result};

impl Stream {
    /// A new buffer holding a copy of `data`. This waits for the stream's earlier work, but reports none of its faults.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the buffer is filled before it is returned.
        let mut buffer = unsafe { Buffer::uninitialized(self, data.len()) }?;
        self.upload_into(data, &mut buffer)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    /// If its size overflows, or the device is out of memory.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the buffer is filled before it is returned.
        let mut buffer = unsafe { Buffer::uninitialized(self, len) }?;
        if let Some(all) = self.writing(&buffer.as_view_mut())? {
            // SAFETY: we own the buffer, and bytes need no alignment.
            unsafe { self.device().engine().fill(self.lane(), all, Word::U8(0)) }?;
        }
        Ok(buffer)
    }

    /// Waits for this stream and for whatever writes `source`, and gives its contents.
    ///
    /// # Errors
    /// If a kernel that this waited for faulted, or the host is out of memory.
    pub fn download<T: Element>(&self, source: &(impl AsView<T> + ?Sized)) -> Result<Vec<T>> {
        let source = source.as_view();
        let (from, len) = (self.reading(&source)?, source.len());
        let mut data = Vec::<T>::new();
        data.try_reserve_exact(len)
            .map_err(|_| Error::OutOfMemory { bytes: len * size_of::<T>(), place: "the host".to_owned() })?;
        // SAFETY: the source is borrowed and the vector has room for it. Any bits are valid elements.
        unsafe {
            self.device().engine().download(self.lane(), from, data.as_mut_ptr().cast())?;
            data.set_len(len);
        }
        Ok(data)
    }

    /// Copies `data` to `destination`, and is done with `data` on return. It waits as [`upload`](Self::upload) does.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn upload_into<T: Element>(&self, data: &[T], destination: &mut (impl AsViewMut<T> + ?Sized)) -> Result<()> {
        let destination = destination.as_view_mut();
        let to = self.writing(&destination)?;
        same_length(data.len(), destination.len())?;
        // SAFETY: both sides are borrowed, and have the same size.
        to.map_or(Ok(()), |to| unsafe { self.device().engine().upload(self.lane(), data.as_ptr().cast(), to) })
    }

    /// As [`download`](Self::download), into `data`. After a fault, what `data` holds is unspecified.
    ///
    /// # Errors
    /// If the lengths differ, or a kernel that this waited for faulted.
    pub fn download_into<T: Element>(&self, source: &(impl AsView<T> + ?Sized), data: &mut [T]) -> Result<()> {
        let source = source.as_view();
        let from = self.reading(&source)?;
        same_length(source.len(), data.len())?;
        // SAFETY: both sides are borrowed, and have the same size. Any bits are valid elements.
        unsafe { self.device().engine().download(self.lane(), from, data.as_mut_ptr().cast()) }
    }

    /// Queues a copy of `source` to `destination`.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn copy<T: Element>(
        &self,
        source: &(impl AsView<T> + ?Sized),
        destination: &mut (impl AsViewMut<T> + ?Sized),
    ) -> Result<()> {
        let (source, destination) = (source.as_view(), destination.as_view_mut());
        let (from, to) = (self.reading(&source)?, self.writing(&destination)?);
        same_length(source.len(), destination.len())?;
        // SAFETY: both sides are borrowed, one of them mutably so that they cannot overlap, and have the same size.
        from.zip(to).map_or(Ok(()), |(from, to)| unsafe { self.device().engine().copy(self.lane(), from, to) })
    }

    /// Queues setting every element of `destination` to `value`.
    ///
    /// For an array or struct, this first waits as [`upload`](Self::upload) does.
    pub fn fill<T: Element>(&self, destination: &mut (impl AsViewMut<T> + ?Sized), value: T) -> Result<()> {
        let mut destination = destination.as_view_mut();
        let Some(all) = self.writing(&destination)? else { return Ok(()) };
        let fill = |to: Access, word| {
            // SAFETY: each range below is borrowed, and is whole words of a number that is at least as aligned.
            unsafe { self.device().engine().fill(self.lane(), to, word) }
        };
        match number_bytes(&value) {
            Some(&[a]) => return fill(all, Word::U8(a)),
            Some(&[a, b]) => return fill(all, Word::U16(u16::from_le_bytes([a, b]))),
            Some(&[a, b, c, d, ref high @ ..]) if high.is_empty() || high == [a, b, c, d] => {
                return fill(all, Word::U32(u32::from_le_bytes([a, b, c, d])));
            }
            Some(bytes) => {
                for (start, word) in (all.bytes.start..).step_by(4).zip(bytes.as_chunks().0) {
                    fill(Access { bytes: start..start + 4, ..all }, Word::U32(u32::from_le_bytes(*word)))?;
                }
            }
            None => self.upload_into(slice::from_ref(&value), &mut destination.slice_mut(..1))?,
        }
        // The first element is set, and each copy doubles how many are.
        let (len, mut done) = (destination.len(), 1);
        while done < len {
            let count = done.min(len - done);
            let (filled, mut rest) = destination.split_at_mut(done);
            self.copy(&filled.slice(..count), &mut rest.slice_mut(..count))?;
            done += count;
        }
        Ok(())
    }

    fn reading<T: Element>(&self, view: &View<'_, T>) -> Result<Option<Access>> {
        self.device().check_owner(view.owner())?;
        view.access(false)
    }

    fn writing<T: Element>(&self, view: &ViewMut<'_, T>) -> Result<Option<Access>> {
        let view = view.as_view();
        self.device().check_owner(view.owner())?;
        view.access(true)
    }
}

fn same_length(source: usize, destination: usize) -> Result<()> {
    if source == destination { Ok(()) } else { Err(Error::LengthMismatch { source, destination }) }
}

/// The bytes of `value` if it is a number, and so is known to have no padding.
fn number_bytes<T: Element>(value: &T) -> Option<&[u8]> {
    macro_rules! ids {
        ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*] };
    }
    let numbers = ids!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
    // SAFETY: every byte of a number is initialised.
    let bytes = || unsafe { slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) };
    numbers.contains(&TypeId::of::<T>()).then(bytes)
}
