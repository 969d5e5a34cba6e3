//! What the tests and the benchmark run.

use super::{power, powers};
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[Case {
    name: "plain/montgomery",
    title: "Montgomery product, 256 bits",
    size: [1_048_579, 0, 0],
    awkward: &[[1, 0, 0], [259, 0, 0]],
    arrays: |[n, ..]| vec![(Words, 8 * n), (PoisonedWords, 8 * n)],
    expected: |_, data| exactly(|at| power(data[0].words().as_chunks().0[at / 8])[at % 8].into()),
    samples: 2100,
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [n, ..], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("montgomery", n.div_ceil(BLOCK), BLOCK, &size[..1]);
        launch(step, powers(&input.view(), &mut output.view_mut(), n))
    }),
}];
