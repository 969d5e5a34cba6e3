//! What the tests and the benchmark run.

use warpsmith::{AsView, AsViewMut};

use super::{GROUP, SIDE, quantised_product, square_repeatedly};
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[QUANTISED, POWERS];

const QUANTISED: Case = Case {
    name: "plain/quantised_product",
    title: "4-bit matrix-vector product",
    size: [262_147, 64, 0],
    awkward: &[[1, 1, 0], [256, 2, 0], [259, 3, 0]],
    arrays: |[rows, groups, _]| {
        vec![
            (Bytes, rows * groups * GROUP / 2),
            (Floats, rows * groups),
            (Floats, groups * GROUP),
            (PoisonedFloats, rows),
        ]
    },
    expected: |[rows, groups, _], data| {
        within(2e-5 * groups as f64, move |row| {
            let term = |col: usize| {
                let group = col / GROUP * rows + row;
                let bits = (data[0].bytes()[(group * GROUP + col % GROUP) / 2] >> (col % 2 * 4)) & 15;
                (f64::from(bits) - 8.0) * data[1].item(group) * data[2].item(col)
            };
            (0..groups * GROUP).map(term).sum()
        })
    },
    samples: 1 << 12,
    scaled: Some(|threads| [threads.min(1 << 22) - 3, 8, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[2, 3],
        indirect: 0,
        launch: |size @ [rows, ..], arrays, launch| {
            let [weights, scales, x, y] = each(arrays);
            let (weights, x) = (weights.view::<u8>(), x.view::<f32>());
            launch(
                per_item("quantised_product", rows, &size[..2]),
                quantised_product(&weights.cast(), &scales.view(), &x.cast(), &mut y.view_mut()),
            )
        },
    },
};

const AREA: usize = SIDE * SIDE;

const POWERS: Case = Case {
    name: "plain/matrix_powers",
    title: "16th power of 8 × 8 matrices",
    size: [500_003, 4, 0],
    awkward: &[[1, 0, 0], [3, 4, 0], [257, 1, 0]],
    arrays: |[n, ..]| vec![(Floats, n * AREA), (PoisonedFloats, n * AREA)],
    expected: |[_, times, _], data| {
        near(1e-5, move |at| {
            let first: [f64; AREA] = std::array::from_fn(|i| data[0].item(at / AREA * AREA + i));
            let entry =
                |m: &[f64; AREA], i: usize| (0..SIDE).map(|k| m[i / SIDE * SIDE + k] * m[k * SIDE + i % SIDE]).sum();
            (0..times).fold(first, |matrix, _| std::array::from_fn(|i| entry(&matrix, i)))[at % AREA]
        })
    },
    samples: 1 << 11,
    scaled: Some(|threads| [threads.min(1 << 21) - 3, 4, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |size @ [n, times, _], arrays, launch| {
            let [input, output] = each(arrays);
            let (input, mut output) = (input.view::<f32>(), output.view_mut::<f32>());
            launch(
                per_item("square_repeatedly", n, &size[..2]),
                square_repeatedly(&input.cast(), &mut output.cast_mut(), times),
            )
        },
    },
};
