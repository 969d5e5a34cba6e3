//! Causal attention of a whole prompt, in one pass over the keys with an online softmax, and the filling of the KV cache.

use std::array;
use std::f32::consts::LOG2_E;

use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::tile::{Tile, pipeline};

use super::{Launch, ROWS, THREADS};
use crate::kernels::attention::SCALE;
use crate::kernels::{HEAD, PACKED, Shape, Wide};

/// The keys of a step.
const KEYS: usize = 2 * ROWS;
/// The positions that one block copies to the cache.
const COPIED: usize = 128;
/// The lanes that copy one key or value.
const LANES: usize = HEAD / PACKED;

/// `qkv` is `[token, 3 * width]`, `out` is `[token, width]`, and `keys` and `values` are one layer's cache.
pub fn attend<'a>(
    shape: Shape,
    qkv: &'a View<'a, bf16>,
    keys: &'a mut ViewMut<'_, bf16>,
    values: &'a mut ViewMut<'_, bf16>,
    out: &'a mut Buffer<bf16>,
) -> Launch<'a> {
    let rows = qkv.len() / (3 * shape.width);
    let (matrix, out) = (qkv.tensor([rows, 3 * shape.width]), out.tensor_mut([rows, shape.width]));
    let grid = (shape.heads(), rows.div_ceil(ROWS) + rows.div_ceil(COPIED));
    Launch { grid, block: THREADS, call: attend_kernel(shape, matrix, qkv, keys, values, out) }
}

/// A head has a block for every [`ROWS`] tokens, the longest first, and then one for every [`COPIED`] that only copies.
/// Windows and 16-byte loads need different views of `qkv`.
#[kernel(block = THREADS, fma)]
fn attend_kernel(
    shape: Shape,
    qkv: Tensor<bf16, 2>,
    flat_qkv: &[bf16],
    keys: &mut [bf16],
    values: &mut [bf16],
    mut out: TensorMut<bf16, 2>,
) {
    let (head, block, [rows, _]) = (block_idx().x, block_idx().y, qkv.shape());
    let attending = rows.div_ceil(ROWS);
    if block < attending {
        let row = (attending - 1 - block) * ROWS;
        out.store(row, head * HEAD, weighted_values(qkv, row, head * HEAD, shape.width));
    }
    // What follows the last statement with tiles is ordinary code.
    if block >= attending {
        copy_to_cache(shape, head, (block - attending) * COPIED, rows, flat_qkv, keys, values);
    }
}

/// The result for the queries from `row` on, of the head whose queries start at `column`.
#[device]
fn weighted_values(qkv: Tensor<bf16, 2>, row: usize, column: usize, width: usize) -> Tile<bf16, ROWS, HEAD> {
    // The steps go backwards, so that only the first has keys to mask.
    let (last, scale) = (row / KEYS, SCALE * LOG2_E);
    let queries = qkv.window::<ROWS, HEAD>(row, column).load();
    let mut keys = pipeline(last + 1, |step| qkv.window::<KEYS, HEAD>((last - step) * KEYS, width + column));
    let mut values = pipeline(last + 1, |step| qkv.window::<KEYS, HEAD>((last - step) * KEYS, 2 * width + column));

    let mut scores = Tile::splat(0.0);
    scores.add_product(queries, keys.next().unwrap().t());
    let lead = (row % KEYS) as u32;
    let scores = scores.map_indexed(|i, j, score| if j as u32 <= i as u32 + lead { score } else { f32::NEG_INFINITY });
    let mut top = scores.reduce_rows(f32::max).map(|top| top * scale);
    let weights = scores.map_rows(top, |score, top| math::fast_exp2(score.mul_add(scale, -top)));
    let (mut total, mut pending) = (weights.reduce_rows(|a, b| a + b), weights.map(bf16::from_f32));
    let mut sum = Tile::splat(0.0);
    while let Some(key) = keys.next() {
        // The tensor cores apply the last step's weights while this step's softmax runs.
        let value = values.next().unwrap();
        let mut scores = Tile::splat(0.0);
        scores.add_product(queries, key.t());
        sum.add_product(pending, value);
        let new_top = top.zip(scores.reduce_rows(f32::max), |top, most| top.max(most * scale));
        let weights = scores.map_rows(new_top, |score, top| math::fast_exp2(score.mul_add(scale, -top)));
        let shrink = top.zip(new_top, |old, new| math::fast_exp2(old - new));
        total = total.zip(shrink, |total, by| total * by).zip(weights.reduce_rows(|a, b| a + b), |a, b| a + b);
        (top, sum) = (new_top, sum.map_rows(shrink, |sum, by| sum * by));
        pending = weights.map(bf16::from_f32);
    }
    sum.add_product(pending, values.next().unwrap());
    sum.map_rows(total.map(f32::recip), |sum, share| bf16::from_f32(sum * share))
}

/// Copies one head's keys and values of the [`COPIED`] positions from `first` on, as far as there are `rows`.
#[device]
fn copy_to_cache(
    shape: Shape,
    head: usize,
    first: usize,
    rows: usize,
    qkv: &[bf16],
    keys: &mut [bf16],
    values: &mut [bf16],
) {
    const HELD: usize = COPIED * LANES / THREADS;
    let (part, heads) = (thread_idx().x % LANES, shape.heads());
    let position = |i: usize| first + i * (THREADS / LANES) + thread_idx().x / LANES;
    // All the loads come before any store, so that they overlap.
    let held: [[Wide; 2]; HELD] = array::from_fn(|i| {
        array::from_fn(|j| {
            cast_slice::<bf16, Wide>(qkv)[((3 * position(i).min(rows - 1) + 1 + j) * heads + head) * LANES + part]
        })
    });
    #[unroll]
    for (i, &[key, value]) in held.iter().enumerate() {
        if position(i) < rows {
            let at = (head * shape.positions + position(i)) * LANES + part;
            cast_slice_mut::<bf16, Wide>(keys)[at] = key;
            cast_slice_mut::<bf16, Wide>(values)[at] = value;
        }
    }
}
