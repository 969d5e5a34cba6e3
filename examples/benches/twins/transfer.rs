//! Copies between pinned and device memory, alone and in a pipeline, against the same on the driver API.
//!
//! The host's clock times each side from its first call to the end of its last wait.

use std::cell::Cell;

use warpsmith::prelude::*;

use crate::bench::Bench;
use crate::data::{exactly, random_words};
use crate::timing::{self, Comparison};
use crate::twin::Word;
use crate::{Result, raw};

/// 256 MiB.
const LEN: usize = 1 << 26;
const CHUNK: usize = LEN / 32;
const BLOCK: usize = 256;
const MULTIPLIER: u32 = 1_664_525;
const INCREMENT: u32 = 1_013_904_223;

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
    twin: raw::Pinned,
}

impl Staged {
    fn new(device: &Device, words: &[u32]) -> Result<Self> {
        let mut ours = device.pinned(words.len())?;
        ours.write(..)?.copy_from_slice(words);
        Ok(Self { ours, twin: raw::Pinned::new(words)? })
    }

    fn check(&self, expected: Vec<u32>) -> Result<()> {
        let check = exactly(expected);
        check(&self.ours.read(..)?).map_err(|error| format!("warpsmith's result: {error}"))?;
        Ok(check(&self.twin.to_vec()?).map_err(|error| format!("the twin's result: {error}"))?)
    }
}

pub fn upload(bench: &Bench) -> Result<Comparison> {
    let (ours, twins) = bench.streams(1)?;
    let words = random_words(LEN);
    let (host, mut memory) = (Staged::new(ours[0].device(), &words)?, bench.upload(vec![u32::MAX; LEN])?);
    let address = memory.twin.word();
    let comparison = timing::interleave(
        || timing::on_host(|| Ok(ours[0].copy(&host.ours, &mut memory.ours).and_then(|()| ours[0].synchronize())?)),
        || {
            timing::on_host(|| {
                // SAFETY: both sides have `LEN` words, and outlive the wait.
                unsafe { host.twin.upload(&twins[0], 0, LEN, address) }?;
                raw::synchronize(&twins[0])
            })
        },
    )?;
    bench.check(&memory, exactly(words))?;
    Ok(comparison)
}

pub fn download(bench: &Bench) -> Result<Comparison> {
    let (ours, twins) = bench.streams(1)?;
    let (mut host, memory) = (Staged::new(ours[0].device(), &vec![u32::MAX; LEN])?, bench.upload(random_words(LEN))?);
    let address = memory.twin.word();
    let comparison = timing::interleave(
        || timing::on_host(|| Ok(ours[0].copy(&memory.ours, &mut host.ours).and_then(|()| ours[0].synchronize())?)),
        || {
            timing::on_host(|| {
                // SAFETY: both sides have `LEN` words, and outlive the wait.
                unsafe { host.twin.download(&twins[0], 0, LEN, address) }?;
                raw::synchronize(&twins[0])
            })
        },
    )?;
    host.check(memory.host)?;
    Ok(comparison)
}

pub fn pipeline(bench: &Bench) -> Result<Comparison> {
    pipeline_against(bench, 3)
}

pub fn pipeline_against_one_stream(bench: &Bench) -> Result<Comparison> {
    pipeline_against(bench, 1)
}

/// Each chunk goes up, is scrambled and comes back. warpsmith has a stream for each stage, and the twin has 1 or 3.
fn pipeline_against(bench: &Bench, twin_streams: usize) -> Result<Comparison> {
    let (ours, twins) = bench.streams(3)?;
    let words = random_words(LEN);
    let (mut host, mut memory) = (Staged::new(ours[0].device(), &words)?, bench.upload(vec![u32::MAX; LEN])?);
    let function = bench.raw("scramble", include_str!("cuda/scramble.cu"))?;
    let [up, compute, down] = [0, 1, 2].map(|stage| &*twins[stage % twin_streams]);
    let (address, event) = (memory.twin.word(), up.context().new_event(None)?);
    let hand_over = |from, to| if twin_streams == 1 { Ok(()) } else { raw::hand_over(from, &event, to) };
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
                        host.twin.upload(up, first, CHUNK, chunk)?;
                        hand_over(up, compute)?;
                        function.launch(compute, CHUNK / BLOCK, BLOCK, [chunk, CHUNK as u64])?;
                        hand_over(compute, down)?;
                        host.twin.download(down, first, CHUNK, chunk)?;
                    }
                }
                raw::synchronize(down)
            })
        },
    )?;
    // Every pass shows in the result. Together they are one multiplication and one addition.
    let (factor, term) = (0..passes.get()).fold((1u32, 0u32), |(factor, term), _| {
        (factor.wrapping_mul(MULTIPLIER), term.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT))
    });
    host.check(words.iter().map(|word| word.wrapping_mul(factor).wrapping_add(term)).collect())?;
    Ok(comparison)
}
