//! The cases for `warpsmith_examples::collectives`: so many dependent sums for each load that memory does not count.

use cudarc::driver::DeviceRepr;
use warpsmith::prelude::*;
use warpsmith_examples::collectives::{self, expected_f32, expected_u32};
use warpsmith_examples::plain::BLOCK;

use crate::Result;
use crate::bench::Bench;
use crate::data::{exactly, near, random_floats, random_words};
use crate::timing::Comparison;

const THREADS: usize = 1 << 20;
const ROUNDS: u32 = 256;
/// Covers the rounding of all the rounds. One round too few would be off by 4e-3.
const TOLERANCE: f64 = 1e-4;

pub fn warp_f32(bench: &Bench) -> Result<Comparison> {
    let inputs = random_floats(THREADS);
    let check = near(expected_f32(&inputs, warp::SIZE, ROUNDS), TOLERANCE);
    compare(bench, "warp_sum_f32", inputs, f32::NAN, check, |i, o| collectives::warp_sum_f32(i, o, ROUNDS))
}

pub fn warp_u32(bench: &Bench) -> Result<Comparison> {
    let inputs = random_words(THREADS);
    let check = exactly(expected_u32(&inputs, warp::SIZE, ROUNDS));
    compare(bench, "warp_sum_u32", inputs, u32::MAX, check, |i, o| collectives::warp_sum_u32(i, o, ROUNDS))
}

pub fn block_f32(bench: &Bench) -> Result<Comparison> {
    let inputs = random_floats(THREADS);
    let check = near(expected_f32(&inputs, BLOCK, ROUNDS), TOLERANCE);
    compare(bench, "block_sum_f32", inputs, f32::NAN, check, |i, o| collectives::block_sum_f32(i, o, ROUNDS))
}

pub fn block_u32(bench: &Bench) -> Result<Comparison> {
    let inputs = random_words(THREADS);
    let check = exactly(expected_u32(&inputs, BLOCK, ROUNDS));
    compare(bench, "block_sum_u32", inputs, u32::MAX, check, |i, o| collectives::block_sum_u32(i, o, ROUNDS))
}

/// Compares `call` with the C kernel `name`.
fn compare<T: Element + DeviceRepr>(
    bench: &Bench,
    name: &str,
    inputs: Vec<T>,
    poison: T,
    check: impl Fn(&[T]) -> Result<()>,
    call: impl for<'a> Fn(&'a Buffer<T>, &'a mut Buffer<T>) -> Call<'a>,
) -> Result<Comparison> {
    let grid = THREADS / BLOCK;
    let inputs = bench.upload(inputs)?;
    let twin = bench.twin(name, include_str!("cuda/collectives.cu"))?;
    bench.compare(
        vec![poison; THREADS],
        check,
        |stream, outputs| stream.launch(grid, BLOCK, call(&inputs.ours, outputs)),
        // SAFETY: the arguments match the C signature, and each array has an item for each thread.
        |outputs| unsafe { twin.launch([grid], [BLOCK], &[&inputs.twin, outputs, &ROUNDS.cast_signed()]) },
    )
}
