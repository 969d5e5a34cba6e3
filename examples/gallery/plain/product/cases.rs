//! What the tests and the benchmark run. A size is `m`, `n` and `k`.

use super::{BIG_TILE, BLOCK, PATCHES, TILE, expected, grid, naive, register_tiled, tiled};
use crate::gallery::workload::*;

pub const ALL: &[Case] = &[
    NAIVE,
    TILED,
    Case {
        name: "plain/tiled_product_even",
        title: "The same, on whole tiles",
        size: [1536; 3],
        awkward: &[],
        scaled: None,
        ..TILED
    },
    REGISTER_TILED,
    Case {
        name: "plain/register_product_even",
        title: "The same, on whole tiles",
        size: [2816; 3],
        awkward: &[],
        scaled: None,
        ..REGISTER_TILED
    },
];

const NAIVE: Case = Case {
    name: "plain/naive_product",
    title: "Naive matrix product",
    size: [1500, 1490, 1511],
    awkward: &[[1, 1, 1], [3, 2, 0], [32, 32, 32], [33, 35, 37]],
    arrays: |[m, n, k]| vec![(Floats, m * k), (Floats, k * n), (PoisonedFloats, m * n)],
    expected: |[_, n, k], data| near(2e-5, move |at| expected(data[0].floats(), data[1].floats(), n, k, at)),
    samples: 8192,
    scaled: Some(|threads| square(threads, 257)),
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [m, n, k], arrays, launch| {
        let [a, b, c] = each(arrays);
        let step = Step::new("naive_product", grid(m, n, TILE), BLOCK, &size);
        launch(step, naive(&a.view(), &b.view(), &mut c.view_mut(), m, n, k))
    }),
};

const TILED: Case = Case {
    name: "plain/tiled_product",
    title: "Tiled product",
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [m, n, k], arrays, launch| {
        let [a, b, c] = each(arrays);
        let step = Step::new("tiled_product", grid(m, n, TILE), BLOCK, &size);
        launch(step, tiled(&a.view(), &b.view(), &mut c.view_mut(), m, n, k))
    }),
    ..NAIVE
};

const REGISTER_TILED: Case = Case {
    name: "plain/register_product",
    title: "Register-tiled product",
    size: [2800, 2790, 2811],
    awkward: &[[1, 1, 1], [3, 2, 0], [5, 130, 8], [131, 13, 11]],
    scaled: Some(|threads| square(64 * threads.min(1 << 20), 257)),
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [m, n, k], arrays, launch| {
        let [a, b, c] = each(arrays);
        let step = Step::new("register_product", grid(m, n, BIG_TILE), PATCHES, &size);
        launch(step, register_tiled(&a.view(), &b.view(), &mut c.view_mut(), m, n, k))
    }),
    ..NAIVE
};
