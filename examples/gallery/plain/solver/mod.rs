//! The three kernels of a conjugate gradient solver, in double precision and written with iterators. Any grid will do.

pub mod cases;

use warpsmith::prelude::*;

/// `y = a * x + b * y`.
#[kernel]
pub fn combine(x: &[f64], y: &mut [f64], a: f64, b: f64) {
    for i in grid_stride(y.len()) {
        y[i] = a.mul_add(x[i], b * y[i]);
    }
}

/// Adds the dot product of `x` and `y` to `sum[0]`.
#[kernel]
pub fn atomic_dot(x: &[f64], y: &[f64], sum: &mut [f64]) {
    let part = block::sum(grid_stride(x.len()).fold(0.0, |sum, i| x[i].mul_add(y[i], sum)));
    if thread_idx().x == 0 {
        atomic::add(&mut sum[0], part);
    }
}

/// `y = a * x`. Row `r` of `a` is the `values` and `columns` at `starts[r]..starts[r + 1]`.
#[kernel]
pub fn apply(starts: &[u32], columns: &[u32], values: &[f64], x: &[f64], y: &mut [f64]) {
    for row in grid_stride(y.len()) {
        let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
        let entries = columns[start..end].iter().zip(&values[start..end]);
        y[row] = entries.fold(0.0, |sum, (&column, &value)| value.mul_add(x[column as usize], sum));
    }
}
