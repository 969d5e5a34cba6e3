//! Kernels in which the length of a loop differs from each thread to the next.

pub mod cases;

use warpsmith::prelude::*;

/// How many steps, up to `limit`, the orbit of a pixel stays within 2 of the origin. Pixels are `pitch` apart.
#[device]
pub fn escape_time(row: usize, col: usize, pitch: f32, limit: u32) -> u32 {
    let (real, imaginary) = ((col as f32).mul_add(pitch, -2.0), (row as f32).mul_add(pitch, -1.5));
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < limit && x.mul_add(x, y * y) <= 4.0 {
        (x, y) = (x.mul_add(x, (-y).mul_add(y, real)), (2.0 * x).mul_add(y, imaginary));
        steps += 1;
    }
    steps
}

/// The Mandelbrot set, one thread for each pixel.
#[kernel]
pub fn mandelbrot(output: &mut [u32], rows: usize, cols: usize, pitch: f32, limit: u32) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        output[row * cols + col] = escape_time(row, col, pitch, limit);
    }
}

/// How many steps of Collatz's rule lead from `number` to 1.
#[device]
pub fn collatz_steps(mut number: u64) -> u32 {
    let mut steps = 0;
    while number > 1 {
        number = if number & 1 == 0 { number / 2 } else { 3 * number + 1 };
        steps += 1;
    }
    steps
}

/// The steps from each of the numbers from 1 on, one thread for each.
#[kernel]
pub fn collatz(output: &mut [u32]) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = collatz_steps(i as u64 + 1);
    }
}
