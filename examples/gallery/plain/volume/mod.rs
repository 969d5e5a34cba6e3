//! Kernels on arrays of three or four axes, whose threads find their places by dividing one flat index.

pub mod cases;

use warpsmith::prelude::*;

/// The 7-point Laplacian of a cube of side `n`, whose opposite faces meet.
#[kernel]
pub fn periodic_stencil(input: &[f32], output: &mut [f32], n: usize) {
    let i = global_idx().x;
    if i < output.len() {
        let (x, y, z) = (i % n, i / n % n, i / n / n);
        let at = |x: usize, y: usize, z: usize| input[(z % n * n + y % n) * n + x % n];
        let around = at(x + 1, y, z)
            + at(x + n - 1, y, z)
            + at(x, y + 1, z)
            + at(x, y + n - 1, z)
            + at(x, y, z + 1)
            + at(x, y, z + n - 1);
        output[i] = input[i].mul_add(-6.0, around);
    }
}

/// Turns the axes `[batch, tokens, heads, depth]` into `[batch, heads, tokens, depth]`, as attention does.
#[kernel]
pub fn permute(input: &[f32], output: &mut [f32], tokens: usize, heads: usize, depth: usize) {
    let i = global_idx().x;
    if i < output.len() {
        let (row, d) = (i / depth, i % depth);
        let (matrix, token) = (row / tokens, row % tokens);
        let (batch, head) = (matrix / heads, matrix % heads);
        output[i] = input[((batch * tokens + token) * heads + head) * depth + d];
    }
}

/// Packs an array of four axes with any `strides` into row-major order. Any grid will do.
#[kernel]
pub fn strided_copy(input: &[f32], output: &mut [f32], shape: [usize; 4], strides: [usize; 4]) {
    for i in grid_stride(output.len()) {
        let (mut outer, mut source) = (i, 0);
        for axis in (0..4).rev() {
            source += outer % shape[axis] * strides[axis];
            outer /= shape[axis];
        }
        output[i] = input[source];
    }
}
