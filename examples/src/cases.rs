//! The table of everyday kernels that the tests and benchmarks share, with a list for each module.

use warpsmith::prelude::*;

// The mutation test compiles a copy of this file beside each mutant, which `super` then finds.
use super::bitonic::{self, Merge};
use super::plain::{self, BLOCK};
use super::{image, nbody, product, sparse, transpose};
use crate::workload::Fill::{Bytes, Floats, Indices, PoisonedFloats, PoisonedWords, Starts, Words};
use crate::workload::{Array, Case, Expected, Fill, Host, POISON, Size, Step};

pub fn all() -> impl Iterator<Item = &'static Case> {
    [PLAIN, PRODUCT, TRANSPOSE, IMAGE, NBODY, BITONIC, SPARSE].into_iter().flatten()
}

const EVERY_ITEM: usize = usize::MAX;
/// Eight blocks for each multiprocessor of an H100 or H200.
const RESIDENT: usize = 8 * 132;
const LENGTHS: &[Size] = &[[0; 3], [1, 0, 0], [255, 0, 0], [256, 0, 0], [257, 0, 0], [1297, 0, 0]];
/// A length, and the blocks that stride over it.
const STRIDED: &[Size] = &[[0, 2, 0], [1, 2, 0], [255, 1, 0], [512, 2, 0], [513, 2, 0], [1297, 2, 0]];
/// Rows and columns.
const IMAGES: &[Size] = &[[1, 1, 0], [1, 40, 0], [9, 2, 0], [32, 32, 0], [33, 70, 0]];
/// `m`, `n` and `k`.
const PRODUCTS: &[Size] = &[[1, 1, 1], [3, 2, 0], [32, 32, 32], [33, 35, 37]];

fn step<'a>(twin: &'static str, grid: impl Into<Dim3>, block: impl Into<Dim3>, ints: &'a [usize]) -> Step<'a> {
    Step { twin, grid: grid.into(), block: block.into(), ints }
}

fn each<const N: usize>(arrays: &mut [Array]) -> &mut [Array; N] {
    arrays.try_into().expect("the case's own arrays")
}

fn exactly<'a>(item: impl Fn(usize) -> f64 + 'a) -> Expected<'a> {
    within(0.0, item)
}

fn within<'a>(share: f64, item: impl Fn(usize) -> f64 + 'a) -> Expected<'a> {
    Box::new(move |at| {
        let value = item(at);
        (value, share * value.abs())
    })
}

pub const PLAIN: &[Case] = &[
    Case {
        name: "vector_add",
        timed: &[("", [67_000_003, 0, 0])],
        awkward: LENGTHS,
        arrays: |[n, ..]| vec![(Floats, n), (Floats, n), (PoisonedFloats, n)],
        extent: Some(2),
        launch: |size @ [n, ..], arrays, launch| {
            let [a, b, c] = each(arrays);
            let step = step("vector_add", n.div_ceil(BLOCK), BLOCK, &size[..1]);
            launch(step, plain::vector_add(&a.floats(), &b.floats(), &mut c.floats_mut()))
        },
        expected: |_, data| exactly(|at| (data[0].floats()[at] + data[1].floats()[at]).into()),
        samples: EVERY_ITEM,
        indirect: 0,
    },
    Case {
        name: "dot",
        timed: &[("", [67_000_003, RESIDENT, 0])],
        awkward: STRIDED,
        arrays: |[n, blocks, _]| vec![(Floats, n), (Floats, n), (PoisonedFloats, blocks)],
        extent: Some(0),
        launch: |[n, blocks, _], arrays, launch| {
            let [a, b, sums] = each(arrays);
            launch(step("dot", blocks, BLOCK, &[n]), plain::dot(&a.floats(), &b.floats(), &mut sums.floats_mut()))
        },
        expected: |[n, blocks, _], data| {
            within(2e-6, move |block| {
                let items = (block * BLOCK..n).step_by(blocks * BLOCK).flat_map(|first| first..n.min(first + BLOCK));
                items.map(|i| data[0].item(i) * data[1].item(i)).sum()
            })
        },
        samples: EVERY_ITEM,
        indirect: 0,
    },
    Case {
        name: "tree_sum",
        timed: &[("", [67_000_003, 0, 0])],
        awkward: LENGTHS,
        arrays: |[n, ..]| vec![(Floats, n), (PoisonedFloats, n.div_ceil(BLOCK))],
        extent: Some(0),
        launch: |[n, ..], arrays, launch| {
            let ([values, sums], grid) = (each(arrays), n.div_ceil(BLOCK));
            launch(step("tree_sum", grid, BLOCK, &[n]), plain::tree_sum(&values.floats(), &mut sums.floats_mut()))
        },
        expected: |[n, ..], data| within(1e-6, move |run| (run * BLOCK..n).take(BLOCK).map(|i| data[0].item(i)).sum()),
        samples: EVERY_ITEM,
        indirect: 0,
    },
    Case {
        name: "histogram",
        timed: &[("", [268_000_003, RESIDENT, 0])],
        awkward: STRIDED,
        arrays: |[n, ..]| vec![(Bytes, n), (PoisonedWords, 256)],
        extent: Some(0),
        launch: |[n, blocks, _], arrays, launch| {
            let [bytes, bins] = each(arrays);
            launch(step("histogram", blocks, BLOCK, &[n]), plain::histogram(&bytes.bytes(), &mut bins.words_mut()))
        },
        expected: |_, data| {
            // The kernel adds to its output, so the poison has to show in the result.
            let mut bins = [POISON; 256];
            data[0].bytes().iter().for_each(|&byte| bins[usize::from(byte)] += 1);
            exactly(move |at| bins[at].into())
        },
        samples: EVERY_ITEM,
        indirect: 0,
    },
];

