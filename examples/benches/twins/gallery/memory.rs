//! The kernels that only move memory: sum, scan, histogram and transpose. Each side's time includes its clearing.

use std::cell::RefCell;

use warpsmith_examples::gallery::histogram::{BINS, histogram};
use warpsmith_examples::gallery::scan::{inclusive_scan, scratch_len};
use warpsmith_examples::gallery::sum::sum;

use super::{CUB, Case, Work};
use crate::Result;
use crate::bench::Bench;
use crate::data::{exactly, random_words};
use crate::steps::{self, SIDE};
use crate::timing::Comparison;

const WORDS: usize = 1 << 26;
const BYTES: usize = 1 << 28;

pub const CASES: &[Case] = &[
    Case {
        name: "gallery/sum",
        title: "Sum, 2²⁶ u32",
        peer: CUB,
        target: Some(1.02),
        work: Work::Bytes(4 * WORDS),
        compare: sums,
    },
    Case {
        name: "gallery/scan",
        title: "Inclusive scan, 2²⁶ u32",
        peer: CUB,
        target: Some(1.05),
        work: Work::Bytes(8 * WORDS),
        compare: scans,
    },
    Case {
        name: "gallery/histogram",
        title: "Histogram, 2²⁸ random bytes",
        peer: CUB,
        target: Some(0.80),
        work: Work::Bytes(BYTES),
        compare: |bench| histograms(bench, random_bytes()),
    },
    Case {
        name: "gallery/histogram_text",
        title: "Histogram, text-like bytes",
        peer: CUB,
        target: None,
        work: Work::Bytes(BYTES),
        compare: |bench| histograms(bench, text_like_bytes()),
    },
    Case {
        name: "gallery/histogram_constant",
        title: "Histogram, one value",
        peer: CUB,
        target: None,
        work: Work::Bytes(BYTES),
        compare: |bench| histograms(bench, vec![fastrand::u8(1..); BYTES]),
    },
    Case {
        name: "gallery/transpose",
        title: "Transpose, 8192 × 8192 f32",
        peer: "device copy",
        target: Some(1.10),
        work: Work::Bytes(8 * SIDE * SIDE),
        compare: |bench| steps::against_a_copy(bench, steps::TUNED),
    },
];

fn sums(bench: &Bench) -> Result<Comparison> {
    let values = bench.upload(random_words(WORDS))?;
    let total = values.host.iter().fold(0u32, |total, &value| total.wrapping_add(value));
    // SAFETY: the entry reads `u32`s and writes one.
    let cub = unsafe { bench.cub()?.prepare(bench, "cub_sum", &values.twin) }?;
    bench.compare(vec![!total], exactly(vec![total]), |stream, total| sum(stream, &values.ours, total), cub)
}

fn scans(bench: &Bench) -> Result<Comparison> {
    let values = bench.upload(random_words(WORDS))?;
    let mut expected = values.host.clone();
    for i in 1..WORDS {
        expected[i] = expected[i].wrapping_add(expected[i - 1]);
    }
    let scratch = RefCell::new(bench.ours.zeros(scratch_len(WORDS))?);
    // SAFETY: the entry reads `u32`s and writes as many.
    let cub = unsafe { bench.cub()?.prepare(bench, "cub_scan", &values.twin) }?;
    bench.compare(
        vec![u32::MAX; WORDS],
        exactly(expected),
        |stream, sums| inclusive_scan(stream, &values.ours, sums, &mut *scratch.borrow_mut()),
        cub,
    )
}

fn random_bytes() -> Vec<u8> {
    let mut bytes = vec![0; BYTES];
    fastrand::Rng::new().fill(&mut bytes);
    bytes
}

/// Bytes drawn at random from an English text.
fn text_like_bytes() -> Vec<u8> {
    let (text, mut rng) = (include_bytes!("../../../../LICENSE-APACHE"), fastrand::Rng::new());
    (0..BYTES).map(|_| text[rng.usize(..text.len())]).collect()
}

fn histograms(bench: &Bench, bytes: Vec<u8>) -> Result<Comparison> {
    let bytes = bench.upload(bytes)?;
    let mut expected = vec![0; BINS];
    bytes.host.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    // SAFETY: the entry reads bytes and writes 256 counts.
    let cub = unsafe { bench.cub()?.prepare(bench, "cub_histogram", &bytes.twin) }?;
    bench.compare(vec![u32::MAX; BINS], exactly(expected), |stream, bins| histogram(stream, &bytes.ours, bins), cub)
}
