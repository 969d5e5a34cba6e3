//! A layer's products. Each takes `[token, in]` and weights of `[out, in]`, and has a block for each tile of its result.
//!
//! A prompt has few rows, so the tiles are small enough that a few hundred tokens give every multiprocessor one.

use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::tile::{Tile, pipeline};
use warpsmith::{TensorView, TensorViewMut};

use super::{Launch, ROWS, THREADS};

/// The columns of a tile, in a result that is wider than the residual stream.
const WIDE: usize = 192;
/// The same in one that is not.
const NARROW: usize = 48;

/// `out = x * weight^T + bias`, and then GELU if asked.
pub fn widen<'a, const GELU: bool>(
    x: TensorView<'a, bf16, 2>,
    weight: TensorView<'a, bf16, 2>,
    bias: &'a View<'a, f32>,
    out: TensorViewMut<'a, bf16, 2>,
) -> Launch<'a> {
    Launch { grid: tiles(out.shape(), WIDE), block: THREADS, call: widen_kernel::<GELU>(x, weight, bias, out) }
}

/// `out = x * weight^T`.
pub fn project<'a>(
    x: TensorView<'a, bf16, 2>,
    weight: TensorView<'a, bf16, 2>,
    out: TensorViewMut<'a, f32, 2>,
) -> Launch<'a> {
    Launch { grid: tiles(out.shape(), NARROW), block: THREADS, call: project_kernel(x, weight, out) }
}

fn tiles([rows, columns]: [usize; 2], tile_columns: usize) -> (usize, usize) {
    (rows.div_ceil(ROWS), columns.div_ceil(tile_columns))
}

#[kernel(block = THREADS)]
fn project_kernel(x: Tensor<bf16, 2>, weight: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>) {
    let (row, column) = (block_idx().x * ROWS, block_idx().y * NARROW);
    out.store(row, column, product::<NARROW, 128>(x, weight, row, column));
}

// ANCHOR: widen
#[kernel(block = THREADS, fma)]
fn widen_kernel<const GELU: bool>(
    x: Tensor<bf16, 2>,
    weight: Tensor<bf16, 2>,
    bias: &[f32],
    mut out: TensorMut<bf16, 2>,
) {
    let (row, column) = (block_idx().x * ROWS, block_idx().y * WIDE);
    // The bias arrives while the product runs. Past the edge any number will do, since the store leaves it out.
    let bias = Tile::splat(0.0f32).map_indexed(|_, j, _| bias[(column + j).min(bias.len() - 1)]);
    let sum = product::<WIDE, 64>(x, weight, row, column).zip(bias, |sum, bias| sum + bias);
    out.store(row, column, sum.map(|x| bf16::from_f32(if GELU { gelu(x) } else { x })));
}

/// The tile of `x * weight^T` at `row` and `column`, in steps of `DEPTH` inputs.
#[device]
fn product<const COLUMNS: usize, const DEPTH: usize>(
    x: Tensor<bf16, 2>,
    weight: Tensor<bf16, 2>,
    row: usize,
    column: usize,
) -> Tile<f32, ROWS, COLUMNS> {
    let mut steps = pipeline(x.shape()[1].div_ceil(DEPTH), |k| {
        (x.window::<ROWS, DEPTH>(row, k * DEPTH), weight.window::<COLUMNS, DEPTH>(column, k * DEPTH))
    });
    let mut sum = Tile::splat(0.0);
    while let Some((x, weight)) = steps.next() {
        sum.add_product(x, weight.t());
    }
    sum
}
// ANCHOR_END: widen

/// GELU's tanh approximation.
#[device]
fn gelu(x: f32) -> f32 {
    let half = 0.5 * x;
    half + half * math::fast_tanh(x * (0.797_884_6 + 0.035_677_41 * x * x))
}
