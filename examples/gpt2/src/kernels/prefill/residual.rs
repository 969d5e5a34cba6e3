//! The kernels that write the residual stream, and with it the normalised input of the product that follows.
//!
//! A block has one token's row, and a thread [`RUN`] neighbours in it.

use std::array;

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use crate::kernels::norm::{Norm, mean_and_scale};

pub const RUN: usize = 4;

/// Starts each row as its token's embedding plus its position's. Rows past the prompt repeat its last token.
#[kernel(fast_math)]
pub fn embed(
    prompt: &[u32],
    tokens: &[bf16],
    positions: &[f32],
    norm: Norm<'_>,
    layer: usize,
    residual: &mut [f32],
    normalised: &mut [bf16],
) {
    let token = prompt[block_idx().x.min(prompt.len() - 1)] as usize;
    let embedding = tokens.as_chunks::<RUN>().0[token * block_dim().x + thread_idx().x];
    let position = run(positions, global_idx().x);
    finish(array::from_fn(|i| embedding[i].to_f32() + position[i]), norm, layer, residual, normalised);
}

/// Adds a product and its bias to the residual stream.
#[kernel(fast_math)]
pub fn add(product: &[f32], bias: &[f32], norm: Norm<'_>, layer: usize, residual: &mut [f32], normalised: &mut [bf16]) {
    let (before, product, bias) =
        (run(residual, global_idx().x), run(product, global_idx().x), run(bias, thread_idx().x));
    finish(array::from_fn(|i| before[i] + product[i] + bias[i]), norm, layer, residual, normalised);
}

/// Writes this thread's run of the block's row, as it is and under the `norm` of this `layer`.
#[device]
fn finish(x: [f32; RUN], norm: Norm<'_>, layer: usize, residual: &mut [f32], normalised: &mut [bf16]) {
    let column = layer * block_dim().x + thread_idx().x;
    let (weight, bias) = (run(norm.weight, column), run(norm.bias, column));
    residual.as_chunks_mut::<RUN>().0[global_idx().x] = x;
    let own = x.iter().fold([0.0; 2], |[sum, squares], x| [sum + x, squares + x * x]);
    let sums = block::reduce(own, |a, b| [a[0] + b[0], a[1] + b[1]]);
    let (mean, scale) = mean_and_scale(sums, RUN * block_dim().x, norm.epsilon);
    normalised.as_chunks_mut::<RUN>().0[global_idx().x] =
        array::from_fn(|i| bf16::from_f32((x[i] - mean) * scale * weight[i] + bias[i]));
}

#[device]
fn run(numbers: &[f32], index: usize) -> [f32; RUN] {
    numbers.as_chunks::<RUN>().0[index]
}
