//! What the tests and the benchmark run. The kernels add to their outputs, so the poison shows in the results.

use super::total;
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[TOTAL];

const TOTAL: Case = Case {
    name: "plain/total",
    title: "Atomic sum into one word",
    size: [50_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, 1)],
    expected: |_, data| exactly(|_| data[0].words().iter().fold(POISON, |sum, &item| sum.wrapping_add(item)).into()),
    samples: EVERY_ITEM,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [items, sum] = each(arrays);
            launch(per_item("total", n, &[n]), total(&items.view(), &mut sum.view_mut()))
        },
    },
};
