//! Tiles and columns in registers. A thread holds pairs: neighbours in a row of a tile, or two rows of a column.
//!
//! The pairs of one strip of 16 rows are numbered together. The even ones lie in the thread's upper row of that strip, and
//! the odd ones in its lower row. A column has one pair for each strip, and four neighbouring lanes share each row.

use std::marker::PhantomData;

use warpsmith_compiler::ir::{Scalar, Shuffle};
use warpsmith_macros::library;

use super::sealed::{self, Sealed};
use super::{Factor, Shared, kernel_only};
use crate::front::description::{Intrinsic, OnTiles};
use crate::front::ty::Ty;
use crate::{DeviceType, Element, Storage, TensorMut};

/// A matrix of `R` rows and `C` columns, spread over the registers of a block.
///
/// `R` is a multiple of half the block's threads, and `C` of 16. Which thread holds which element is hidden. Closures are
/// ordinary device code, and run once for each element, in the thread that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Tile<T, const R: usize, const C: usize>(PhantomData<T>);

/// One `f32` for each row of a [`Tile`]. Several threads hold each, so a closure may run more than once for a row.
#[derive(Clone, Copy, Debug)]
pub struct Column<const R: usize>(());

kernel_only!([T: Element, const R: usize, const C: usize] Tile<T, R, C>, |types| {
    let element = T::describe(types);
    types.tile(element, R, Some(C))
});
kernel_only!([const R: usize] Column<R>, |types| types.tile(Ty::Scalar(Scalar::F32), R, None));

/// The left factor of a product, of `R` rows and `K` columns: a [`Shared`] or a [`Tile`]. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a factor of {R} rows and {K} columns of `{T}`",
    label = "the wrong shape or type for this product",
    note = "the left factor has the sum's rows, and as many columns as the right factor has rows; `.t()` transposes a shared tile",
    note = "a window must first be brought to shared memory, by `.load()` or a pipeline"
)]
pub trait Left<T, const R: usize, const K: usize>: DeviceType + Sealed {}

impl<T: Factor, const R: usize, const K: usize> Sealed for Shared<'_, T, R, K> {}
impl<T: Factor, const R: usize, const K: usize> Sealed for Tile<T, R, K> {}
impl<T: Factor, const R: usize, const K: usize> Left<T, R, K> for Shared<'_, T, R, K> {}
impl<T: Factor, const R: usize, const K: usize> Left<T, R, K> for Tile<T, R, K> {}

#[library(twins)]
fn from_pairs<T: Element, Whole: DeviceType>(make: impl FnMut(usize) -> (T, T)) -> Whole {
    intrinsic!(Intrinsic::Tile(OnTiles::FromPairs))
}

#[library(twins)]
fn pair<T: Element, Whole: DeviceType>(whole: &Whole, index: usize) -> (T, T) {
    intrinsic!(Intrinsic::Tile(OnTiles::Pair))
}

#[library(twins)]
fn position<const R: usize, const C: usize>(pair: usize) -> (usize, usize) {
    intrinsic!(Intrinsic::Tile(OnTiles::Position(R, C)))
}

#[library(twins)]
fn from_partner(value: f32, mask: u32) -> f32 {
    intrinsic!(Intrinsic::Shuffle(Shuffle::Xor))
}

#[library]
impl<T: Element, const R: usize, const C: usize> Tile<T, R, C> {
    /// A tile with `value` in every element.
    pub fn splat(value: T) -> Self {
        intrinsic!(Intrinsic::Tile(OnTiles::Splat))
    }
}

#[library(device_only)]
impl<T: Element, const R: usize, const C: usize> Tile<T, R, C> {
    /// The tile of `f(element)`.
    pub fn map<U: Element>(&self, mut f: impl FnMut(T) -> U) -> Tile<U, R, C> {
        from_pairs(|index| {
            let (first, second) = pair::<T, Self>(self, index);
            (f(first), f(second))
        })
    }

    /// The tile of `f(row, column, element)`, where the row and column count from the tile's corner.
    pub fn map_indexed<U: Element>(&self, mut f: impl FnMut(usize, usize, T) -> U) -> Tile<U, R, C> {
        from_pairs(|index| {
            let ((first, second), (row, column)) = (pair::<T, Self>(self, index), position::<R, C>(index));
            (f(row, column, first), f(row, column.wrapping_add(1), second))
        })
    }

