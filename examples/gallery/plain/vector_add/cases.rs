//! What the tests and the benchmark run.

use super::vector_add;
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[Case {
    name: "plain/vector_add",
    title: "Vector add",
    size: [67_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Floats, n), (Floats, n), (PoisonedFloats, n)],
    expected: |_, data| exactly(|at| (data[0].floats()[at] + data[1].floats()[at]).into()),
    samples: EVERY_ITEM,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[2],
        indirect: 0,
        launch: |size @ [n, ..], arrays, launch| {
            let [a, b, c] = each(arrays);
            let step = Step::new("vector_add", n.div_ceil(BLOCK), BLOCK, &size[..1]);
            launch(step, vector_add(&a.view(), &b.view(), &mut c.view_mut()))
        },
    },
}];
