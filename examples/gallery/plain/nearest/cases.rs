//! What the tests and the benchmark run. A size is the points, the centres and the dimensions.

use super::nearest;
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] =
    &[NEAREST, NEAREST.on_a_small_grid("plain/nearest_1k", "The same, on 2^10 threads", [1021, 64, 12])];

const NEAREST: Case = Case {
    name: "plain/nearest",
    title: "Nearest of 64 centres in 12 dimensions",
    size: [500_003, 64, 12],
    awkward: &[[1, 1, 1], [256, 2, 12], [777, 5, 3]],
    arrays: |[n, count, dims]| vec![(Floats, n * dims), (Floats, count * dims), (PoisonedFloats, n)],
    expected: |[_, count, dims], data| {
        near(2e-6, move |at| {
            let gap = |centre, axis| data[0].item(at * dims + axis) - data[1].item(centre * dims + axis);
            let distance = |centre| (0..dims).map(|axis| gap(centre, axis).powi(2)).sum();
            (0..count).map(distance).fold(f64::INFINITY, f64::min)
        })
    },
    samples: 1 << 14,
    scaled: Some(|threads| [threads.min(1 << 24) - 3, 64, 12]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[2],
        indirect: 0,
        launch: |size @ [n, count, dims], arrays, launch| {
            let [points, centres, distances] = each(arrays);
            let step = per_item("nearest", n, &size);
            launch(step, nearest(&points.view(), &centres.view(), &mut distances.view_mut(), count, dims))
        },
    },
};