    /// Calls `f(row, column, element)`, as to add a tile to memory atomically or to scatter it.
    pub fn for_each(&self, mut f: impl FnMut(usize, usize, T)) {
        self.map_indexed(|row, column, element| {
            f(row, column, element);
            0u16
        });
    }

    /// The tile of `f(element, other's element)`.
    pub fn zip<U: Element, V: Element>(&self, other: Tile<U, R, C>, mut f: impl FnMut(T, U) -> V) -> Tile<V, R, C> {
        from_pairs(|index| {
            let (own, others) = (pair::<T, Self>(self, index), pair::<U, Tile<U, R, C>>(&other, index));
            (f(own.0, others.0), f(own.1, others.1))
        })
    }

    /// The tile of `f(element, its row's number in column)`.
    pub fn map_rows<U: Element>(&self, column: Column<R>, mut f: impl FnMut(T, f32) -> U) -> Tile<U, R, C> {
        from_pairs(|index| {
            let ((first, second), (upper, lower)) =
                (pair::<T, Self>(self, index), pair::<f32, Column<R>>(&column, index / (C / 4)));
            let number = if index % 2 == 0 { upper } else { lower };
            (f(first, number), f(second, number))
        })
    }
}

#[library(device_only)]
impl<const R: usize, const C: usize> Tile<f32, R, C> {
    /// Combines the elements of each row. `f` must be associative and commutative, as `f32::max` and a sum are.
    pub fn reduce_rows(&self, f: impl Fn(f32, f32) -> f32) -> Column<R> {
        let row = |start: usize| {
            let (first, second) = pair::<f32, Self>(self, start);
            let mut total = f(first, second);
            #[unroll]
            for step in 1..C / 8 {
                let (first, second) = pair::<f32, Self>(self, start.wrapping_add(step.wrapping_mul(2)));
                total = f(total, f(first, second));
            }
            total = f(total, from_partner(total, 1));
            f(total, from_partner(total, 2))
        };
        from_pairs(|strip| (row(strip.wrapping_mul(C / 4)), row(strip.wrapping_mul(C / 4).wrapping_add(1))))
    }
}

#[library]
impl<const R: usize, const C: usize> Tile<f32, R, C> {
    /// `self += a * b`, on tensor cores.
    ///
    /// The products are exact, but tensor cores truncate as they add, each generation in its own way. So an element may be
    /// off by `K` x 2^-22 of the sum of its terms' sizes. Sums of small integers are exact.
    pub fn add_product<T: Factor, const K: usize>(&mut self, a: impl Left<T, R, K>, b: Shared<'_, T, K, C>) {
        intrinsic!(Intrinsic::Tile(OnTiles::Product { sum: (R, C), depth: K, format: <T as sealed::Factor>::FORMAT }))
    }
}

#[library]
impl<const R: usize> Column<R> {
    /// A column with `value` in every row.
    pub fn splat(value: f32) -> Self {
        intrinsic!(Intrinsic::Tile(OnTiles::Splat))
    }
}

#[library(device_only)]
impl<const R: usize> Column<R> {
    /// The column of `f(number)`.
    pub fn map(&self, f: impl Fn(f32) -> f32) -> Self {
        from_pairs(|strip| {
            let (upper, lower) = pair::<f32, Self>(self, strip);
            (f(upper), f(lower))
        })
    }

    /// The column of `f(number, other's number)`.
    pub fn zip(&self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        from_pairs(|strip| {
            let (own, others) = (pair::<f32, Self>(self, strip), pair::<f32, Self>(&other, strip));
            (f(own.0, others.0), f(own.1, others.1))
        })
    }
}

#[library]
impl<T> TensorMut<'_, T, 2> {
    /// Writes `tile` with its corner at `row` and `column`. What lies past an edge is left out.
    pub fn store<const R: usize, const C: usize>(&mut self, row: usize, column: usize, tile: Tile<T, R, C>)
    where
        T: Storage,
    {
        intrinsic!(Intrinsic::Tile(OnTiles::Store(R, C)))
    }
}
