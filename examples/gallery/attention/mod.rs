//! Attention on tensor cores, in one pass over the keys with an online softmax, as FlashAttention does it.

use std::f32::consts::LOG2_E;

use warpsmith::prelude::*;
use warpsmith::tile::{Factor, Tile, pipeline};
use warpsmith::{Result, TensorView, TensorViewMut};

/// The queries of a block, and the keys of a step.
const SIDE: usize = 128;

/// Blocks take this many heads at a time, few enough for their keys and values to stay in L2.
const GROUP: usize = 4;

// ANCHOR: kernel
/// `out = softmax(q * k^T / sqrt(D)) * v` for each head. With `CAUSAL`, query `i` sees the keys up to `i`.
#[kernel(block = 2 * SIDE, fma)]
pub fn attention_kernel<T: Factor, const D: usize, const CAUSAL: bool>(
    q: Tensor<T, 3>,
    k: Tensor<T, 3>,
    v: Tensor<T, 3>,
    mut out: TensorMut<T, 3>,
) {
    let (head, row) = longest_first(block_idx().x, q.shape());
    let (k, v, scale) = (k.at(head), v.at(head), LOG2_E / (D as f32).sqrt());
    let seen = if CAUSAL { k.shape()[0].min(row + SIDE) } else { k.shape()[0] };
    // The steps go backwards, so that only the first has keys to mask.
    let steps = seen.div_ceil(SIDE);
    let q = q.at(head).window::<SIDE, D>(row, 0).load();
    let mut keys = pipeline(steps, |step| k.window::<SIDE, D>((steps - 1 - step) * SIDE, 0));
    let mut values = pipeline(steps, |step| v.window::<SIDE, D>((steps - 1 - step) * SIDE, 0));

    let mut scores = Tile::splat(0.0);
    scores.add_product(q, keys.next().expect("attention needs a key").t());
    let first = (steps - 1) * SIDE;
    let (unmasked, lead) = ((seen - first) as u32, (row.saturating_sub(first)).min(SIDE) as u32);
    let scores = scores.map_indexed(|i, j, score| {
        if (j as u32) < unmasked && (!CAUSAL || j as u32 <= i as u32 + lead) { score } else { f32::NEG_INFINITY }
    });
    let mut top = scores.reduce_rows(f32::max).map(|top| top * scale);
    let weights = scores.map_rows(top, |score, top| math::fast_exp2(score.mul_add(scale, -top)));
    let (mut total, mut pending) = (weights.reduce_rows(|a, b| a + b), weights.map(T::from_f32));
    let mut sum = Tile::splat(0.0);
    while let Some(key) = keys.next() {
        // The tensor cores apply the last step's weights while this step's softmax runs.
        let value = values.next().unwrap();
        let mut scores = Tile::splat(0.0);
        scores.add_product(q, key.t());
        sum.add_product(pending, value);
        let new_top = top.zip(scores.reduce_rows(f32::max), |top, most| top.max(most * scale));
        let weights = scores.map_rows(new_top, |score, top| math::fast_exp2(score.mul_add(scale, -top)));
        let shrink = top.zip(new_top, |old, new| math::fast_exp2(old - new));
        total = total.zip(shrink, |total, by| total * by).zip(weights.reduce_rows(|a, b| a + b), |a, b| a + b);
        (top, sum) = (new_top, sum.map_rows(shrink, |sum, by| sum * by));
        pending = weights.map(T::from_f32);
    }
    sum.add_product(pending, values.next().unwrap());
    out.at_mut(head).store(row, 0, sum.map_rows(total.map(f32::recip), |sum, share| T::from_f32(sum * share)));
}
// ANCHOR_END: kernel

/// The head and first query of a block. Under a mask the last queries take longest, so those of a group start first.
#[device]
fn longest_first(block: usize, [heads, queries, _]: [usize; 3]) -> (usize, usize) {
    let each = queries.div_ceil(SIDE);
    let (first, within) = (block / (GROUP * each) * GROUP, block % (GROUP * each));
    let group = GROUP.min(heads - first);
    (first + within % group, (each - 1 - within / group) * SIDE)
}

/// The call for attention over tensors of heads, tokens and features, and its grid and block.
///
/// # Panics
/// If the shapes do not fit each other, or a head has other than 64 or 128 features.
pub fn attention_call<'a, T: Factor>(
    [q, k, v]: [TensorView<'a, T, 3>; 3],
    is_causal: bool,
    out: TensorViewMut<'a, T, 3>,
) -> (usize, usize, Call<'a>) {
    let ([heads, queries, features], keys) = (q.shape(), [q.shape()[0], k.shape()[1], q.shape()[2]]);
    assert_eq!([k.shape(), v.shape(), out.shape()], [keys, keys, q.shape()], "the shapes do not fit each other");
    let call = match (features, is_causal) {
        (64, false) => attention_kernel::<T, 64, false>(q, k, v, out),
        (64, true) => attention_kernel::<T, 64, true>(q, k, v, out),
        (128, false) => attention_kernel::<T, 128, false>(q, k, v, out),
        (128, true) => attention_kernel::<T, 128, true>(q, k, v, out),
        _ => panic!("a head has 64 or 128 features, and these have {features}"),
    };
    (heads * queries.div_ceil(SIDE), 2 * SIDE, call)
}

/// Queues [`attention_call`].
pub fn attention<'a, T: Factor>(
    stream: &Stream,
    inputs: [TensorView<'a, T, 3>; 3],
    is_causal: bool,
    out: TensorViewMut<'a, T, 3>,
) -> Result<()> {
    let (grid, block, call) = attention_call(inputs, is_causal, out);
    stream.launch(grid, block, call)
}
