//! A block's share of a matrix-vector product, in two steps: load the weights, then multiply once the vector is known.
//!
//! A row of the matrix is `SEGMENTS` segments of `width` numbers. Each warp holds the same segment of four rows, so a
//! block has `ROWS / SEGMENTS` rows. `PASSES` is `width` over [`THREADS`], rounded up: that many numbers of a segment of
//! the vector fall to each thread, and that many loads of a segment of a row to each lane.

use std::array;

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::{PACKED, Packed, THREADS, WARPS, Wide, add_dot, unpack};

const ROWS_PER_WARP: usize = 4;
/// A block's rows, if each is one segment.
pub const ROWS: usize = WARPS * ROWS_PER_WARP;

/// Which number of a vector this thread has at `[segment][pass]` of its share. Past the vector's end, it must have 0.
#[device]
pub fn column<const PASSES: usize>(segment: usize, pass: usize) -> usize {
    (segment * PASSES + pass) * THREADS + thread_idx().x
}

/// This thread's share of a vector of one segment.
#[device]
pub fn share<const PASSES: usize>(vector: &[f32]) -> [f32; PASSES] {
    array::from_fn(|pass| vector.get(column::<PASSES>(0, pass)).map_or(0.0, |&x| x))
}

/// One thread's share of the block's rows, in registers.
#[derive(DeviceType)]
pub struct HeldRows<const PASSES: usize, const SEGMENTS: usize> {
    weights: [[Packed; PASSES]; ROWS_PER_WARP],
    width: usize,
}

#[device]
impl<const PASSES: usize, const SEGMENTS: usize> HeldRows<PASSES, SEGMENTS> {
    /// Loads the rows from `first` on, of a row-major matrix. Rows past its end are 0.
    pub fn load(matrix: &[bf16], first: usize, width: usize) -> Self {
        let matrix = cast_slice::<bf16, Wide>(matrix);
        let (warp, loads) = (thread_idx().x / warp::SIZE, width / PACKED);
        let start = ((first + warp / SEGMENTS * ROWS_PER_WARP) * SEGMENTS + warp % SEGMENTS) * loads;
        let mut weights = [[[0; 4]; PASSES]; ROWS_PER_WARP];
        #[unroll]
        for i in 0..ROWS_PER_WARP * PASSES {
            let (row, load) = (i / PASSES, i % PASSES * warp::SIZE + warp::lane());
            let at = start + row * SEGMENTS * loads + load;
            if load < loads && at < matrix.len() {
                weights[row][i % PASSES] = matrix[at].0;
            }
        }
        Self { weights, width }
    }

    /// Gives thread `i` the product of the block's row `i` and the vector, which is rounded to `bf16` and spread over the
    /// threads as [`column`] says. The whole block must call this, and only once.
    pub fn times(&self, vector: [[f32; PASSES]; SEGMENTS]) -> Option<f32> {
        let (thread, warp) = (thread_idx().x, thread_idx().x / warp::SIZE);
        let rounded = shared![bf16; SEGMENTS * PASSES * THREADS];
        #[unroll]
        for i in 0..SEGMENTS * PASSES {
            rounded[i * THREADS + thread] = bf16::from_f32(vector[i / PASSES][i % PASSES]);
        }
        sync_threads();

        let rounded = cast_slice::<bf16, Wide>(rounded);
        let start = warp % SEGMENTS * (self.width / PACKED) + warp::lane();
        let mut sums = [0.0; ROWS_PER_WARP];
        #[unroll]
        for pass in 0..PASSES {
            // The last pass may reach into the next segment, but its weights there are 0.
            let x = unpack(rounded[start + pass * warp::SIZE].0);
            #[unroll]
            for (sum, row) in sums.iter_mut().zip(&self.weights) {
                *sum = add_dot(*sum, unpack(row[pass]), x);
            }
        }
        let sums = sums.map(warp::sum);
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
