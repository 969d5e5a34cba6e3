//! What the tests and the benchmark run.

use super::tree_sum;
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[Case {
    name: "plain/tree_sum",
    title: "Tree sum",
    size: [67_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Floats, n), (PoisonedFloats, n.div_ceil(BLOCK))],
    expected: |[n, ..], data| near(1e-6, move |run| (run * BLOCK..n).take(BLOCK).map(|i| data[0].item(i)).sum()),
    samples: EVERY_ITEM,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let ([values, sums], grid) = (each(arrays), n.div_ceil(BLOCK));
            launch(Step::new("tree_sum", grid, BLOCK, &[n]), tree_sum(&values.view(), &mut sums.view_mut()))
        },
    },
}];
