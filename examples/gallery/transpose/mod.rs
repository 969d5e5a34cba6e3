//! A matrix transpose at nearly the speed of a copy.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

/// The side of the square that one block transposes.
pub const TILE: usize = 64;
pub const BLOCK: (usize, usize) = (TILE, 8);
const STEPS: usize = TILE / BLOCK.1;

/// Queues writing to `output` the transpose of `input`, which has `rows` rows of `cols` items.
///
/// # Panics
/// If either has another length.
pub fn transpose<T: Element>(
    stream: &Stream,
    input: &impl AsView<T>,
    output: &mut impl AsViewMut<T>,
    (rows, cols): (usize, usize),
) -> Result<()> {
    assert_eq!(input.len(), rows.saturating_mul(cols), "`input` needs {rows} rows of {cols} items");
    assert_eq!(output.len(), input.len(), "`output` needs as many items as `input`");
    stream.launch(rows.div_ceil(TILE) * cols.div_ceil(TILE), BLOCK, turn_tiles(input, output, rows, cols))
}

// ANCHOR: turn_tiles
/// Needs a block for each tile, along x, which is the one axis with room for any matrix.
#[kernel(block = BLOCK)]
pub fn turn_tiles<T: Element>(input: &[T], output: &mut [T], rows: usize, cols: usize) {
    // With one spare item in each row, a column of the tile lies in every bank.
    let tile = shared![[T; TILE + 1]; TILE];
    // Blocks go down the input, so that those that run together write neighbouring memory.
    let tiles_down = rows.div_ceil(TILE);
    let (top, left) = (block_idx().x % tiles_down * TILE, block_idx().x / tiles_down * TILE);
    let x = thread_idx().x;
    #[unroll]
    for step in 0..STEPS {
        let y = step * BLOCK.1 + thread_idx().y;
        // Past an edge this repeats an item. With no branch between them, all the loads are in flight together.
        tile[y][x] = input[(top + y).min(rows - 1) * cols + (left + x).min(cols - 1)];
    }
    sync_threads();
    #[unroll]
    for step in 0..STEPS {
        let y = step * BLOCK.1 + thread_idx().y;
        if left + y < cols && top + x < rows {
            output[(left + y) * rows + top + x] = tile[x][y];
        }
    }
}
// ANCHOR_END: turn_tiles
