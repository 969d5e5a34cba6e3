//! Three ways to multiply matrices: `c = a * b`, where `a` is `m` by `k` and `b` is `k` by `n`, all in row-major order.

pub mod cases;

use warpsmith::prelude::*;

/// The side of the square of `c` that a block of [`naive`] or [`tiled`] computes.
pub const TILE: usize = 32;
/// A thread for each item of the tile.
pub const BLOCK: (usize, usize) = (TILE, TILE);

/// The side of the square of `c` that a block of [`register_tiled`] computes.
pub const BIG_TILE: usize = 128;
/// The side of the square that each of its threads keeps in registers.
const PATCH: usize = 8;
/// How far it moves along `k` between barriers.
const DEPTH: usize = 8;
/// A thread for each patch of the big tile.
pub const PATCHES: usize = (BIG_TILE / PATCH) * (BIG_TILE / PATCH);

/// A block for each square of `c` with the side `tile`.
pub fn grid(m: usize, n: usize, tile: usize) -> (usize, usize) {
    (n.div_ceil(tile), m.div_ceil(tile))
}

/// Each thread reads its row and column from global memory.
#[kernel]
pub fn naive(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < m && col < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum = a[row * k + i].mul_add(b[i * n + col], sum);
        }
        c[row * n + col] = sum;
    }
}

/// The block shares a tile of each input, padded with zeros at the edges.
#[kernel(block = BLOCK)]
pub fn tiled(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    let a_tile = shared![[f32; TILE]; TILE];
    let b_tile = shared![[f32; TILE]; TILE];
    let (y, x) = (thread_idx().y, thread_idx().x);
    let (row, col) = (block_idx().y * TILE + y, block_idx().x * TILE + x);
    let mut sum = 0.0;
    for start in (0..k).step_by(TILE) {
        a_tile[y][x] = if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
        b_tile[y][x] = if start + y < k && col < n { b[(start + y) * n + col] } else { 0.0 };
        sync_threads();
        #[unroll]
        for i in 0..TILE {
            sum = a_tile[y][i].mul_add(b_tile[i][x], sum);
        }
        sync_threads();
    }
    if row < m && col < n {
        c[row * n + col] = sum;
    }
}

/// Each thread computes a patch of `c`, so that a value read from shared memory serves eight products.
#[kernel(block = PATCHES, min_blocks = 2)]
pub fn register_tiled(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    // The tile of `a` is transposed. Four spare values in each row spread the writes over the banks.
    let a_tile = shared![[f32; BIG_TILE + 4]; DEPTH];
    let b_tile = shared![[f32; BIG_TILE]; DEPTH];
    let t = thread_idx().x;
    let (top, left) = (block_idx().y * BIG_TILE, block_idx().x * BIG_TILE);
    let (y, x) = (t / (BIG_TILE / PATCH) * PATCH, t % (BIG_TILE / PATCH) * PATCH);
    let mut sums = [[0.0f32; PATCH]; PATCH];
    for start in (0..k).step_by(DEPTH) {
        #[unroll]
        for step in 0..BIG_TILE * DEPTH / PATCHES {
            let item = step * PATCHES + t;
            let (row, d) = (item / DEPTH, item % DEPTH);
            a_tile[d][row] = if top + row < m && start + d < k { a[(top + row) * k + start + d] } else { 0.0 };
            let (d, col) = (item / BIG_TILE, item % BIG_TILE);
            b_tile[d][col] = if start + d < k && left + col < n { b[(start + d) * n + left + col] } else { 0.0 };
        }
        sync_threads();
        #[unroll]
        for d in 0..DEPTH {
            #[unroll]
            for i in 0..PATCH {
                #[unroll]
                for j in 0..PATCH {
                    sums[i][j] = a_tile[d][y + i].mul_add(b_tile[d][x + j], sums[i][j]);
                }
            }
        }
        sync_threads();
    }
    #[unroll]
    for i in 0..PATCH {
        #[unroll]
        for j in 0..PATCH {
            let (row, col) = (top + y + i, left + x + j);
            if row < m && col < n {
                c[row * n + col] = sums[i][j];
            }
        }
    }
}

/// Item `at` of `c`, on the CPU and in higher precision.
pub fn expected(a: &[f32], b: &[f32], n: usize, k: usize, at: usize) -> f64 {
    (0..k).map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n])).sum()
}
