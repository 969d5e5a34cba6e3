//! The `steps/` cases: the course's transposes, from naive to tuned, each beside a device copy of the same bytes.

use std::fs;
use std::path::Path;

use warpsmith::prelude::*;
use warpsmith_examples::gallery::transpose::transpose;
use warpsmith_examples::transpose::{BLOCK, grid, naive, padded, tiled};

use crate::Result;
use crate::bench::Bench;
use crate::data::{exactly, random_floats};
use crate::timing::{self, Comparison};

pub const SIDE: usize = 8192;

/// Queues the transpose of a square of [`SIDE`] rows.
type Launch = fn(&Stream, &Buffer<f32>, &mut Buffer<f32>) -> warpsmith::Result<()>;

pub struct Step {
    pub name: &'static str,
    /// For the book.
    title: &'static str,
    pub launch: Launch,
}

pub const TUNED: Launch = |stream, input, output| transpose(stream, input, output, (SIDE, SIDE));

pub const ALL: &[Step] = &[
    Step {
        name: "steps/transpose_naive",
        title: "1. Naive",
        launch: |stream, input, output| stream.launch(grid(SIDE, SIDE), BLOCK, naive(input, output, SIDE, SIDE)),
    },
    Step {
        name: "steps/transpose_tiled",
        title: "2. Tiled",
        launch: |stream, input, output| stream.launch(grid(SIDE, SIDE), BLOCK, tiled(input, output, SIDE, SIDE)),
    },
    Step {
        name: "steps/transpose_padded",
        title: "3. Padded",
        launch: |stream, input, output| stream.launch(grid(SIDE, SIDE), BLOCK, padded(input, output, SIDE, SIDE)),
    },
    Step { name: "steps/transpose_tuned", title: "4. Tuned", launch: TUNED },
];

/// The copy does not transpose, so each side has its own check.
pub fn against_a_copy(bench: &Bench, launch: Launch) -> Result<Comparison> {
    let (input, mut output) = (bench.upload(random_floats(SIDE * SIDE))?, bench.upload(vec![f32::NAN; SIDE * SIDE])?);
    let (ours, twin) = (&bench.ours, &bench.twin);
    let comparison = timing::interleave(
        || timing::batch(ours, || Ok(launch(ours, &input.ours, &mut output.ours)?)),
        || timing::batch(&**twin, || Ok(twin.memcpy_dtod(&input.twin, &mut output.twin)?)),
    )?;
    let transposed = (0..SIDE * SIDE).map(|i| input.host[i % SIDE * SIDE + i / SIDE]).collect();
    exactly(transposed)(&ours.download(&output.ours)?).map_err(|error| format!("warpsmith's result: {error}"))?;
    let copied = twin.clone_dtoh(&output.twin)?;
    twin.synchronize()?;
    exactly(input.host)(&copied).map_err(|error| format!("the twin's result: {error}"))?;
    Ok(comparison)
}

/// Writes the book's table into `folder`.
pub fn write_table(bench: &Bench, rows: &[(&Step, Comparison)], folder: &Path) -> Result<()> {
    let mut text = "| Step | Transpose, ms | Device copy, ms | Ratio |\n|---|---|---|---|\n".to_owned();
    for (step, times) in rows {
        let (ours, copy) = (times.ours.median_ms, times.twin.median_ms);
        text += &format!("| {} | {ours:.4} | {copy:.4} | {:.2} |\n", step.title, times.ratio());
    }
    text += &format!("\nOne run on an {}, with {SIDE} × {SIDE} `f32`s.\n", bench.ours.device().info().name);
    let path = folder.join("steps.md");
    Ok(fs::write(&path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
