//! What the tests and the benchmark run.

use super::{brighten, polynomial, scale, squares};
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[
    SCALE,
    SCALE.on_a_small_grid("plain/scale_1k", "The same, on 2^10 threads", [1021, 0, 0]),
    SCALE.on_a_small_grid("plain/scale_64k", "The same, on 2^16 threads", [65_533, 0, 0]),
    BRIGHTEN,
    POLYNOMIAL,
    SQUARES,
];

const FACTOR: f32 = 2.5;
const AMOUNT: u8 = 9;

const SCALE: Case = Case {
    name: "plain/scale",
    title: "`y = a * x + 1`",
    size: [50_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Floats, n), (PoisonedFloats, n)],
    expected: |_, data| exactly(|at| FACTOR.mul_add(data[0].floats()[at], 1.0).into()),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [x, y] = each(arrays);
            launch(per_item("scale", n, &[n, FACTOR.to_bits() as usize]), scale(&x.view(), &mut y.view_mut(), FACTOR))
        },
    },
};

const BRIGHTEN: Case = Case {
    name: "plain/brighten",
    title: "Brighten bytes",
    size: [200_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Bytes, n), (PoisonedBytes, n)],
    expected: |_, data| exactly(|at| (data[0].item(at) + f64::from(AMOUNT)).min(255.0)),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [input, output] = each(arrays);
            launch(
                per_item("brighten", n, &[n, AMOUNT.into()]),
                brighten(&input.view(), &mut output.view_mut(), AMOUNT),
            )
        },
    },
};

const POLYNOMIAL: Case = Case {
    name: "plain/polynomial",
    title: "Polynomial of 40 terms",
    size: [50_000_003, 40, 0],
    awkward: &[[0, 1, 0], [1, 0, 0], [256, 1, 0], [1297, 7, 0]],
    arrays: |[n, terms, _]| vec![(Floats, n), (Floats, terms), (PoisonedFloats, n)],
    expected: |_, data| {
        near(5e-6, |at| data[1].floats().iter().fold(0.0, |sum, &term| sum * data[0].item(at) + f64::from(term)))
    },
    samples: 1 << 18,
    scaled: Some(|threads| [threads - 3, 40, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1, 2],
        indirect: 0,
        launch: |size @ [n, ..], arrays, launch| {
            let [x, terms, y] = each(arrays);
            launch(per_item("polynomial", n, &size[..2]), polynomial(&x.view(), &terms.view(), &mut y.view_mut()))
        },
    },
};

const SQUARES: Case = Case {
    name: "plain/square_powf",
    title: "`powf(2.0)` on `f64`",
    size: [25_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Doubles, n), (PoisonedDoubles, n)],
    expected: |_, data| near(1e-15, |at| data[0].item(at).powi(2)),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [x, y] = each(arrays);
            launch(per_item("squares", n, &[n]), squares(&x.view(), &mut y.view_mut()))
        },
    },
};
