//! Kernels whose indices come from memory, so that no launch can prove them in range.

pub mod cases;

use warpsmith::prelude::*;

/// `y = a * x`, one thread for each row. Row `r` of `a` is the `values` and `columns` at `starts[r]..starts[r + 1]`.
#[kernel]
pub fn csr_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_idx().x;
    if row < y.len() {
        let mut sum = 0.0;
        for i in starts[row] as usize..starts[row + 1] as usize {
            sum = values[i].mul_add(x[columns[i] as usize], sum);
        }
        y[row] = sum;
    }
}

/// `output[i] = table[indices[i]]`, one thread for each item of `output`.
#[kernel]
pub fn gather(table: &[f32], indices: &[u32], output: &mut [f32]) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = table[indices[i] as usize];
    }
}

/// Item `row` of the output of [`csr_product`], on the CPU and in higher precision.
pub fn expected(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], row: usize) -> f64 {
    let entries = starts[row] as usize..starts[row + 1] as usize;
    entries.map(|i| f64::from(values[i]) * f64::from(x[columns[i] as usize])).sum()
}
