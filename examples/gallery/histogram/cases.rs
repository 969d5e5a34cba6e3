//! What the tests and the benchmark run. The three cases differ in their bytes, on which the speed of CUB depends.

use super::{BINS, histogram};
use crate::gallery::workload::*;

const LEN: usize = 1 << 28;
const ENGLISH: &[u8] = include_bytes!("../../../LICENSE-APACHE");

pub const ALL: &[Case] = &[
    RANDOM,
    Case {
        name: "gallery/histogram_text",
        title: "Histogram, text-like bytes",
        arrays: |[n, ..]| vec![(BytesOf(ENGLISH), n), (PoisonedWords, BINS)],
        versus: beside_cub(None),
        ..RANDOM
    },
    Case {
        name: "gallery/histogram_constant",
        title: "Histogram, one value",
        arrays: |[n, ..]| vec![(OneByte, n), (PoisonedWords, BINS)],
        versus: beside_cub(None),
        ..RANDOM
    },
];

const RANDOM: Case = Case {
    name: "gallery/histogram",
    title: "Histogram, 2²⁸ random bytes",
    size: [LEN, 0, 0],
    awkward: &[[1297, 0, 0]],
    arrays: |[n, ..]| vec![(Bytes, n), (PoisonedWords, BINS)],
    expected: |_, data| {
        let mut bins = [0u32; BINS];
        data[0].bytes().iter().for_each(|&byte| bins[usize::from(byte)] += 1);
        exactly(move |at| bins[at].into())
    },
    samples: EVERY_ITEM,
    scaled: None,
    versus: beside_cub(Some(0.80)),
};

const fn beside_cub(target: Option<f64>) -> Versus {
    Versus::Peer {
        peer: Peer::Cub { source: include_str!("baseline.cu"), entry: "cub_histogram" },
        work: Work::Bytes(LEN),
        target,
        queue: |_, arrays, stream| {
            let [bytes, bins] = each(arrays);
            histogram(stream, &bytes.view(), &mut bins.view_mut())
        },
    }
}
