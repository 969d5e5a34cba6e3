//! How the time and memory of a kernel's first use grow with its statements: lowering, proofs and CUDA C, but no NVRTC.
//!
//! A process lowers each kernel once, so every sample is a new process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::process::Command;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use warpsmith::prelude::*;

use crate::hard::{Kernel, ten};

/// With a case's name and `0` or `1` after it, this makes the program take one sample.
pub const SAMPLE: &str = "--first-use";

const PROCESSES: usize = 7;

/// Each kernel with 200 copies of its statement, and with 2,000. The table has a thousand times as many bytes.
pub const CASES: &[(&str, [Kernel; 2])] = &[
    ("arithmetic", [|items, out| arithmetic::<false>(items, out), |items, out| arithmetic::<true>(items, out)]),
    ("indexing", [|items, out| indexing::<false>(items, out), |items, out| indexing::<true>(items, out)]),
    ("branches", [|items, out| branches::<false>(items, out), |items, out| branches::<true>(items, out)]),
    ("for_loops", [|items, out| for_loops::<false>(items, out), |items, out| for_loops::<true>(items, out)]),
    ("while_loops", [|items, out| while_loops::<false>(items, out), |items, out| while_loops::<true>(items, out)]),
    ("one_loop", [|items, out| one_loop::<false>(items, out), |items, out| one_loop::<true>(items, out)]),
    ("table", [|items, out| table::<200_000>(items, out), |items, out| table::<2_000_000>(items, out)]),
];

/// Counts the bytes in use, and their peak.
struct Counting;

static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

fn count(change: isize) {
    // Only one thread allocates at a time, and an atomic addition would be a large part of what is timed.
    let bytes = BYTES.load(Relaxed) + change;
    BYTES.store(bytes, Relaxed);
    PEAK.store(PEAK.load(Relaxed).max(bytes), Relaxed);
}

// SAFETY: each call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(start, layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(start, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Prints the milliseconds and the peak MiB of one first use.
pub fn sample(name: &str, size: &str) -> Result<(), Box<dyn Error>> {
    let kernel = CASES.iter().find(|case| case.0 == name).ok_or("no such case")?.1[usize::from(size == "1")];
    let stream = Device::simulator().default_stream();
    let (items, mut out) = (stream.zeros(1 << 16)?, stream.zeros(256)?);
    let (before, start) = (BYTES.load(Relaxed), Instant::now());
    std::hint::black_box(kernel(&items.slice(..), &mut out).plan(1, 256)?.cuda_source());
    println!("{} {}", start.elapsed().as_secs_f64() * 1e3, (PEAK.load(Relaxed) - before) as f64 / f64::from(1 << 20));
    Ok(())
}

/// The least milliseconds and MiB of several samples, for each size.
pub fn measure(name: &str) -> Result<[[f64; 2]; 2], Box<dyn Error>> {
    let mut least = [[f64::INFINITY; 2]; 2];
    for size in [0, 1].repeat(PROCESSES) {
        let output = Command::new(std::env::current_exe()?).args([SAMPLE, name, &size.to_string()]).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        for (least, figure) in least[size].iter_mut().zip(String::from_utf8(output.stdout)?.split_whitespace()) {
            *least = least.min(figure.parse()?);
        }
    }
    Ok(least)
}

#[device]
fn copies<const LARGE: bool>(mut step: impl FnMut()) {
    let mut twenty = || {
        ten(|| step());
        ten(|| step());
    };
    if LARGE { ten(|| ten(|| twenty())) } else { ten(|| twenty()) }
}

#[kernel]
fn arithmetic<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let (t, mut x) = (thread_idx().x, items[0]);
    copies::<LARGE>(|| x = x.wrapping_mul(3) ^ (x >> 5));
    out[t] = items[x as usize];
}

#[kernel]
fn indexing<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let (t, mut at) = (thread_idx().x, 0usize);
    copies::<LARGE>(|| at += items[at + t] as usize);
    out[t] = at as u32;
}

#[kernel]
fn branches<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let (t, mut at) = (thread_idx().x, items[0] as usize);
    copies::<LARGE>(|| {
        if at % 3 == 0 && at > t {
            at += items[at] as usize;
        }
    });
    out[t] = at as u32;
}

#[kernel]
fn for_loops<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let (t, mut sum) = (thread_idx().x, 0u32);
    copies::<LARGE>(|| {
        for i in t..sum as usize {
            sum ^= items[i];
        }
    });
    out[t] = sum;
}

#[kernel]
fn while_loops<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let t = thread_idx().x;
    copies::<LARGE>(|| {
        let mut half = items.len();
        while half > t {
            out[t] ^= items[half - t];
            half /= 2;
        }
    });
}

/// Each copy's variable feeds the next one's, all within a loop that waits for other threads.
#[kernel]
fn one_loop<const LARGE: bool>(items: &[u32], out: &mut [u32]) {
    let (t, mut at) = (thread_idx().x, items.len());
    while block::sum(at) > 0 {
        copies::<LARGE>(|| {
            let mut next = at;
            if at > t {
                next = items[at - t] as usize;
            }
            at = next;
        });
    }
    out[t] = at as u32;
}

#[kernel]
fn table<const N: usize>(items: &[u32], out: &mut [u32]) {
    let t = thread_idx().x;
    out[t] = (const { &[7u8; N] })[items[t] as usize].into();
}
