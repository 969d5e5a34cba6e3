//! Launches that are both profiled on the simulator and measured on a GPU.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::plain::transpose::{BLOCK, grid, naive, padded, tiled};

/// Launches or profiles a named call, on a grid and a block.
pub type Run<'a> = &'a mut dyn FnMut(&str, (usize, usize), (usize, usize), Call<'_>) -> Result<()>;

/// Runs the naive, tiled and padded transposes, and checks their results.
pub fn transposes(stream: &Stream, rows: usize, cols: usize, run: Run<'_>) -> Result<()> {
    let values: Vec<f32> = (0..rows * cols).map(|i| i as f32).collect();
    let expected: Vec<f32> = (0..rows * cols).map(|i| values[i % rows * cols + i / rows]).collect();
    let input = stream.upload(&values)?;
    for name in ["naive", "tiled", "padded"] {
        let mut output = stream.upload(&vec![f32::NAN; rows * cols])?;
        let call = match name {
            "naive" => naive(&input, &mut output, rows, cols),
            "tiled" => tiled(&input, &mut output, rows, cols),
            _ => padded(&input, &mut output, rows, cols),
        };
        run(&format!("{name} {rows}x{cols}"), grid(rows, cols), BLOCK, call)?;
        assert!(stream.download(&output)? == expected, "{name} is wrong for {rows}x{cols}");
    }
    Ok(())
}

const LEN: usize = 1024;

#[device]
fn filled<T: Number>() -> &'static mut [T] {
    let table = shared![T; LEN];
    for row in 0..LEN / 32 {
        table[row * 32 + thread_idx().x] = row.cast::<T>();
    }
    sync_threads();
    table
}

/// One warp reads shared memory at `at`. Here and below, lanes whose index is too large sit out.
#[kernel]
pub fn gather<T: Number>(at: &[u32], out: &mut [T]) {
    let (table, i) = (filled::<T>(), at[thread_idx().x] as usize);
    if i < LEN {
        out[thread_idx().x] = table[i];
    }
}

#[kernel]
fn scatter(at: &[u32], out: &mut [u64]) {
    let (table, i) = (filled::<u64>(), at[thread_idx().x] as usize);
    if i < LEN {
        atomic::store_relaxed(&mut table[i], i as u64);
    }
    sync_threads();
    out[thread_idx().x] = table[thread_idx().x];
}

#[kernel]
fn tally(at: &[u32], out: &mut [u32]) {
    let (table, i) = (filled::<u32>(), at[thread_idx().x] as usize);
    if i < LEN {
        out[thread_idx().x] = atomic::add(&mut table[i], i as u32);
    }
}

type Pattern = (&'static str, fn(u32) -> u32);

const PATTERNS: [Pattern; 9] = [
    ("adjacent", |lane| lane),
    ("same", |_| 5),
    ("stride 2", |lane| lane * 2),
    ("stride 32", |lane| lane * 32),
    ("pairs", |lane| lane / 2),
    ("alternate", |lane| lane / 4 * 2 + lane % 2),
    ("halves", |lane| lane % 16),
    ("half idle", |lane| if lane < 16 { lane } else { u32::MAX }),
    ("scattered", |lane| lane * lane * 37 % 1021),
];

/// Runs each pattern of indices as loads of 1, 4 and 8 bytes, stores of 8, and atomics of 4.
pub fn bank_patterns(stream: &Stream, run: Run<'_>) -> Result<()> {
    let (mut bytes, mut words) = (stream.upload(&[0u8; 32])?, stream.upload(&[0u32; 32])?);
    let mut wide = stream.upload(&[0u64; 32])?;
    for (name, index) in PATTERNS {
        let at = stream.upload(&(0..32).map(index).collect::<Vec<_>>())?;
        let mut run = |kind: &str, call: Call<'_>| run(&format!("{kind}, {name}"), (1, 1), (32, 1), call);
        run("load 1", gather(&at, &mut bytes))?;
        run("load 4", gather(&at, &mut words))?;
        run("load 8", gather(&at, &mut wide))?;
        run("store 8", scatter(&at, &mut wide))?;
        run("atomic 4", tally(&at, &mut words))?;
    }
    Ok(())
}
