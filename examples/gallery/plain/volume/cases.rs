//! What the tests and the benchmark run.

use super::{periodic_stencil, permute, strided_copy};
use crate::gallery::workload::*;
use crate::plain::{BLOCK, per_item};

pub const ALL: &[Case] = &[PERIODIC_STENCIL, PERMUTE, STRIDED_COPY];

const PERIODIC_STENCIL: Case = Case {
    name: "plain/periodic_stencil",
    title: "Periodic 3-D stencil",
    size: [301, 0, 0],
    awkward: &[[1, 0, 0], [2, 0, 0], [8, 0, 0], [11, 0, 0]],
    arrays: |[n, ..]| vec![(Floats, n.pow(3)), (PoisonedFloats, n.pow(3))],
    expected: |[n, ..], data| {
        within(2e-6, move |at| {
            let along = |stride: usize| {
                let (place, first) = (at / stride % n, at - at / stride % n * stride);
                [place + 1, place + n - 1].map(|place| data[0].item(first + place % n * stride))
            };
            [1, n, n * n].into_iter().flat_map(along).sum::<f64>() - 6.0 * data[0].item(at)
        })
    },
    samples: 1 << 18,
    scaled: Some(|threads| [((threads - 1) as f64).cbrt() as usize, 0, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let ([input, output], len) = (each(arrays), n.pow(3));
            launch(
                per_item("periodic_stencil", len, &[len, n]),
                periodic_stencil(&input.view(), &mut output.view_mut(), n),
            )
        },
    },
};

/// The first of four axes. A size is the other three: the tokens, the heads and the depth.
const BATCH: usize = 23;

fn items([tokens, heads, depth]: Size) -> usize {
    BATCH * tokens * heads * depth
}

const PERMUTE: Case = Case {
    name: "plain/permute",
    title: "4-D permutation",
    size: [1043, 12, 96],
    awkward: &[[1, 1, 1], [4, 2, 8], [5, 3, 7]],
    arrays: |size| vec![(Floats, items(size)), (PoisonedFloats, items(size))],
    expected: |[tokens, heads, depth], data| {
        let sequence = tokens * heads * depth;
        exactly(move |at| {
            let (head, token) = (at % sequence / (tokens * depth), at / depth % tokens);
            data[0].item(at - at % sequence + (token * heads + head) * depth + at % depth)
        })
    },
    samples: 1 << 20,
    scaled: Some(|threads| match threads / items([1, 12, 96]) {
        0 => [threads / items([1, 2, 7]), 2, 7],
        tokens => [tokens, 12, 96],
    }),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |size @ [tokens, heads, depth], arrays, launch| {
            let [input, output] = each(arrays);
            launch(
                per_item("permute", items(size), &[items(size), tokens, heads, depth]),
                permute(&input.view(), &mut output.view_mut(), tokens, heads, depth),
            )
        },
    },
};

const STRIDED_COPY: Case = Case {
    name: "plain/strided_copy",
    title: "The same, as a grid-stride copy with any strides",
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |size @ [tokens, heads, depth], arrays, launch| {
            let [input, output] = each(arrays);
            let shape = [BATCH, heads, tokens, depth];
            let strides = [tokens * heads * depth, depth, heads * depth, 1];
            let ints = [&[items(size)][..], &shape, &strides].concat();
            let step = Step::new("strided_copy", items(size).div_ceil(BLOCK).min(4096), BLOCK, &ints);
            launch(step, strided_copy(&input.view(), &mut output.view_mut(), shape, strides))
        },
    },
    ..PERMUTE
};
