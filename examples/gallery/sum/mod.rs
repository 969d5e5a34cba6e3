//! The sum of a buffer, at the speed that memory can be read.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

use super::addend::Addend;

pub const BLOCK: usize = 512;
/// How many wide loads each thread has in flight.
const LOADS: usize = 4;
const BLOCKS_PER_MULTIPROCESSOR: usize = 4;

/// Queues setting `total`, which has one item, to the sum of `values`. A float's rounding may differ between runs.
pub fn sum<T: Addend>(stream: &Stream, values: &impl AsView<T>, total: &mut impl AsViewMut<T>) -> Result<()> {
    let resident = stream.device().info().multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    let grid = values.len().div_ceil(BLOCK * LOADS * 4).clamp(1, resident);
    stream.fill(total, T::ZERO)?;
    stream.launch(grid, BLOCK, add_all(values, total))
}

/// Adds all of `values` to `total`. Any number of blocks will do.
#[kernel(block = BLOCK)]
pub fn add_all<T: Addend>(values: &[T], total: &mut T) {
    let (quads, rest) = values.as_chunks::<4>();
    let start = block_idx().x * BLOCK * LOADS + thread_idx().x;
    let mut own = if global_idx().x < rest.len() { rest[global_idx().x] } else { T::ZERO };
    for first in (start..quads.len()).step_by(global_dim().x * LOADS) {
        let mut loaded = [[T::ZERO; 4]; LOADS];
        #[unroll]
        for k in 0..LOADS {
            if first + k * BLOCK < quads.len() {
                loaded[k] = quads[first + k * BLOCK];
            }
        }
        #[unroll]
        for [a, b, c, d] in loaded {
            own = own.plus(a.plus(b).plus(c.plus(d)));
        }
    }
    let in_block = block::sum(own);
    if thread_idx().x == 0 {
        atomic::add(total, in_block);
    }
}
