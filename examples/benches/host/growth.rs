//! How the time and memory of a kernel's first use grow with its statements: lowering, proofs and CUDA C, but no NVRTC.
//!
//! A process lowers each kernel once, so every sample is a new process.

use std::hint::black_box;

use warpsmith::prelude::*;

use super::hard::{Kernel, ten};
use crate::Result;
use crate::harness::process::{self, PROCESSES};
use crate::harness::{Row, memory, timing};
use crate::registry::Entry;

pub const HEADING: &str = "Statements | 200, ms | 2,000, ms | Ratio | 200, MiB | 2,000, MiB | Ratio";

macro_rules! case {
    ($kernel:ident, $title:literal, $($size:literal),*) => {
        (concat!("growth/", stringify!($kernel)), $title, [$(|items, out| $kernel::<$size>(items, out)),*])
    };
}

/// Each kernel with 200 copies of its statement, and with 2,000. The table has a thousand times as many bytes.
const CASES: &[(&str, &str, [Kernel; 2])] = &[
    case!(arithmetic, "Arithmetic", false, true),
    case!(indexing, "Checked indexing", false, true),
    case!(branches, "Branches", false, true),
    case!(for_loops, "`for` loops", false, true),
    case!(while_loops, "`while` loops", false, true),
    case!(one_loop, "Branches within one loop", false, true),
    case!(table, "A table of 1,000 times as many bytes", 200_000, 2_000_000),
];

pub fn cases() -> Vec<Entry> {
    CASES.iter().map(|&(name, title, _)| Entry::host(name, title, move || measure(name))).collect()
}

/// The least time and the least peak of memory among several samples, for each size.
fn measure(name: &str) -> Result<Vec<Row>> {
    let (mut times, mut peaks) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for size in [0, 1].repeat(PROCESSES) {
        let [ms, mib] = process::sample([name, &size.to_string()], &[])?;
        (times[size], peaks[size]) = (times[size].min(ms), peaks[size].min(mib));
    }
    let cells = [times, peaks].map(|[small, large]| format!("{small:.2} | {large:.2} | {:.1}", large / small));
    Ok(vec![Row::new(cells.join(" | "))])
}

/// What each of those processes does.
pub fn sample(name: &str, size: usize) -> Result<Vec<f64>> {
    let kernel = CASES.iter().find(|case| case.0 == name).and_then(|case| case.2.get(size)).ok_or("no such case")?;
    let stream = Device::simulator().default_stream();
    let (items, mut out) = (stream.zeros(1 << 16)?, stream.zeros(256)?);
    let first_use = || {
        black_box(kernel(&items.slice(..), &mut out).plan(1, 256)?.cuda_source());
        Ok(())
    };
    memory::start_counting();
    let (ms, bytes) = memory::peak(|| timing::on_host(first_use))?;
    Ok(vec![ms, bytes / f64::from(1 << 20)])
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
