//! What the tests and the benchmark run.

use super::sum;
use crate::gallery::workload::*;

const LEN: usize = 1 << 26;

pub const ALL: &[Case] = &[Case {
    name: "gallery/sum",
    title: "Sum, 2²⁶ u32",
    size: [LEN, 0, 0],
    awkward: &[[1297, 0, 0]],
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, 1)],
    expected: |_, data| exactly(|_| data[0].words().iter().copied().fold(0, u32::wrapping_add).into()),
    samples: EVERY_ITEM,
    scaled: None,
    versus: Versus::Peer {
        peer: Peer::Cub { source: include_str!("baseline.cu"), entry: "cub_sum" },
        work: Work::Bytes(4 * LEN),
        target: Some(1.02),
        queue: |_, arrays, stream| {
            let [values, total] = each(arrays);
            sum(stream, &values.view::<u32>(), &mut total.view_mut())
        },
    },
}];
