//! Sums in which each thread adds its own item to memory, atomically.

pub mod cases;

use warpsmith::prelude::*;

/// Adds every item to `sum[0]`, which wraps.
#[kernel]
pub fn total(items: &[u32], sum: &mut [u32]) {
    let i = global_idx().x;
    if i < items.len() {
        atomic::add(&mut sum[0], items[i]);
    }
}
