//! How often each byte occurs, at a speed that does not depend on the data.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

pub const BLOCK: usize = 1024;
pub const BINS: usize = 256;
/// The bytes in one load.
const CHUNK: usize = 16;
const BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// Queues setting the [`BINS`] items of `bins` to how often each byte occurs in `bytes`. Counts wrap.
///
/// # Panics
/// If `bins` has another length.
pub fn histogram(stream: &Stream, bytes: &impl AsView<u8>, bins: &mut impl AsViewMut<u32>) -> Result<()> {
    assert_eq!(bins.len(), BINS, "`bins` needs an item for each value of a byte");
    let resident = stream.device().info().multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    let grid = bytes.len().div_ceil(BLOCK * CHUNK).clamp(1, resident);
    stream.fill(bins, 0)?;
    stream.launch(grid, BLOCK, count_bytes(bytes, bins))
}

/// Adds how often each byte occurs to `bins`. Any number of blocks will do.
#[kernel(block = BLOCK)]
pub fn count_bytes(bytes: &[u8], bins: &mut [u32]) {
    // Each lane has its own copy of every bin, in its own bank, so a warp's atomics never collide.
    let counts = shared![[u32; warp::SIZE]; BINS];
    let (t, lane) = (thread_idx().x, warp::lane());
    for bin in (t / warp::SIZE..BINS).step_by(BLOCK / warp::SIZE) {
        counts[bin][lane] = 0;
    }
    sync_threads();

    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    for i in grid_stride(chunks.len()) {
        #[unroll]
        for byte in chunks[i] {
            atomic::add(&mut counts[byte as usize][lane], 1);
        }
    }
    if global_idx().x < rest.len() {
        atomic::add(&mut counts[rest[global_idx().x] as usize][lane], 1);
    }
    sync_threads();

    if t < BINS {
        // Each lane starts at a different copy, again to stay in a bank of its own.
        let count = (0..warp::SIZE).fold(0u32, |count, k| count.wrapping_add(counts[t][(lane + k) % warp::SIZE]));
        atomic::add(&mut bins[t], count);
    }
}
