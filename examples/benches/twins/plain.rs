//! The cases for `warpsmith_examples::plain`. Each reads at least 256 MiB, several times any L2 cache.

use warpsmith_examples::plain::{self, BLOCK};

use crate::Result;
use crate::bench::Bench;
use crate::data::{exactly, near, random_bytes, random_floats};
use crate::timing::Comparison;

pub fn vector_add(bench: &Bench) -> Result<Comparison> {
    let n: usize = 1 << 26;
    let grid = n.div_ceil(BLOCK);
    let (a, b) = (bench.upload(random_floats(n))?, bench.upload(random_floats(n))?);
    let expected = a.host.iter().zip(&b.host).map(|(a, b)| a + b).collect();
    let twin = bench.twin("vector_add", include_str!("cuda/vector_add.cu"))?;
    bench.compare(
        vec![f32::NAN; n],
        exactly(expected),
        |stream, c| stream.launch(grid, BLOCK, plain::vector_add(&a.ours, &b.ours, c)),
        // SAFETY: the arguments match the C signature, and each array has `n` items.
        |c| unsafe { twin.launch([grid], [BLOCK], &[&a.twin, &b.twin, c, &(n as i32)]) },
    )
}

pub fn tree_sum(bench: &Bench) -> Result<Comparison> {
    let n: usize = 1 << 26;
    let grid = n.div_ceil(BLOCK);
    let values = bench.upload(random_floats(n))?;
    let expected = values.host.chunks(BLOCK).map(|run| run.iter().copied().map(f64::from).sum()).collect();
    let twin = bench.twin("tree_sum", include_str!("cuda/tree_sum.cu"))?;
    bench.compare(
        vec![f32::NAN; grid],
        near(expected, 1e-6),
        |stream, sums| stream.launch(grid, BLOCK, plain::tree_sum(&values.ours, sums)),
        // SAFETY: the arguments match the C signature, with `n` values and a sum for each block of 256.
        |sums| unsafe { twin.launch([grid], [BLOCK], &[&values.twin, sums, &(n as i32)]) },
    )
}

pub fn histogram(bench: &Bench) -> Result<Comparison> {
    let n: usize = 1 << 28;
    let grid = 8 * bench.multiprocessors();
    let bytes = bench.upload(random_bytes(n))?;
    // The kernel adds to its output, so the poison has to show in the result.
    let poison = vec![0x0bad_0000_u32; 256];
    let mut expected = poison.clone();
    bytes.host.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let twin = bench.twin("histogram", include_str!("cuda/histogram.cu"))?;
    bench.compare(
        poison,
        exactly(expected),
        |stream, bins| stream.launch(grid, BLOCK, plain::histogram(&bytes.ours, bins)),
        // SAFETY: the arguments match the C signature, with `n` bytes, 256 bins and blocks of 256.
        |bins| unsafe { twin.launch([grid], [BLOCK], &[&bytes.twin, bins, &(n as i32)]) },
    )
}
