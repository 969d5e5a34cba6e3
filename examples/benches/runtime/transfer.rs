//! Copies between pinned and device memory, alone and in a pipeline, against the same on the driver API.
//!
//! The host's clock times each side from its first call to the end of its last wait.

use std::cell::Cell;

use warpsmith::prelude::*;

use super::{Mirrored, check_both, random};
use crate::Result;
use crate::gpu::{Gpu, driver};
use crate::harness::timing::{self, Comparison};
use crate::registry::Entry;

/// 256 MiB.
const LEN: usize = 1 << 26;
const CHUNK: usize = LEN / 32;
const BLOCK: usize = 256;
const MULTIPLIER: u32 = 1_664_525;
const INCREMENT: u32 = 1_013_904_223;

pub fn cases() -> Vec<Entry> {
    vec![
        Entry::runtime("pinned/upload", "Pinned upload, 256 MiB", upload),
        Entry::runtime("pinned/download", "Pinned download, 256 MiB", download),
        Entry::runtime("pipeline/three_streams", "A pipeline on three streams", pipeline::<3>),
        Entry::runtime("pipeline/against_one", "The same, against one stream", pipeline::<1>),
    ]
}

#[kernel]
fn scramble(words: &mut [u32]) {
    let i = global_idx().x;
    if i < words.len() {
        words[i] = words[i].wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
    }
}

/// The same words in each side's pinned memory.
struct Staged {
    ours: PinnedBuffer<u32>,
    baseline: driver::Pinned,
}

impl Staged {
    fn new(device: &Device, words: &[u32]) -> Result<Self> {
        let mut ours = device.pinned(words.len())?;
        ours.write(..)?.copy_from_slice(words);
        Ok(Self { ours, baseline: driver::Pinned::new(words)? })
    }

    fn check(&self, expected: &[u32]) -> Result<()> {
        check_both(&self.ours.read(..)?, &self.baseline.to_vec()?, expected)
    }
}

fn upload(gpu: &Gpu) -> Result<Comparison> {
    let (ours, baselines) = gpu.streams(1)?;
    let words = random(LEN, |rng| rng.u32(..));
    let (host, mut memory) = (Staged::new(ours[0].device(), &words)?, Mirrored::new(gpu, vec![u32::MAX; LEN])?);
    let address = driver::address(&memory.baseline);
    let comparison = timing::interleave(
        || timing::on_host(|| Ok(ours[0].copy(&host.ours, &mut memory.ours).and_then(|()| ours[0].synchronize())?)),
        || {
            timing::on_host(|| {
                // SAFETY: both sides have `LEN` words, and outlive the wait.
                unsafe { host.baseline.upload(&baselines[0], 0, LEN, address) }?;
                driver::synchronize(&baselines[0])
            })
        },
    )?;
    memory.check(gpu, &words)?;
    Ok(comparison)
}

fn download(gpu: &Gpu) -> Result<Comparison> {
    let (ours, baselines) = gpu.streams(1)?;
    let (mut host, memory) =
        (Staged::new(ours[0].device(), &vec![u32::MAX; LEN])?, Mirrored::new(gpu, random(LEN, |rng| rng.u32(..)))?);
    let address = driver::address(&memory.baseline);
    let comparison = timing::interleave(
        || timing::on_host(|| Ok(ours[0].copy(&memory.ours, &mut host.ours).and_then(|()| ours[0].synchronize())?)),
        || {
            timing::on_host(|| {
                // SAFETY: both sides have `LEN` words, and outlive the wait.
                unsafe { host.baseline.download(&baselines[0], 0, LEN, address) }?;
                driver::synchronize(&baselines[0])
            })
        },
    )?;
    host.check(&memory.host)?;
    Ok(comparison)
}

/// Each chunk goes up, is scrambled and comes back. warpsmith has a stream for each stage, and the baseline 1 or 3.
fn pipeline<const STREAMS: usize>(gpu: &Gpu) -> Result<Comparison> {
    let (ours, baselines) = gpu.streams(3)?;
    let words = random(LEN, |rng| rng.u32(..));
    let (mut host, mut memory) = (Staged::new(ours[0].device(), &words)?, Mirrored::new(gpu, vec![u32::MAX; LEN])?);
    let function = gpu.function("scramble", include_str!("scramble.cu"))?;
    let [up, compute, down] = [0, 1, 2].map(|stage| &*baselines[stage % STREAMS]);
    let (address, event) = (driver::address(&memory.baseline), up.context().new_event(None)?);
    let hand_over = |from, to| if STREAMS == 1 { Ok(()) } else { driver::hand_over(from, &event, to) };
    let passes = Cell::new(0);

    let comparison = timing::interleave(
        || {
            passes.set(passes.get() + 1);
            timing::on_host(|| {
                for first in (0..LEN).step_by(CHUNK) {
                    let mut staged = host.ours.slice_mut(first..first + CHUNK);
                    let mut chunk = memory.ours.slice_mut(first..first + CHUNK);
                    ours[0].copy(&staged, &mut chunk)?;
                    ours[1].launch(CHUNK / BLOCK, BLOCK, scramble(&mut chunk))?;
                    ours[2].copy(&chunk, &mut staged)?;
                }
                Ok(ours[2].synchronize()?)
            })
        },
        || {
            timing::on_host(|| {
                for first in (0..LEN).step_by(CHUNK) {
                    let chunk = address + 4 * first as u64;
                    // SAFETY: the chunk lies inside both arrays, which outlive the wait, and its stages run in order.
                    unsafe {
                        host.baseline.upload(up, first, CHUNK, chunk)?;
                        hand_over(up, compute)?;
                        function.launch(compute, CHUNK / BLOCK, BLOCK, [chunk, CHUNK as u64])?;
                        hand_over(compute, down)?;
                        host.baseline.download(down, first, CHUNK, chunk)?;
                    }
                }
                driver::synchronize(down)
            })
        },
    )?;
    // Every pass shows in the result. Together they are one multiplication and one addition.
    let (factor, term) = (0..passes.get()).fold((1u32, 0u32), |(factor, term), _| {
        (factor.wrapping_mul(MULTIPLIER), term.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT))
    });
    host.check(&words.iter().map(|word| word.wrapping_mul(factor).wrapping_add(term)).collect::<Vec<_>>())?;
    Ok(comparison)
}