fn matrices([m, n, k]: Size) -> Vec<(Fill, usize)> {
    vec![(Floats, m * k), (Floats, k * n), (PoisonedFloats, m * n)]
}

fn expected_product([_, n, k]: Size, data: &[Host]) -> Expected<'_> {
    within(2e-5, move |at| product::expected(data[0].floats(), data[1].floats(), n, k, at))
}

const NAIVE_PRODUCT: Case = Case {
    name: "naive_product",
    timed: &[("", [1500, 1490, 1511])],
    awkward: PRODUCTS,
    arrays: matrices,
    extent: None,
    launch: |size @ [m, n, k], arrays, launch| {
        let [a, b, c] = each(arrays);
        let step = step("naive_product", product::grid(m, n, product::TILE), product::BLOCK, &size);
        launch(step, product::naive(&a.floats(), &b.floats(), &mut c.floats_mut(), m, n, k))
    },
    expected: expected_product,
    samples: 8192,
    indirect: 0,
};

pub const PRODUCT: &[Case] = &[
    NAIVE_PRODUCT,
    Case {
        name: "tiled_product",
        timed: &[("", [1500, 1490, 1511]), ("_even", [1536; 3])],
        launch: |size @ [m, n, k], arrays, launch| {
            let [a, b, c] = each(arrays);
            let step = step("tiled_product", product::grid(m, n, product::TILE), product::BLOCK, &size);
            launch(step, product::tiled(&a.floats(), &b.floats(), &mut c.floats_mut(), m, n, k))
        },
        ..NAIVE_PRODUCT
    },
    Case {
        name: "register_product",
        timed: &[("", [2800, 2790, 2811]), ("_even", [2816; 3])],
        awkward: &[[1, 1, 1], [3, 2, 0], [5, 130, 8], [131, 13, 11]],
        launch: |size @ [m, n, k], arrays, launch| {
            let [a, b, c] = each(arrays);
            let step = step("register_product", product::grid(m, n, product::BIG_TILE), product::PATCHES, &size);
            launch(step, product::register_tiled(&a.floats(), &b.floats(), &mut c.floats_mut(), m, n, k))
        },
        ..NAIVE_PRODUCT
    },
];

pub const TRANSPOSE: &[Case] = &[Case {
    name: "transpose",
    timed: &[("", [8200, 8168, 0])],
    awkward: IMAGES,
    arrays: |[rows, cols, _]| vec![(Floats, rows * cols), (PoisonedFloats, rows * cols)],
    extent: None,
    launch: |size @ [rows, cols, _], arrays, launch| {
        let [input, output] = each(arrays);
        let step = step("transpose", transpose::grid(rows, cols), transpose::BLOCK, &size[..2]);
        launch(step, transpose::padded(&input.floats(), &mut output.floats_mut(), rows, cols))
    },
    expected: |[rows, cols, _], data| exactly(move |at| data[0].item(at % rows * cols + at / rows)),
    samples: 1 << 20,
    indirect: 0,
}];

pub const IMAGE: &[Case] = &[
    Case {
        name: "stencil",
        timed: &[("", [8195, 8170, 0])],
        awkward: IMAGES,
        arrays: |[rows, cols, _]| vec![(Floats, rows * cols), (PoisonedFloats, rows * cols)],
        extent: None,
        launch: |size @ [rows, cols, _], arrays, launch| {
            let [input, output] = each(arrays);
            let step = step("stencil", image::grid(rows, cols), image::BLOCK, &size[..2]);
            launch(step, image::stencil(&input.floats(), &mut output.floats_mut(), rows, cols))
        },
        expected: |[_, cols, _], data| within(1e-6, move |at| image::expected_stencil(data[0].floats(), cols, at)),
        samples: 1 << 20,
        indirect: 0,
    },
    Case {
        name: "convolve",
        timed: &[("", [6003, 6010, 0])],
        awkward: IMAGES,
        arrays: |[rows, cols, _]| {
            vec![(Floats, rows * cols), (Floats, image::SIDE * image::SIDE), (PoisonedFloats, rows * cols)]
        },
        extent: None,
        launch: |size @ [rows, cols, _], arrays, launch| {
            let [input, weights, output] = each(arrays);
            let step = step("convolve", image::grid(rows, cols), image::BLOCK, &size[..2]);
            launch(step, image::convolve(&input.floats(), &weights.floats(), &mut output.floats_mut(), rows, cols))
        },
        expected: |[_, cols, _], data| {
            within(2e-6, move |at| image::expected_convolution(data[0].floats(), data[1].floats(), cols, at))
        },
        samples: 1 << 17,
        indirect: 0,
    },
];

