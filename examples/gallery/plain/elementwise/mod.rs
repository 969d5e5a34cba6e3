//! Kernels that compute each item of the output from the same item of the input, with a thread for each.

pub mod cases;

use warpsmith::prelude::*;

/// `y = a * x + 1`.
#[kernel]
pub fn scale(x: &[f32], y: &mut [f32], a: f32) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], 1.0);
    }
}

/// Adds `amount` to each byte, up to white.
#[kernel]
pub fn brighten(input: &[u8], output: &mut [u8], amount: u8) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = input[i].saturating_add(amount);
    }
}

/// The polynomial with these `terms`, the highest first, by Horner's rule.
#[kernel]
pub fn polynomial(x: &[f32], terms: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        let mut sum = 0.0f32;
        for &term in terms {
            sum = sum.mul_add(x[i], term);
        }
        y[i] = sum;
    }
}

/// `y = x * x`, written as a power.
#[kernel]
pub fn squares(x: &[f64], y: &mut [f64]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = x[i].powf(2.0);
    }
}
