//! Everyday kernels, written the obvious way. Each has a CUDA C twin with the same algorithm in `benches/twins/cuda`.

use warpsmith::prelude::*;

/// The threads in a block of [`dot`], [`tree_sum`], [`histogram`] and the [`collectives`](crate::collectives).
pub const BLOCK: usize = 256;

/// `c = a + b`, one thread for each item of `c`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let i = global_idx().x;
    if i < c.len() {
        c[i] = a[i] + b[i];
    }
}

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

// ANCHOR: tree_sum
/// Writes the sum of each run of [`BLOCK`] values to `sums`, one block for each. The last run may be short.
#[kernel]
pub fn tree_sum(values: &[f32], sums: &mut [f32]) {
    let partial = shared![f32; BLOCK];
    let t = thread_idx().x;
    let i = global_idx().x;
    partial[t] = if i < values.len() { values[i] } else { 0.0 };
    sync_threads();
    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            partial[t] += partial[t + half];
        }
        sync_threads();
        half /= 2;
    }
    if t == 0 {
        sums[block_idx().x] = partial[0];
    }
}
// ANCHOR_END: tree_sum

// ANCHOR: histogram
/// Adds how often each byte occurs to the 256 `bins`. Any number of blocks of [`BLOCK`] threads will do.
#[kernel]
pub fn histogram(bytes: &[u8], bins: &mut [u32]) {
    let local = shared![u32; 256];
    let t = thread_idx().x;
    local[t] = 0;
    sync_threads();
    for i in grid_stride(bytes.len()) {
        atomic::add(&mut local[bytes[i] as usize], 1);
    }
    sync_threads();
    atomic::add(&mut bins[t], local[t]);
}
// ANCHOR_END: histogram
