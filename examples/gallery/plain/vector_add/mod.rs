//! The sum of two vectors.

pub mod cases;

use warpsmith::prelude::*;

/// `c = a + b`, one thread for each item of `c`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let i = global_idx().x;
    if i < c.len() {
        c[i] = a[i] + b[i];
    }
}
