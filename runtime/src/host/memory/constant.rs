//! Read-only buffers, of types for which not every bit pattern is a value.
//!
//! Such a type has warpsmith's layout on a device, and not the host's. Nothing can write the buffer or view its bytes,
//! so a kernel finds only values that the host encoded.

use std::fmt;
use std::marker::PhantomData;

use super::arguments::{Arguments, Readable};
use crate::front::{Types, encode_argument};
use crate::host::backend::ALIGNMENT;
use crate::host::{AsView, AsViewMut, Buffer, Device, Stream};
use crate::{Argument, Error, Result};

/// An array in a device's memory that nothing can write, made by [`Stream::upload_constant`].
///
/// A kernel takes it as a `&[T]`, or as a `&T` if it has one item.
pub struct ConstantBuffer<T> {
    bytes: Buffer<u8>,
    /// Where in `bytes` the first item is.
    start: usize,
    len: usize,
    item: PhantomData<fn() -> T>,
}

impl Stream {
    /// A new read-only buffer holding `items`, which may be `bool`s, enums, tuples or any other [`Argument`]. It waits
    /// as [`upload`](Self::upload) does.
    ///
    /// ```
    /// # use warpsmith::prelude::*;
    /// #[kernel]
    /// fn fill_gaps(known: &[Option<f32>], out: &mut [f32]) {
    ///     let i = thread_idx().x;
    ///     out[i] = known[i].unwrap_or(-1.0);
    /// }
    ///
    /// # let stream = Device::simulator().default_stream();
    /// let known = stream.upload_constant(&[Some(2.5), None])?;
    /// let mut out = stream.zeros(2)?;
    /// stream.launch(1, 2, fill_gaps(&known, &mut out))?;
    /// assert_eq!(stream.download(&out)?, [2.5, -1.0]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the device or the host is out of memory.
    pub fn upload_constant<T: Argument>(&self, items: &[T]) -> Result<ConstantBuffer<T>> {
        self.refuse_capture("upload_constant")?;
        let (layout, len) = (T::describe(&mut Types::default()).layout(), items.len());
        let (element_size, align) = (layout.size() as usize, layout.align() as usize);
        let size = (len.checked_mul(element_size).filter(|&size| isize::try_from(size).is_ok()))
            .ok_or(Error::SizeOverflow { len, element_size })?;
        let (mut packed, mut words) = (Vec::new(), Vec::new());
        packed.try_reserve_exact(size).map_err(|_| Error::OutOfMemory { bytes: size, place: "the host".to_owned() })?;
        packed.resize(size, 0);
        for (bytes, item) in packed.chunks_mut(element_size.max(1)).zip(items) {
            words.clear();
            encode_argument(item, &mut words);
            layout.pack(&words, bytes);
        }
        let mut bytes = self.zeros(size + align.saturating_sub(ALIGNMENT))?;
        let address = bytes.as_view().shape()?.address as usize;
        let start = address.next_multiple_of(align) - address;
        self.upload_into(&packed, &mut bytes.slice_mut(start..start + size))?;
        Ok(ConstantBuffer { bytes, start, len, item: PhantomData })
    }
}

impl<T> ConstantBuffer<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds this buffer.
    pub fn device(&self) -> &Device {
        self.bytes.device()
    }
}

// SAFETY: it adds one view, of `len` items in the layout that lowering gives `T`.
unsafe impl<T: Argument> Readable<T> for ConstantBuffer<T> {
    fn __read<'a>(&'a self, to: &mut Arguments<'a>) {
        let index = to.views.len();
        to.view(self.bytes.slice(self.start..), false);
        if let Some(view) = to.views.get_mut(index) {
            view.len = self.len as u64;
        }
    }
}

impl<T> fmt::Debug for ConstantBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConstantBuffer").field("len", &self.len).field("device", self.device()).finish()
    }
}
