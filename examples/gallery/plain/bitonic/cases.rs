//! What the tests and the benchmark run.

use super::{Merge, TILE, merge_step, merge_tiles, merges, sort_tiles};
use crate::gallery::workload::*;

pub const ALL: &[Case] = &[Case {
    name: "plain/bitonic_sort",
    title: "Bitonic sort",
    size: [4_000_003, 0, 0],
    awkward: &[[0; 3], [1, 0, 0], [512, 0, 0], [1297, 0, 0]],
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
    expected: |_, data| {
        let mut sorted = data[0].words().to_vec();
        sorted.sort_unstable();
        exactly(move |at| sorted[at].into())
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [threads.min(1 << 23) - 3, 0, 0]),
    versus: Versus::cuda_c(include_str!("baseline.cu"), |[n, ..], arrays, launch| {
        let ([input, keys], grid, block) = (each(arrays), n.div_ceil(TILE), TILE);
        let keys = &mut keys.view_mut();
        launch(Step::new("sort_tiles", grid, block, &[n]), sort_tiles(&input.view(), keys, n))?;
        merges(n).into_iter().try_for_each(|merge| match merge {
            Merge::Step(mask) => launch(Step::new("merge_step", grid, block, &[n, mask]), merge_step(keys, n, mask)),
            Merge::Tiles => launch(Step::new("merge_tiles", grid, block, &[n]), merge_tiles(keys, n)),
        })
    }),
}];
