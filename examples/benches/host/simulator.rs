//! How fast the simulator runs with every check on, and how much memory those checks take.
//!
//! Each case runs at two sizes, ten times apart, and its result is checked.

use warpsmith::prelude::*;

use crate::Result;
use crate::harness::timing::{self, Times};
use crate::harness::{Row, memory};
use crate::registry::Entry;

pub const HEADING: &str = "Case | Threads | Million threads/s | Slowest | Fastest | By CPU time | Bytes per thread";
const BLOCK: usize = 256;
const ROUNDS: usize = 5;

pub fn cases() -> Vec<Entry> {
    let case = |name, title, at: fn(usize) -> Result<Row>| Entry::host(name, title, move || Ok(vec![at(1)?, at(10)?]));
    vec![
        case("simulator/vector_add", "Vector add", adds),
        case("simulator/tree_sum", "Tree sum", sums),
        case("simulator/lock", "A lock that every thread takes", locks),
    ]
}

#[kernel]
fn vector_add(a: &[u32], b: &[u32], out: &mut [u32]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = a[i] + b[i];
    }
}

#[kernel]
fn tree_sum(input: &[u32], total: &mut u32) {
    let (tile, t, i) = (shared![u32; BLOCK], thread_idx().x, global_idx().x);
    tile[t] = if i < input.len() { input[i] } else { 0 };
    sync_threads();
    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            tile[t] += tile[t + half];
        }
        sync_threads();
        half /= 2;
    }
    if t == 0 {
        atomic::add(total, tile[0]);
    }
}

/// Every thread takes one lock, which is the hardest case for vector clocks.
#[kernel]
fn locked_sum(input: &[u32], lock: &mut u32, total: &mut u32) {
    while atomic::compare_and_swap(lock, 0, 1) != 0 {}
    fence::device();
    *total += input[global_idx().x];
    fence::device();
    atomic::exchange(lock, 0);
}

fn adds(scale: usize) -> Result<Row> {
    let (stream, values, input) = inputs(scale << 20)?;
    let mut out = stream.zeros::<u32>(values.len())?;
    let row = measure(&stream, values.len(), |grid| stream.launch(grid, BLOCK, vector_add(&input, &input, &mut out)))?;
    assert!(stream.download(&out)?.iter().zip(&values).all(|(sum, value)| *sum == 2 * value));
    Ok(row)
}

fn sums(scale: usize) -> Result<Row> {
    let (stream, values, input) = inputs(scale << 20)?;
    let mut total = stream.zeros::<u32>(1)?;
    let row = measure(&stream, values.len(), |grid| stream.launch(grid, BLOCK, tree_sum(&input, &mut total)))?;
    assert_eq!(stream.download(&total)?, [values.iter().sum::<u32>() * ROUNDS as u32]);
    Ok(row)
}

fn locks(scale: usize) -> Result<Row> {
    let (stream, values, input) = inputs(scale << 9)?;
    let (mut lock, mut total) = (stream.zeros::<u32>(1)?, stream.zeros::<u32>(1)?);
    let launch = |grid| stream.launch(grid, BLOCK, locked_sum(&input, &mut lock, &mut total));
    let row = measure(&stream, values.len(), launch)?;
    assert_eq!(stream.download(&total)?, [values.iter().sum::<u32>() * ROUNDS as u32]);
    Ok(row)
}

/// A simulator, and a value for each thread, on the host and on that device.
fn inputs(threads: usize) -> Result<(Stream, Vec<u32>, Buffer<u32>)> {
    let stream = Device::simulator().default_stream();
    let values: Vec<u32> = (0..threads as u32).map(|i| i % 7).collect();
    let input = stream.upload(&values)?;
    Ok((stream, values, input))
}

/// `launch` is given the grid that has this many `threads`.
fn measure(stream: &Stream, threads: usize, mut launch: impl FnMut(usize) -> warpsmith::Result<()>) -> Result<Row> {
    let round = |_| timing::on_host(|| Ok(launch(threads / BLOCK).and_then(|()| stream.synchronize())?));
    let start = cpu_ms();
    let (rounds, bytes) = memory::peak(|| (0..ROUNDS).map(round).collect())?;
    let (rounds, rate) = (Times(rounds), |ms: f64| format!("{:.3}", threads as f64 / ms / 1e3));
    let by_cpu = start.zip(cpu_ms()).map_or("-".to_owned(), |(start, end)| rate((end - start) / ROUNDS as f64));
    let by_clock = [50, 99, 0].map(|percent| rate(rounds.percentile(percent))).join(" | ");
    Ok(Row::new(format!("{threads} | {by_clock} | {by_cpu} | {:.2}", bytes / threads as f64)))
}

/// How long this thread has had a core, on Linux. Unlike the wall clock, that leaves out what other programs took.
fn cpu_ms() -> Option<f64> {
    let stats = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(stats.split(' ').next()?.parse::<f64>().ok()? / 1e6)
}
