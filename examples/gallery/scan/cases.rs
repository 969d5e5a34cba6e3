//! What the tests and the benchmark run.

use super::{inclusive_scan, scratch_len};
use crate::gallery::workload::*;

const LEN: usize = 1 << 26;

pub const ALL: &[Case] = &[Case {
    name: "gallery/scan",
    title: "Inclusive scan, 2²⁶ u32",
    size: [LEN, 0, 0],
    awkward: &[[1297, 0, 0]],
    arrays: |[n, ..]| vec![(Words, n), (Scratch, scratch_len(n)), (PoisonedWords, n)],
    expected: |[n, ..], data| {
        let mut sums = data[0].words().to_vec();
        (1..n).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));
        exactly(move |at| sums[at].into())
    },
    samples: EVERY_ITEM,
    scaled: None,
    versus: Versus::Peer {
        peer: Peer::Cub { source: include_str!("baseline.cu"), entry: "cub_scan" },
        work: Work::Bytes(8 * LEN),
        target: Some(1.05),
        queue: |_, arrays, stream| {
            let [values, scratch, sums] = each(arrays);
            inclusive_scan(stream, &values.view::<u32>(), &mut sums.view_mut(), &mut scratch.view_mut())
        },
    },
}];
