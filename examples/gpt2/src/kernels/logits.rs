//! The end of a decode step or a prefill.

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::THREADS;
use super::norm::{HeldNorm, Norm};
use super::product::{HeldRows, ROWS, share};

/// Normalises the last layer's output, and multiplies it by `head`. A block for every [`ROWS`] tokens.
#[kernel(block = THREADS, fast_math)]
pub fn logits<const PASSES: usize>(residual: &[f32], norm: Norm<'_>, head: &[bf16], logits: &mut [f32]) {
    let (first, width) = (block_idx().x * ROWS, residual.len());
    let rows = HeldRows::<PASSES, 1>::load(head, first, width);
    let x = HeldNorm::<PASSES>::load(norm, 0, width).apply(share(residual));
    if let (Some(sum), Some(logit)) = (rows.times([x]), logits.get_mut(first + thread_idx().x)) {
        *logit = sum;
    }
}
