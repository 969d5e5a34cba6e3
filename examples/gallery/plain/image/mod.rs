//! Kernels that compute each pixel from its neighbours. Images are `rows` by `cols` values in row-major order.

pub mod cases;

use warpsmith::prelude::*;

/// A warp for each of eight rows.
pub const BLOCK: (usize, usize) = (32, 8);

/// How far [`convolve`] reaches from a pixel.
pub const RADIUS: usize = 2;
/// The side of its square of weights.
pub const SIDE: usize = 2 * RADIUS + 1;

/// A thread for each pixel.
pub fn grid(rows: usize, cols: usize) -> (usize, usize) {
    (cols.div_ceil(BLOCK.0), rows.div_ceil(BLOCK.1))
}

/// A step of diffusion: each pixel keeps half its value and takes an eighth of each neighbour's. The border is copied.
#[kernel]
pub fn stencil(input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row >= rows || col >= cols {
        return;
    }
    let i = row * cols + col;
    if row > 0 && row < rows - 1 && col > 0 && col < cols - 1 {
        let around = input[i - cols] + input[i - 1] + input[i + 1] + input[i + cols];
        output[i] = around.mul_add(0.125, 0.5 * input[i]);
    } else {
        output[i] = input[i];
    }
}

/// [`stencil`], on tensors.
#[kernel]
pub fn tensor_stencil(input: Tensor<'_, f32, 2>, mut output: TensorMut<'_, f32, 2>) {
    let (row, col) = (global_idx().y, global_idx().x);
    let [rows, cols] = input.shape();
    if row >= rows || col >= cols {
        return;
    }
    if row > 0 && row < rows - 1 && col > 0 && col < cols - 1 {
        let around = input[[row - 1, col]] + input[[row, col - 1]] + input[[row, col + 1]] + input[[row + 1, col]];
        output[[row, col]] = around.mul_add(0.125, 0.5 * input[[row, col]]);
    } else {
        output[[row, col]] = input[[row, col]];
    }
}

/// Weighs the [`SIDE`] by [`SIDE`] pixels around each one. Beyond an edge, the nearest pixel repeats.
#[kernel]
pub fn convolve(input: &[f32], weights: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row >= rows || col >= cols {
        return;
    }
    let mut sum = 0.0;
    #[unroll]
    for i in 0..SIDE {
        let y = (row + i).saturating_sub(RADIUS).min(rows - 1);
        #[unroll]
        for j in 0..SIDE {
            let x = (col + j).saturating_sub(RADIUS).min(cols - 1);
            sum = input[y * cols + x].mul_add(weights[i * SIDE + j], sum);
        }
    }
    output[row * cols + col] = sum;
}

/// The mean of the nine pixels around each one. Beyond an edge, the nearest pixel repeats.
#[kernel]
pub fn blur(input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        let mut sum = 0.0;
        for i in 0..3 {
            for j in 0..3 {
                let y = (row + i).saturating_sub(1).min(rows - 1);
                let x = (col + j).saturating_sub(1).min(cols - 1);
                sum += input[y * cols + x];
            }
        }
        output[row * cols + col] = sum / 9.0;
    }
}

/// Enlarges a square of side `from`, which is at least 2, to one of side `to`, by bilinear interpolation.
#[kernel]
pub fn enlarge(input: &[f32], output: &mut [f32], to: usize, from: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < to && col < to {
        let step = (from - 1) as f32 / to as f32;
        let (y, x) = (row as f32 * step, col as f32 * step);
        let corner = y as usize * from + x as usize;
        let blend = |a: f32, b: f32, share: f32| (b - a).mul_add(share, a);
        let upper = blend(input[corner], input[corner + 1], x.fract());
        let lower = blend(input[corner + from], input[corner + from + 1], x.fract());
        output[row * to + col] = blend(upper, lower, y.fract());
    }
}

/// Pixel `at` of the output of [`stencil`], on the CPU and in higher precision.
pub fn expected_stencil(input: &[f32], cols: usize, at: usize) -> f64 {
    let pixel = |i: usize| f64::from(input[i]);
    if at < cols || at + cols >= input.len() || [0, cols - 1].contains(&(at % cols)) {
        return pixel(at);
    }
    pixel(at) / 2.0 + [at - cols, at - 1, at + 1, at + cols].map(pixel).iter().sum::<f64>() / 8.0
}

/// The same for a square of `weights` of any odd side, as in [`convolve`] and [`blur`].
pub fn expected_convolution(input: &[f32], weights: &[f32], cols: usize, at: usize) -> f64 {
    let side = weights.len().isqrt();
    let near = |centre: usize, tap: usize, len: usize| (centre + tap).clamp(side / 2, len - 1 + side / 2) - side / 2;
    let pixel = |tap| input[near(at / cols, tap / side, input.len() / cols) * cols + near(at % cols, tap % side, cols)];
    weights.iter().enumerate().map(|(tap, &weight)| f64::from(weight) * f64::from(pixel(tap))).sum()
}

/// The same for [`enlarge`].
pub fn expected_enlargement(input: &[f32], to: usize, from: usize, at: usize) -> f64 {
    let taps = |place: usize| {
        let (first, share) = (place * (from - 1) / to, (place * (from - 1) % to) as f64 / to as f64);
        [(first, 1.0 - share), (first + 1, share)]
    };
    let along = |row: usize| taps(at % to).map(|(col, weight)| weight * f64::from(input[row * from + col]));
    taps(at / to).iter().map(|&(row, weight)| weight * along(row).iter().sum::<f64>()).sum()
}
