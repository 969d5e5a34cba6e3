//! What the tests and the benchmark run.

use super::dot;
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[Case {
    name: "plain/dot",
    title: "Grid-stride dot product",
    size: [67_000_003, RESIDENT, 0],
    awkward: STRIDED,
    arrays: |[n, blocks, _]| vec![(Floats, n), (Floats, n), (PoisonedFloats, blocks)],
    expected: |[n, blocks, _], data| {
        near(2e-6, move |block| {
            let items = (block * BLOCK..n).step_by(blocks * BLOCK).flat_map(|first| first..n.min(first + BLOCK));
            items.map(|i| data[0].item(i) * data[1].item(i)).sum()
        })
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [2 * threads - 3, threads / BLOCK, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 0,
        launch: |[n, blocks, _], arrays, launch| {
            let [a, b, sums] = each(arrays);
            launch(Step::new("dot", blocks, BLOCK, &[n]), dot(&a.view(), &b.view(), &mut sums.view_mut()))
        },
    },
}];
