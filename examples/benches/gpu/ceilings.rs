//! What the card can do at best, measured with no warpsmith in it.

use std::fmt;

use warpsmith_examples::gallery::workload::Work;

use super::{Gpu, driver};
use crate::Result;
use crate::harness::timing;

/// 512 MiB, which is far more than any cache.
const COPY_WORDS: usize = 1 << 27;
const BLOCK: usize = 256;
const ROUNDS: usize = 8;
/// As in `multiply_add.cu`.
const MULTIPLY_ADDS_PER_ROUND: usize = 1024;

pub struct Ceilings {
    /// Counts what a device copy reads and what it writes. A kernel that only reads can pass it.
    bytes_per_ms: f64,
    flops_per_ms: f64,
}

impl Ceilings {
    pub fn measure(gpu: &Gpu) -> Result<Self> {
        let stream = &gpu.baseline;
        let words: Vec<u32> = (0..COPY_WORDS).map(|_| fastrand::u32(..)).collect();
        let (from, to) = (stream.clone_htod(&words)?, stream.alloc_zeros::<u32>(COPY_WORDS)?);
        let copy = timing::alone(|| timing::batch(&**stream, || driver::copy(stream, &from, &to)))?;

        let grid = 64 * gpu.ours.device().info().multiprocessors;
        let kernel = gpu.function("multiply_add", include_str!("multiply_add.cu"))?;
        let out = stream.alloc_zeros::<f32>(grid * BLOCK)?;
        // SAFETY: the arguments match the C signature, and `out` has an item for each thread.
        let launch = || unsafe { kernel.launch(stream, grid, BLOCK, [driver::address(&out), ROUNDS as u64]) };
        let arithmetic = timing::alone(|| timing::batch(&**stream, launch))?;
        let flops = 2 * grid * BLOCK * ROUNDS * MULTIPLY_ADDS_PER_ROUND;

        Ok(Self {
            bytes_per_ms: (2 * 4 * COPY_WORDS) as f64 / copy.median(),
            flops_per_ms: flops as f64 / arithmetic.median(),
        })
    }

    /// How near a ceiling it is to do `work` in `ms`, as in "97% of bandwidth".
    pub fn share(&self, work: Work, ms: f64) -> String {
        let (amount, ceiling, name) = match work {
            Work::Bytes(bytes) => (bytes, self.bytes_per_ms, "bandwidth"),
            Work::Flops(flops) => (flops, self.flops_per_ms, "arithmetic"),
        };
        format!("{:.0}% of {name}", 100.0 * amount as f64 / ms / ceiling)
    }
}

impl fmt::Display for Ceilings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bytes, flops) = (self.bytes_per_ms / 1e9, self.flops_per_ms / 1e9);
        write!(f, "{bytes:.2} TB/s in a device copy, and {flops:.1} TFLOP/s in f32 multiply-adds")
    }
}
