//! Tensors, as device code sees them.
//!
//! Every index within a tensor's shape leads to an element of its slice. So an access checks each axis and not the
//! slice, and only the simulator checks that the invariant holds.

use std::ops::{Index, IndexMut};

use warpsmith_macros::{DeviceType, library};

use crate::front::description::{Intrinsic, OnAxes};
use crate::front::form::{Axes, beyond_axis};

/// Memory with a shape and strides, to read. `N` is the number of axes, from 1 to 5.
///
/// The host passes [`buffer.tensor(shape)`](crate::AsView::tensor). The launch knows the shape and the strides, and
/// proves checks from them as it does from a slice's length. Each axis is checked by itself, so `t[[0, width]]` is a
/// fault.
///
/// ```
/// use warpsmith::prelude::*;
///
/// #[kernel]
/// fn copy(from: Tensor<'_, f32, 2>, mut to: TensorMut<'_, f32, 2>) {
///     let Dim3 { x, y, .. } = global_idx();
///     if let Some(&value) = from.get([y, x]) {
///         to[[y, x]] = value;
///     }
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let matrix = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut transposed = stream.zeros(6)?;
/// stream.launch_over((2, 3), copy(matrix.tensor([2, 3]).permute([1, 0]), transposed.tensor_mut([3, 2])))?;
/// assert_eq!(stream.download(&transposed)?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
#[warpsmith_own_host_type]
pub struct Tensor<'a, T, const N: usize> {
    data: &'a [T],
    axes: Axes<N>,
}

/// As [`Tensor`], to write as well. No two of its indices lead to the same element.
///
/// The host passes [`buffer.tensor_mut(shape)`](crate::AsViewMut::tensor_mut).
#[derive(Debug, DeviceType)]
#[warpsmith_own_host_type]
pub struct TensorMut<'a, T, const N: usize> {
    data: &'a mut [T],
    axes: Axes<N>,
}

// A loop over the axes would keep them in memory, where the prover cannot follow them. So each of the next three
// functions has a twin that lowering unrolls.

/// The row-major axes of `shape`, which must fit in `len` elements.
#[track_caller]
fn row_major<const N: usize>(shape: [usize; N], len: usize) -> Axes<N> {
    match Axes::contiguous(shape) {
        Some((axes, count)) if count <= len => axes,
        _ => panic!("a tensor of shape {shape:?} does not fit in {len} elements"),
    }
}

#[library(twins)]
fn row_major<const N: usize>(shape: [usize; N], len: usize) -> Axes<N> {
    intrinsic!(Intrinsic::Axes(OnAxes::RowMajor))
}

/// Where the element or the tensor at `index` starts. `index` has the first `M` axes, and each is checked.
#[track_caller]
fn offset<const N: usize, const M: usize>(axes: Axes<N>, index: [usize; M]) -> usize {
    let mut offset = 0;
    for (axis, (index, len)) in index.into_iter().zip(axes.shape).enumerate() {
        assert!(index < len, "{}", beyond_axis(axis, index as u64, len as u64));
        offset += index * axes.strides[axis];
    }
    offset
}

#[library(twins)]
fn offset<const N: usize, const M: usize>(axes: Axes<N>, index: [usize; M]) -> usize {
    intrinsic!(Intrinsic::Axes(OnAxes::Offset))
}

fn is_within<const N: usize>(axes: Axes<N>, index: [usize; N]) -> bool {
    index.iter().zip(&axes.shape).all(|(index, len)| index < len)
}

#[library(twins)]
fn is_within<const N: usize>(axes: Axes<N>, index: [usize; N]) -> bool {
    intrinsic!(Intrinsic::Axes(OnAxes::IsWithin))
}

#[library]
impl<'a, T, const N: usize> Tensor<'a, T, N> {
    /// The start of `slice` in row-major order: shared memory in a kernel, or a host slice to test a `#[device]`
    /// function.
    ///
    /// # Panics
    /// If `shape` has more elements than `slice`.
    pub fn new(slice: &'a [T], shape: [usize; N]) -> Self {
        Self { axes: row_major(shape, slice.len()), data: slice }
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.axes.shape
    }

