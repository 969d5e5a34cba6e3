//! A dot product, by a grid-stride loop.

pub mod cases;

use warpsmith::prelude::*;

use crate::plain::BLOCK;

/// Writes each block's share of the dot product to `sums`. Any number of blocks will do.
#[kernel(block = BLOCK)]
pub fn dot(a: &[f32], b: &[f32], sums: &mut [f32]) {
    let mut sum = 0.0;
    for i in grid_stride(a.len()) {
        sum = a[i].mul_add(b[i], sum);
    }
    let total = block::sum(sum);
    if thread_idx().x == 0 {
        sums[block_idx().x] = total;
    }
}
