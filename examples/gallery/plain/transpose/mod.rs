//! Three ways to transpose a matrix, which differ only in what they cost the memory system.
//!
//! Each takes `rows` by `cols` values in row-major order, and runs on [`grid`] blocks of [`BLOCK`] threads.

pub mod cases;

use warpsmith::prelude::*;

/// The side of the square that one block transposes.
pub const TILE: usize = 32;

/// A warp for each of eight rows of the tile, which take it in four steps.
pub const BLOCK: (usize, usize) = (TILE, 8);

/// A block for each tile.
pub fn grid(rows: usize, cols: usize) -> (usize, usize) {
    (cols.div_ceil(TILE), rows.div_ceil(TILE))
}

// ANCHOR: naive
/// A warp reads along a row but writes down a column, which takes a sector for each lane.
#[kernel(block = BLOCK)]
pub fn naive(input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    let col = block_idx().x * TILE + thread_idx().x;
    for step in 0..TILE / BLOCK.1 {
        let row = block_idx().y * TILE + step * BLOCK.1 + thread_idx().y;
        if row < rows && col < cols {
            output[col * rows + row] = input[row * cols + col];
        }
    }
}
// ANCHOR_END: naive

// ANCHOR: tiled
/// Turns the tile in shared memory, so that writes go along rows too. But a column of the tile lies in one bank.
#[kernel(block = BLOCK)]
pub fn tiled(input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    through(shared![[f32; TILE]; TILE], input, output, rows, cols);
}
// ANCHOR_END: tiled

// ANCHOR: padded
/// With one spare value in each row, a column of the tile lies in 32 banks.
#[kernel(block = BLOCK)]
pub fn padded(input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    through(shared![[f32; TILE + 1]; TILE], input, output, rows, cols);
}
// ANCHOR_END: padded

// ANCHOR: through
#[device]
fn through<const WIDTH: usize>(tile: &mut [[f32; WIDTH]], input: &[f32], output: &mut [f32], rows: usize, cols: usize) {
    let (top, left, x) = (block_idx().y * TILE, block_idx().x * TILE, thread_idx().x);
    for step in 0..TILE / BLOCK.1 {
        let y = step * BLOCK.1 + thread_idx().y;
        if top + y < rows && left + x < cols {
            tile[y][x] = input[(top + y) * cols + left + x];
        }
    }
    sync_threads();
    for step in 0..TILE / BLOCK.1 {
        let y = step * BLOCK.1 + thread_idx().y;
        if left + y < cols && top + x < rows {
            output[(left + y) * rows + top + x] = tile[x][y];
        }
    }
}
// ANCHOR_END: through
