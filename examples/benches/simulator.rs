//! How fast the simulator runs with every check on, and how much memory those checks take. Needs no GPU.
//!
//! Each case runs at two sizes, ten times apart, and its result is checked.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use warpsmith::Result;
use warpsmith::prelude::*;

const BLOCK: usize = 256;
const ROUNDS: usize = 5;

/// The system's allocator, with a count of the bytes in use and of the most there have been.
struct Counting;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller makes the same promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller makes the same promises.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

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

/// How long this thread has had a core, on Linux. Unlike the wall clock, that leaves out what other programs took.
fn cpu_seconds() -> Option<f64> {
    let stats = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(stats.split(' ').next()?.parse::<f64>().ok()? / 1e9)
}

/// Prints the median rate of `launch` by the wall clock, its mean rate by CPU time, and the most memory that it took.
fn measure(name: &str, threads: usize, stream: &Stream, mut launch: impl FnMut() -> Result<()>) -> Result<()> {
    let before = IN_USE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let (mut seconds, cpu_start) = ([0.0; ROUNDS], cpu_seconds());
    for round in &mut seconds {
        let start = Instant::now();
        launch()?;
        stream.synchronize()?;
        *round = start.elapsed().as_secs_f64();
    }
    let by_cpu = cpu_start.zip(cpu_seconds()).map(|(start, end)| (threads * ROUNDS) as f64 / (end - start) / 1e6);
    let by_cpu = by_cpu.map_or("-".to_owned(), |rate| format!("{rate:.3}"));
    seconds.sort_by(f64::total_cmp);
    let [fastest, median, slowest] = [0, ROUNDS / 2, ROUNDS - 1].map(|round| threads as f64 / seconds[round] / 1e6);
    let bytes = (PEAK.load(Relaxed) - before) as f64 / threads as f64;
    println!("{name:<12}{threads:>10}{median:>14.3}{slowest:>10.3}{fastest:>10.3}{by_cpu:>13}{bytes:>14.2}");
    Ok(())
}

fn main() -> Result<()> {
    let stream = Device::simulator().default_stream();
    println!("case           threads  M threads/s   slowest   fastest  by CPU time  bytes/thread");
    for scale in [1, 10] {
        let threads = scale << 20;
        let values: Vec<u32> = (0..threads as u32).map(|i| i % 7).collect();
        let (input, mut out) = (stream.upload(&values)?, stream.zeros::<u32>(threads)?);
        measure("vector_add", threads, &stream, || {
            stream.launch(threads / BLOCK, BLOCK, vector_add(&input, &input, &mut out))
        })?;
        assert!(stream.download(&out)?.iter().zip(&values).all(|(sum, value)| *sum == 2 * value));

        let mut total = stream.zeros::<u32>(1)?;
        measure("tree_sum", threads, &stream, || stream.launch(threads / BLOCK, BLOCK, tree_sum(&input, &mut total)))?;
        assert_eq!(stream.download(&total)?, [values.iter().sum::<u32>() * ROUNDS as u32]);

        let (threads, mut lock, mut total) = (scale << 9, stream.zeros::<u32>(1)?, stream.zeros::<u32>(1)?);
        measure("lock", threads, &stream, || {
            stream.launch(threads / BLOCK, BLOCK, locked_sum(&input, &mut lock, &mut total))
        })?;
        assert_eq!(stream.download(&total)?, [values[..threads].iter().sum::<u32>() * ROUNDS as u32]);
    }
    Ok(())
}
