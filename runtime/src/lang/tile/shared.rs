//! Windows of tensors, and the pipelines that bring them to shared memory. Lowering relies on the order of their fields.

use std::marker::PhantomData;

use warpsmith_compiler::ir::Scalar;
use warpsmith_macros::library;

use super::sealed::Sealed;
use super::{Factor, kernel_only};
use crate::front::description::{Intrinsic, OnTiles};
use crate::front::ty::{Kind, Ty};
use crate::{DeviceType, Tensor};

/// `R` rows and `C` columns of a matrix, from [`Tensor::window`]. Past an edge of the matrix it reads as zero.
#[derive(Clone, Copy, Debug, DeviceType)]
#[warpsmith_own_host_type]
pub struct Window<'a, T, const R: usize, const C: usize> {
    tensor: Tensor<'a, T, 2>,
    row: usize,
    column: usize,
    /// It takes no room, and shows lowering the size.
    size: [[(); C]; R],
}

/// A window that has arrived in shared memory, as a factor for [`Tile::add_product`](super::Tile::add_product).
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Shared<'s, T, const R: usize, const C: usize> {
    step: u32,
    window: u32,
    is_transposed: bool,
    borrow: PhantomData<&'s T>,
}

/// Windows that are on their way to shared memory, from [`pipeline`].
#[derive(Debug)]
pub struct Pipeline<W>(PhantomData<W>);

kernel_only!([W] Pipeline<W>, |_| {
    let fields = [("handle", Scalar::U32), ("steps", Scalar::U64), ("asked", Scalar::U64)];
    Ty::structure("Pipeline", Kind::Plain, fields.map(|(name, ty)| (name.to_owned(), Ty::Scalar(ty))).into())
});

/// What one step of a pipeline loads: a [`Window`], or a tuple of up to four of these. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot load `{Self}`",
    label = "not a window or a tuple of windows",
    note = "have its closure give `tensor.window::<R, C>(row, column)`"
)]
pub trait Windows: DeviceType + Sealed {
    /// The same, with a [`Shared`] for each window.
    type Loaded<'s>: DeviceType
    where
        Self: 's;
}

impl<T: Factor, const R: usize, const C: usize> Sealed for Window<'_, T, R, C> {}

impl<T: Factor, const R: usize, const C: usize> Windows for Window<'_, T, R, C> {
    type Loaded<'s>
        = Shared<'s, T, R, C>
    where
        Self: 's;
}

macro_rules! tuples {
    ($($($part:ident)*;)*) => {$(
        impl<$($part: Windows),*> Sealed for ($($part,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($part: Windows),*> Windows for ($($part,)*) {
            type Loaded<'s> = ($($part::Loaded<'s>,)*) where Self: 's;
        }
    )*};
}

tuples! { A B; A B C; A B C D; }

/// Starts to load `windows(0)`, `windows(1)` and so on for `steps` steps, as many ahead as fit in shared memory.
///
/// The closure runs ahead of time, so it may only compute and read parameters.
///
/// # Panics
/// If `steps` is more than 2^22.
#[library]
pub fn pipeline<W: Windows>(steps: usize, windows: impl Fn(usize) -> W) -> Pipeline<W> {
    intrinsic!(Intrinsic::Tile(OnTiles::Open { is_single: false }))
}

#[library(twins)]
fn single<W: Windows>(steps: usize, windows: impl Fn(usize) -> W) -> Pipeline<W> {
    intrinsic!(Intrinsic::Tile(OnTiles::Open { is_single: true }))
}

/// As [`Pipeline::next`], with any lifetime.
#[library(twins)]
fn only_step<'s, T: Factor, const R: usize, const C: usize>(
    pipeline: &mut Pipeline<Window<'_, T, R, C>>,
) -> Option<Shared<'s, T, R, C>> {
    intrinsic!(Intrinsic::Tile(OnTiles::Next))
}

#[library]
impl<W: Windows> Pipeline<W> {
    /// Waits for the next step, if there is one. Its tiles borrow the pipeline, since the one after will overwrite them.
    #[allow(clippy::should_implement_trait, reason = "an iterator's items cannot borrow from it")]
    pub fn next(&mut self) -> Option<W::Loaded<'_>> {
        intrinsic!(Intrinsic::Tile(OnTiles::Next))
    }
}

#[library]
impl<'a, T> Tensor<'a, T, 2> {
    /// The `R` x `C` rectangle that starts at `row` and `column`. Each side is a multiple of 16, up to 256.
    pub fn window<const R: usize, const C: usize>(&self, row: usize, column: usize) -> Window<'a, T, R, C>
    where
        T: Factor,
    {
        Window { tensor: *self, row, column, size: [[(); C]; R] }
    }
}

#[library(device_only)]
impl<'a, T: Factor, const R: usize, const C: usize> Window<'a, T, R, C> {
    /// Copies it to shared memory, and waits for that.
    pub fn load(self) -> Shared<'a, T, R, C> {
        only_step(&mut single(1, |_| self)).unwrap()
    }
}

#[library]
impl<'s, T: Factor, const R: usize, const C: usize> Shared<'s, T, R, C> {
    /// The transpose, which costs nothing.
    pub fn t(self) -> Shared<'s, T, C, R> {
        Shared { step: self.step, window: self.window, is_transposed: !self.is_transposed, borrow: PhantomData }
    }
}
