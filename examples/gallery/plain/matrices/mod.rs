//! Kernels whose threads each hold many numbers at once.

pub mod cases;

use warpsmith::prelude::*;

/// How many 4-bit weights share a scale.
pub const GROUP: usize = 32;

/// `y = a * x`, one thread for each row. A weight of `a` is its four bits less 8, times its group's scale, and the low
/// half of a byte comes first. The groups are in column-major order, so that neighbouring threads read neighbours.
#[kernel]
pub fn quantised_product(weights: &[[u8; GROUP / 2]], scales: &[f32], x: &[[f32; GROUP]], y: &mut [f32]) {
    let (row, rows) = (global_idx().x, y.len());
    if row < rows {
        let mut sum = 0.0;
        for group in 0..x.len() {
            let bytes = weights[group * rows + row];
            let mut part = 0.0;
            for i in 0..GROUP / 2 {
                part = (((bytes[i] & 15) as i32 - 8) as f32).mul_add(x[group][2 * i], part);
                part = (((bytes[i] >> 4) as i32 - 8) as f32).mul_add(x[group][2 * i + 1], part);
            }
            sum = scales[group * rows + row].mul_add(part, sum);
        }
        y[row] = sum;
    }
}

/// The side of a [`Matrix`]. Two of them take 128 registers.
pub const SIDE: usize = 8;
pub type Matrix = [[f32; SIDE]; SIDE];

#[device]
fn squared(matrix: Matrix) -> Matrix {
    let mut result = [[0.0; SIDE]; SIDE];
    #[unroll]
    for row in 0..SIDE {
        #[unroll]
        for col in 0..SIDE {
            #[unroll]
            for k in 0..SIDE {
                result[row][col] = matrix[row][k].mul_add(matrix[k][col], result[row][col]);
            }
        }
    }
    result
}

/// Squares each matrix `times` times. One thread for each matrix.
#[kernel]
pub fn square_repeatedly(input: &[Matrix], output: &mut [Matrix], times: usize) {
    let i = global_idx().x;
    if i < output.len() {
        let mut matrix = input[i];
        for _ in 0..times {
            matrix = squared(matrix);
        }
        output[i] = matrix;
    }
}