    /// How many elements apart the neighbours along each axis are.
    pub fn strides(&self) -> [usize; N] {
        self.axes.strides
    }

    /// The element at `index`, if that is within every axis.
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        if is_within(self.axes, index) {
            // SAFETY: the module's invariant.
            Some(unsafe { self.data.get_unchecked(offset(self.axes, index)) })
        } else {
            None
        }
    }
}

#[library]
impl<'a, T, const N: usize> TensorMut<'a, T, N> {
    /// As [`Tensor::new`].
    pub fn new(slice: &'a mut [T], shape: [usize; N]) -> Self {
        Self { axes: row_major(shape, slice.len()), data: slice }
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.axes.shape
    }

    /// How many elements apart the neighbours along each axis are.
    pub fn strides(&self) -> [usize; N] {
        self.axes.strides
    }

    /// The same tensor, to read.
    pub fn as_tensor(&self) -> Tensor<'_, T, N> {
        Tensor { data: &*self.data, axes: self.axes }
    }

    /// The same tensor for one call, after which this one can be used again.
    pub fn reborrow(&mut self) -> TensorMut<'_, T, N> {
        TensorMut { data: &mut *self.data, axes: self.axes }
    }

    /// The element at `index`, if that is within every axis.
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        self.as_tensor().get(index)
    }

    /// The element at `index`, if that is within every axis.
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        if is_within(self.axes, index) {
            // SAFETY: the module's invariant.
            Some(unsafe { self.data.get_unchecked_mut(offset(self.axes, index)) })
        } else {
            None
        }
    }
}

#[library]
impl<T, const N: usize> Index<[usize; N]> for Tensor<'_, T, N> {
    type Output = T;

    fn index(&self, index: [usize; N]) -> &T {
        // SAFETY: `offset` checks each axis, and the module's invariant does the rest.
        unsafe { self.data.get_unchecked(offset(self.axes, index)) }
    }
}

#[library]
impl<T, const N: usize> Index<[usize; N]> for TensorMut<'_, T, N> {
    type Output = T;

    fn index(&self, index: [usize; N]) -> &T {
        // SAFETY: as for `Tensor`.
        unsafe { self.data.get_unchecked(offset(self.axes, index)) }
    }
}

#[library]
impl<T, const N: usize> IndexMut<[usize; N]> for TensorMut<'_, T, N> {
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: as for `Tensor`.
        unsafe { self.data.get_unchecked_mut(offset(self.axes, index)) }
    }
}

/// Stable Rust cannot write `N - 1` in a type, so `at` is declared for each rank.
macro_rules! ranks {
    ($($rank:literal => $lower:literal: $($axis:literal)*;)*) => {$(
        #[library]
        impl<'a, T> Tensor<'a, T, $rank> {
            /// The tensor at `index` along the first axis, without that axis.
            ///
            /// # Panics
            /// If `index` is beyond the axis.
            pub fn at(&self, index: usize) -> Tensor<'a, T, $lower> {
                let axes = Axes { shape: [$(self.axes.shape[$axis]),*], strides: [$(self.axes.strides[$axis]),*] };
                // SAFETY: an element starts there. If the tensor has none, the offset is 0.
                Tensor { data: unsafe { self.data.get_unchecked(offset(self.axes, [index])..) }, axes }
            }
        }

        #[library]
        impl<T> TensorMut<'_, T, $rank> {
            /// As [`Tensor::at`].
            pub fn at(&self, index: usize) -> Tensor<'_, T, $lower> {
                self.as_tensor().at(index)
            }

            /// As [`Tensor::at`], to write.
            pub fn at_mut(&mut self, index: usize) -> TensorMut<'_, T, $lower> {
                let axes = Axes { shape: [$(self.axes.shape[$axis]),*], strides: [$(self.axes.strides[$axis]),*] };
                // SAFETY: as in `Tensor::at`.
                TensorMut { data: unsafe { self.data.get_unchecked_mut(offset(self.axes, [index])..) }, axes }
            }
        }
    )*};
}

ranks! {
    2 => 1: 1;
    3 => 2: 1 2;
    4 => 3: 1 2 3;
    5 => 4: 1 2 3 4;
}