pub const NBODY: &[Case] = &[Case {
    name: "nbody",
    timed: &[("", [67_500, 0, 0])],
    awkward: &[[1, 0, 0], [259, 0, 0]],
    arrays: |[n, ..]| vec![(Floats, 4 * n), (PoisonedFloats, 4 * n)],
    extent: None,
    launch: |size @ [n, ..], arrays, launch| {
        let [bodies, accelerations] = each(arrays);
        let step = step("nbody", n.div_ceil(nbody::BLOCK), nbody::BLOCK, &size[..1]);
        launch(step, nbody::accelerate(&bodies.floats(), &mut accelerations.floats_mut(), n))
    },
    expected: |_, data| {
        Box::new(|at| {
            let (value, scale) = nbody::expected(data[0].floats(), at);
            (value, 5e-5 * scale)
        })
    },
    samples: 1100,
    indirect: 0,
}];

pub const BITONIC: &[Case] = &[Case {
    name: "bitonic_sort",
    timed: &[("", [4_000_003, 0, 0])],
    awkward: &[[0; 3], [1, 0, 0], [512, 0, 0], [1297, 0, 0]],
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
    extent: None,
    launch: |[n, ..], arrays, launch| {
        let ([input, keys], grid, block) = (each(arrays), n.div_ceil(bitonic::TILE), bitonic::TILE);
        let keys = &mut keys.words_mut();
        launch(step("sort_tiles", grid, block, &[n]), bitonic::sort_tiles(&input.words(), keys, n))?;
        bitonic::merges(n).into_iter().try_for_each(|merge| match merge {
            Merge::Step(mask) => {
                launch(step("merge_step", grid, block, &[n, mask]), bitonic::merge_step(keys, n, mask))
            }
            Merge::Tiles => launch(step("merge_tiles", grid, block, &[n]), bitonic::merge_tiles(keys, n)),
        })
    },
    expected: |_, data| {
        let mut sorted = data[0].words().to_vec();
        sorted.sort_unstable();
        exactly(move |at| sorted[at].into())
    },
    samples: EVERY_ITEM,
    indirect: 0,
}];

pub const SPARSE: &[Case] = &[
    Case {
        name: "indirect_csr",
        timed: &[("", [2_000_003, 1_000_003, 32_000_003])],
        awkward: &[[1, 1, 0], [256, 3, 100], [300, 77, 2000]],
        arrays: |[rows, cols, entries]| {
            let matrix = [(Starts(entries), rows + 1), (Indices(cols), entries), (Floats, entries)];
            [&matrix[..], &[(Floats, cols), (PoisonedFloats, rows)]].concat()
        },
        extent: Some(4),
        launch: |[rows, ..], arrays, launch| {
            let [starts, columns, values, x, y] = each(arrays);
            launch(
                step("csr_product", rows.div_ceil(BLOCK), BLOCK, &[rows]),
                sparse::csr_product(
                    &starts.words(),
                    &columns.words(),
                    &values.floats(),
                    &x.floats(),
                    &mut y.floats_mut(),
                ),
            )
        },
        expected: |_, data| {
            within(1e-5, |row| {
                sparse::expected(data[0].words(), data[1].words(), data[2].floats(), data[3].floats(), row)
            })
        },
        samples: 1 << 18,
        indirect: 2,
    },
    Case {
        name: "indirect_gather",
        timed: &[("", [33_000_003, 4_000_003, 0])],
        awkward: &[[0, 1, 0], [1, 1, 0], [256, 1000, 0], [1297, 77, 0]],
        arrays: |[n, table, _]| vec![(Floats, table), (Indices(table), n), (PoisonedFloats, n)],
        extent: Some(2),
        launch: |size @ [n, ..], arrays, launch| {
            let [table, indices, output] = each(arrays);
            let step = step("gather", n.div_ceil(BLOCK), BLOCK, &size[..1]);
            launch(step, sparse::gather(&table.floats(), &indices.words(), &mut output.floats_mut()))
        },
        expected: |_, data| exactly(|at| data[0].item(data[1].words()[at] as usize)),
        samples: 1 << 20,
        indirect: 1,
    },
];
