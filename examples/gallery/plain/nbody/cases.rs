//! What the tests and the benchmark run.

use super::{BLOCK, accelerate, expected};
use crate::gallery::workload::*;

pub const ALL: &[Case] = &[Case {
    name: "plain/nbody",
    title: "N-body",
    size: [67_500, 0, 0],
    awkward: &[[1, 0, 0], [259, 0, 0]],
    arrays: |[n, ..]| vec![(Floats, 4 * n), (PoisonedFloats, 4 * n)],
    expected: |_, data| {
        Expected::new(|at| {
            let (value, scale) = expected(data[0].floats(), at);
            (value, 5e-5 * scale)
        })
    },
    samples: 1100,
    scaled: Some(|threads| [threads.min(1 << 17) - 3, 0, 0]),
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [n, ..], arrays, launch| {
        let [bodies, accelerations] = each(arrays);
        let step = Step::new("nbody", n.div_ceil(BLOCK), BLOCK, &size[..1]);
        launch(step, accelerate(&bodies.view(), &mut accelerations.view_mut(), n))
    }),
}];
