//! What the card can do at best, measured with no warpsmith in it.

use std::fmt;

use super::Work;
use crate::Result;
use crate::bench::Bench;
use crate::data::random_words;
use crate::timing;

/// 512 MiB, which is far more than any cache.
const COPY_WORDS: usize = 1 << 27;
const BLOCK: usize = 256;
const ROUNDS: i32 = 8;
/// As in `multiply_add.cu`.
const MULTIPLY_ADDS_PER_ROUND: usize = 1024;

pub struct Ceilings {
    /// Counts what a device copy reads and what it writes. A kernel that only reads can pass it.
    bytes_per_ms: f64,
    flops_per_ms: f64,
}

impl Ceilings {
    pub fn measure(bench: &Bench) -> Result<Self> {
        let stream = &bench.twin;
        let (from, mut to) = (stream.clone_htod(&random_words(COPY_WORDS))?, stream.alloc_zeros::<u32>(COPY_WORDS)?);
        let copy = timing::alone(|| timing::batch(&**stream, || Ok(stream.memcpy_dtod(&from, &mut to)?)))?;

        let grid = 64 * bench.ours.device().info().multiprocessors;
        let kernel = bench.twin("multiply_add", include_str!("../cuda/multiply_add.cu"))?;
        let out = stream.alloc_zeros::<f32>(grid * BLOCK)?;
        // SAFETY: the arguments match the C signature, and `out` has an item for each thread.
        let launch = || unsafe { kernel.launch([grid], [BLOCK], &[&out, &ROUNDS]) };
        let arithmetic = timing::alone(|| timing::batch(&**stream, launch))?;
        let flops = 2 * grid * BLOCK * ROUNDS as usize * MULTIPLY_ADDS_PER_ROUND;

        Ok(Self {
            bytes_per_ms: (2 * 4 * COPY_WORDS) as f64 / copy.median_ms,
            flops_per_ms: flops as f64 / arithmetic.median_ms,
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
