//! Borrowed parts of device memory, and the traits that kernels and copies accept.
//!
//! Views follow Rust's borrow rules, so within one operation a written view overlaps no other.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use warpsmith_compiler::request::ViewShape;

use super::buffer::Allocation;
use crate::host::Device;
use crate::host::order::Access;
use crate::{Element, Error, Result};

pub(super) mod sealed {
    pub trait Sealed<T> {}
}

/// Memory that a kernel or copy may read: a [`Buffer`](crate::Buffer), [`PinnedBuffer`](crate::PinnedBuffer),
/// [`ManagedBuffer`](crate::ManagedBuffer), [`View`] or [`ViewMut`].
///
/// ```
/// # use warpsmith::prelude::*;
/// fn sum<T: Number>(stream: &Stream, values: &impl AsView<T>) -> warpsmith::Result<T> {
///     Ok(stream.download(values)?.into_iter().sum())
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let values = stream.upload(&[1, 2, 3, 4])?;
/// assert_eq!(sum(&stream, &values)?, 10);
/// assert_eq!(sum(&stream, &values.slice(2..))?, 7);
/// assert!(sum(&stream, &values.slice(2..5)).is_err());
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub trait AsView<T: Element>: sealed::Sealed<T> {
    /// All of it.
    fn as_view(&self) -> View<'_, T>;

    /// The number of elements.
    fn len(&self) -> usize {
        self.as_view().span.len()
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in `range`.
    ///
    /// A range that does not fit gives an empty view, and any launch or copy given it fails with
    /// [`Error::InvalidRange`].
    fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.as_view().cut(range)
    }
}

/// Memory that a kernel or copy may write: any kind of buffer, or a [`ViewMut`].
///
/// ```
/// # use warpsmith::prelude::*;
/// # let stream = Device::simulator().default_stream();
/// let mut values = stream.upload(&[1, 2, 3, 4])?;
/// let (front, mut back) = values.split_at_mut(2);
/// stream.copy(&front, &mut back)?;
/// stream.fill(&mut values.slice_mut(..1), 9)?;
/// assert_eq!(stream.download(&values)?, [9, 2, 1, 2]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub trait AsViewMut<T: Element>: AsView<T> {
    /// All of it.
    fn as_view_mut(&mut self) -> ViewMut<'_, T>;

    /// The elements in `range`. One that does not fit is treated as in [`slice`](AsView::slice).
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.as_view_mut().0.cut(range))
    }

    /// The elements before `middle`, and the rest. Past the end, both are treated as in [`slice`](AsView::slice).
    fn split_at_mut(&mut self, middle: usize) -> (ViewMut<'_, T>, ViewMut<'_, T>) {
        let all = self.as_view_mut().0;
        (ViewMut(all.cut(..middle)), ViewMut(all.cut(middle..)))
    }
}

/// Which elements of an allocation.
#[derive(Clone, Copy, Debug)]
enum Span {
    Valid {
        first: usize,
        len: usize,
    },
    /// `start..end` was asked of `len` elements.
    Invalid {
        start: usize,
        end: usize,
        len: usize,
    },
}

impl Span {
    fn len(self) -> usize {
        match self {
            Self::Valid { len, .. } => len,
            Self::Invalid { .. } => 0,
        }
    }

    fn cut(self, from: Bound<usize>, to: Bound<usize>) -> Self {
        let Self::Valid { first, len } = self else { return self };
        let start = match from {
            Bound::Included(start) => Some(start),
            Bound::Excluded(before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match to {
            Bound::Included(last) => last.checked_add(1),
            Bound::Excluded(end) => Some(end),
            Bound::Unbounded => Some(len),
        };
        match (start, end) {
            (Some(start), Some(end)) if start <= end && end <= len => {
                Self::Valid { first: first + start, len: end - start }
            }
            _ => Self::Invalid { start: start.unwrap_or(usize::MAX), end: end.unwrap_or(usize::MAX), len },
        }
    }
}

/// A part of a buffer that may be read, like a `&[T]`.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    allocation: &'a Allocation,
    span: Span,
    element: PhantomData<T>,
}

impl<'a, T: Element> View<'a, T> {
    pub(in crate::host) fn whole(allocation: &'a Allocation, len: usize) -> Self {
        Self { allocation, span: Span::Valid { first: 0, len }, element: PhantomData }
    }

    fn cut(self, range: impl RangeBounds<usize>) -> Self {
        Self { span: self.span.cut(range.start_bound().cloned(), range.end_bound().cloned()), ..self }
    }

    pub(in crate::host) fn owner(&self) -> &'a Device {
        &self.allocation.device
    }

    pub(in crate::host) fn shape(&self) -> Result<ViewShape> {
        match self.span {
            Span::Valid { first, len } => {
                Ok(ViewShape { len: len as u64, address: self.allocation.address + (first * size_of::<T>()) as u64 })
            }
            Span::Invalid { start, end, len } => Err(Error::InvalidRange { start, end, len }),
        }
    }

    /// The addresses of its bytes, if it has any.
    pub(in crate::host) fn access(&self, writes: bool) -> Result<Option<Access>> {
        let ViewShape { len, address } = self.shape()?;
        let bytes = address..address + len * size_of::<T>() as u64;
        Ok(self.allocation.id.filter(|_| len > 0).map(|allocation| Access { allocation, bytes, writes }))
    }
}

/// A part of a buffer that may be written, like a `&mut [T]`.
pub struct ViewMut<'a, T>(View<'a, T>);

impl<'a, T: Element> ViewMut<'a, T> {
    pub(in crate::host) fn whole(allocation: &'a mut Allocation, len: usize) -> Self {
        Self(View::whole(allocation, len))
    }

    /// # Safety
    /// No other view of these bytes may be used during `'a`.
    pub(in crate::host) unsafe fn exclusive(view: View<'a, T>) -> Self {
        Self(view)
    }

    /// The same memory for all of `'a`, for an operation that takes over the borrow.
    pub(in crate::host) fn into_view(self) -> View<'a, T> {
        self.0
    }
}

impl<T> sealed::Sealed<T> for View<'_, T> {}
impl<T> sealed::Sealed<T> for ViewMut<'_, T> {}

impl<T: Element> AsView<T> for View<'_, T> {
    fn as_view(&self) -> View<'_, T> {
        *self
    }
}

impl<T: Element> AsView<T> for ViewMut<'_, T> {
    fn as_view(&self) -> View<'_, T> {
        self.0
    }
}

impl<T: Element> AsViewMut<T> for ViewMut<'_, T> {
    fn as_view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0)
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("span", &self.span).field("device", &self.allocation.device).finish()
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewMut").field("span", &self.0.span).field("device", &self.0.allocation.device).finish()
    }
}
