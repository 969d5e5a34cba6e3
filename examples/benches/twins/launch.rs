//! What the host pays to queue a kernel with three buffers, against `cuLaunchKernel`.
//!
//! Both sides build their arguments for each launch. Times are for 1,000 launches, so they read as microseconds for one.

use warpsmith_examples::plain::{self, BLOCK};
use warpsmith_examples::sparse;

use crate::bench::Bench;
use crate::data::{exactly, random_floats};
use crate::timing::{self, Comparison};
use crate::twin::Word;
use crate::{Result, raw};

/// Few enough to fit in the driver's queue, so that the host never waits for the GPU.
const BURST: usize = 250;
const BURSTS: usize = 4;

pub fn one_stream(bench: &Bench) -> Result<Comparison> {
    in_turn::<1>(bench)
}

pub fn four_streams(bench: &Bench) -> Result<Comparison> {
    in_turn::<4>(bench)
}

/// The streams take turns. All read the same two inputs, and each has its own output.
fn in_turn<const STREAMS: usize>(bench: &Bench) -> Result<Comparison> {
    let (a, b) = (bench.upload(random_floats(BLOCK))?, bench.upload(random_floats(BLOCK))?);
    let mut outputs = (0..STREAMS).map(|_| bench.upload(vec![f32::NAN; BLOCK])).collect::<Result<Vec<_>>>()?;
    let (ours, twins) = bench.streams(STREAMS)?;
    let function = bench.raw("vector_add", include_str!("cuda/vector_add.cu"))?;
    let (raw_a, raw_b) = (a.twin.word(), b.twin.word());
    let raw_c: Vec<u64> = outputs.iter().map(|c| c.twin.word()).collect();

    let comparison = timing::interleave(
        || {
            bursts(
                |i| {
                    let call = plain::vector_add(&a.ours, &b.ours, &mut outputs[i % STREAMS].ours);
                    Ok(ours[i % STREAMS].launch(1, BLOCK, call)?)
                },
                || Ok(ours.iter().try_for_each(|stream| stream.synchronize())?),
            )
        },
        || {
            bursts(
                |i| {
                    let arguments = [raw_a, raw_b, raw_c[i % STREAMS], BLOCK as u64];
                    // SAFETY: the arguments match the C signature, and each array has `BLOCK` items.
                    unsafe { function.launch(&twins[i % STREAMS], 1, BLOCK, arguments) }
                },
                || twins.iter().try_for_each(|stream| raw::synchronize(stream)),
            )
        },
    )?;
    let check = exactly(a.host.iter().zip(&b.host).map(|(a, b)| a + b).collect());
    outputs.iter().try_for_each(|c| bench.check(c, &check))?;
    Ok(comparison)
}

/// A kernel that keeps a check, so that each launch needs a fault record and is followed through its output.
pub fn checked(bench: &Bench) -> Result<Comparison> {
    let (table, indices) = (bench.upload(random_floats(BLOCK))?, bench.upload((0..BLOCK as u32).rev().collect())?);
    let mut output = bench.upload(vec![f32::NAN; BLOCK])?;
    let (ours, twins) = bench.streams(1)?;
    let function = bench.raw("gather", include_str!("cuda/sparse.cu"))?;
    let arguments = [table.twin.word(), indices.twin.word(), output.twin.word(), BLOCK as u64];

    let comparison = timing::interleave(
        || {
            bursts(
                |_| Ok(ours[0].launch(1, BLOCK, sparse::gather(&table.ours, &indices.ours, &mut output.ours))?),
                || Ok(ours[0].synchronize()?),
            )
        },
        // SAFETY: the arguments match the C signature, and each array has `BLOCK` items, all that the indices name.
        || bursts(|_| unsafe { function.launch(&twins[0], 1, BLOCK, arguments) }, || raw::synchronize(&twins[0])),
    )?;
    bench.check(&output, exactly(table.host.iter().rev().copied().collect()))?;
    Ok(comparison)
}

/// The milliseconds spent launching. The wait after each burst is not counted.
fn bursts(mut launch: impl FnMut(usize) -> Result<()>, wait: impl Fn() -> Result<()>) -> Result<f64> {
    let mut total = 0.0;
    for _ in 0..BURSTS {
        total += timing::on_host(|| (0..BURST).try_for_each(&mut launch))?;
        wait()?;
    }
    Ok(total)
}
