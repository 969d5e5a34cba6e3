//! What the tests and the benchmark run. A size is the threads and the rounds, of which there are so many that
//! memory does not count.

use warpsmith::prelude::*;

use super::{block_sum_f32, block_sum_u32, expected_f32, expected_u32, warp_sum_f32, warp_sum_u32};
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[
    WARP_F32,
    Case {
        name: "collectives/warp_u32",
        title: "`warp::sum`, `u32`",
        expected: |size, data| words(size, data, warp::SIZE),
        arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
        versus: Versus::cuda_c(include_str!("baseline.cu"), |size, arrays, launch| {
            let [inputs, outputs] = each(arrays);
            launch(step("warp_sum_u32", &size), warp_sum_u32(&inputs.view(), &mut outputs.view_mut(), size[1] as u32))
        }),
        ..WARP_F32
    },
    Case {
        name: "collectives/block_f32",
        title: "`block::sum`, `f32`",
        expected: |size, data| floats(size, data, BLOCK),
        versus: Versus::cuda_c(include_str!("baseline.cu"), |size, arrays, launch| {
            let [inputs, outputs] = each(arrays);
            launch(step("block_sum_f32", &size), block_sum_f32(&inputs.view(), &mut outputs.view_mut(), size[1] as u32))
        }),
        ..WARP_F32
    },
    Case {
        name: "collectives/block_u32",
        title: "`block::sum`, `u32`",
        expected: |size, data| words(size, data, BLOCK),
        arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
        versus: Versus::cuda_c(include_str!("baseline.cu"), |size, arrays, launch| {
            let [inputs, outputs] = each(arrays);
            launch(step("block_sum_u32", &size), block_sum_u32(&inputs.view(), &mut outputs.view_mut(), size[1] as u32))
        }),
        ..WARP_F32
    },
];

const WARP_F32: Case = Case {
    name: "collectives/warp_f32",
    title: "`warp::sum`, `f32`",
    size: [1 << 20, 256, 0],
    awkward: &[[2 * BLOCK, 3, 0]],
    arrays: |[n, ..]| vec![(Floats, n), (PoisonedFloats, n)],
    expected: |size, data| floats(size, data, warp::SIZE),
    samples: EVERY_ITEM,
    scaled: None,
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size, arrays, launch| {
        let [inputs, outputs] = each(arrays);
        launch(step("warp_sum_f32", &size), warp_sum_f32(&inputs.view(), &mut outputs.view_mut(), size[1] as u32))
    }),
};

fn step<'a>(kernel: &'static str, size: &'a Size) -> Step<'a> {
    Step::new(kernel, size[0] / BLOCK, BLOCK, &size[1..2])
}

fn floats([_, rounds, _]: Size, data: &[Host], group: usize) -> Expected<'_> {
    let outputs = expected_f32(data[0].floats(), group, rounds as u32);
    // This covers the rounding of all the rounds. One round too few would be off by 4e-3.
    near(1e-4, move |at| outputs[at])
}

fn words([_, rounds, _]: Size, data: &[Host], group: usize) -> Expected<'_> {
    let outputs = expected_u32(data[0].words(), group, rounds as u32);
    exactly(move |at| outputs[at].into())
}
