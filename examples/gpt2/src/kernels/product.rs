//! A block's share of a matrix-vector product, in two steps: load the weights, then multiply once the vector is known.
//!
//! A row of the matrix is `SEGMENTS` segments of `width` numbers. Each warp holds the same segment of four rows, so a
//! block has `ROWS / SEGMENTS` rows. `PASSES` is `width` over [`THREADS`], rounded up: that many numbers of a segment of
//! the vector fall to each thread, and that many loads of a segment of a row to each lane.

use std::array;

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::{PACKED, Packed, THREADS, WARPS, add_dot, unpack};

const ROWS_PER_WARP: usize = 4;
/// A block's rows, if each is one segment.
pub const ROWS: usize = WARPS * ROWS_PER_WARP;

/// Where this thread's numbers are, of the `width` that start at `first`. Past the end, the last one repeats.
#[device]
pub fn columns<const PASSES: usize>(first: usize, width: usize) -> [usize; PASSES] {
    array::from_fn(|pass| first + (pass * THREADS + thread_idx().x).min(width - 1))
}

/// Whether this thread's column in that pass is not such a repeat.
#[device]
pub fn is_inside(pass: usize, width: usize) -> bool {
    pass * THREADS + thread_idx().x < width
}

/// One thread's share of the block's rows, in registers.
#[derive(DeviceType)]
pub struct HeldRows<const PASSES: usize, const SEGMENTS: usize> {
    weights: [[Packed; PASSES]; ROWS_PER_WARP],
    width: usize,
}

#[device]
impl<const PASSES: usize, const SEGMENTS: usize> HeldRows<PASSES, SEGMENTS> {
    /// Loads the rows from `first` on, of a row-major matrix. Past its end, its last weights repeat.
    pub fn load(matrix: &[bf16], first: usize, width: usize) -> Self {
        let matrix = cast_slice::<bf16, Packed>(matrix);
        let (warp, loads) = (thread_idx().x / warp::SIZE, width / PACKED);
        let weights = array::from_fn(|i| {
            let row = first + warp / SEGMENTS * ROWS_PER_WARP + i;
            let start = (row * SEGMENTS + warp % SEGMENTS) * loads;
            array::from_fn(|pass| {
                let column = (pass * warp::SIZE + warp::lane()).min(loads - 1);
                matrix[(start + column).min(matrix.len() - 1)]
            })
        });
        Self { weights, width }
    }

    /// Gives thread `i` the product of the block's row `i` and the vector, which is rounded to `bf16` and spread over the
    /// threads as [`columns`] says. The whole block must call this, and only once.
    pub fn times(&self, vector: [[f32; PASSES]; SEGMENTS]) -> Option<f32> {
        let (thread, warp) = (thread_idx().x, thread_idx().x / warp::SIZE);
        let rounded = shared![bf16; SEGMENTS * PASSES * THREADS];
        #[unroll]
        for i in 0..SEGMENTS * PASSES {
            // The zeros cancel the weights that repeat past the end of a segment.
            let x = if is_inside(i % PASSES, self.width) { vector[i / PASSES][i % PASSES] } else { 0.0 };
            rounded[i * THREADS + thread] = bf16::from_f32(x);
        }
        sync_threads();

        let rounded = cast_slice::<bf16, Packed>(rounded);
        let mut sums = [0.0; ROWS_PER_WARP];
        #[unroll]
        for pass in 0..PASSES {
            let x = unpack(rounded[(warp % SEGMENTS * PASSES + pass) * warp::SIZE + warp::lane()]);
            sums = array::from_fn(|i| add_dot(sums[i], unpack(self.weights[i][pass]), x));
        }
        let sums = sums.map(|sum| warp::sum(sum));
        let of_warps = shared![[f32; ROWS_PER_WARP]; WARPS];
        if warp::lane() == 0 {
            of_warps[warp] = sums;
        }
        sync_threads();

        if thread >= ROWS / SEGMENTS {
            return None;
        }
        let first = thread / ROWS_PER_WARP * SEGMENTS;
        Some((0..SEGMENTS).map(|segment| of_warps[first + segment][thread % ROWS_PER_WARP]).sum())
    }
}
