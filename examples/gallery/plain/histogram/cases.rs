//! What the tests and the benchmark run.

use super::histogram;
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[Case {
    name: "plain/histogram",
    title: "Histogram",
    size: [268_000_003, RESIDENT, 0],
    awkward: STRIDED,
    arrays: |[n, ..]| vec![(Bytes, n), (PoisonedWords, 256)],
    expected: |_, data| {
        // The kernel adds to its output, so the poison has to show in the result.
        let mut bins = [POISON; 256];
        data[0].bytes().iter().for_each(|&byte| bins[usize::from(byte)] += 1);
        exactly(move |at| bins[at].into())
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [16 * threads.min(1 << 24) - 3, threads.min(1 << 24) / BLOCK, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 0,
        launch: |[n, blocks, _], arrays, launch| {
            let [bytes, bins] = each(arrays);
            launch(Step::new("histogram", blocks, BLOCK, &[n]), histogram(&bytes.view(), &mut bins.view_mut()))
        },
    },
}];
