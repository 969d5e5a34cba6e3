//! What the tests and the benchmark run. A size is the rows, the columns and the samples for each pixel.

use warpsmith::prelude::*;

use super::scene::{NODES, SPHERES, scene};
use super::{BLOCK, Node, Sphere, pixel, render, render_fast};
use crate::gallery::workload::*;

pub const ALL: &[Case] = &[EXACT, FAST];

const EXACT: Case = Case {
    name: "plain/indirect_tracer",
    title: "Path tracer",
    size: [719, 1283, 2],
    awkward: &[[2, 3, 1], [17, 21, 2]],
    arrays: |[rows, cols, _]| {
        vec![
            (Made(|len, _| words(&scene().0, len)), NODES * size_of::<Node>() / 4),
            (Made(|len, _| words(&scene().1, len)), SPHERES * size_of::<Sphere>() / 4),
            (PoisonedFloats, 3 * rows * cols),
        ]
    },
    expected: |[_, cols, samples], data| {
        let (nodes, spheres) = (cast_slice(data[0].words()), cast_slice(data[1].words()));
        let light = move |at: usize| pixel(nodes, spheres, at / 3 / cols, at / 3 % cols, cols, samples as u32)[at % 3];
        // Each bounce magnifies a difference in rounding, so that some paths end elsewhere.
        within(1e-5, move |at| light(at).into()).with_strays(0.03)
    },
    samples: 1 << 14,
    scaled: Some(|threads| square(threads.min(1 << 22), 2)),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[],
        indirect: 6,
        launch: |size @ [rows, cols, samples], arrays, launch| {
            let [nodes, spheres, image] = each(arrays);
            let (nodes, spheres, mut image) = (nodes.view::<u32>(), spheres.view::<u32>(), image.view_mut::<f32>());
            launch(
                step("render", &size),
                render(&nodes.cast(), &spheres.cast(), &mut image.cast_mut(), rows, cols, samples as u32),
            )
        },
    },
};

const FAST: Case = Case {
    name: "plain/indirect_tracer_fast",
    title: "The same, with `fast_math`",
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[],
        indirect: 6,
        launch: |size @ [rows, cols, samples], arrays, launch| {
            let [nodes, spheres, image] = each(arrays);
            let (nodes, spheres, mut image) = (nodes.view::<u32>(), spheres.view::<u32>(), image.view_mut::<f32>());
            launch(
                step("render_fast", &size),
                render_fast(&nodes.cast(), &spheres.cast(), &mut image.cast_mut(), rows, cols, samples as u32),
            )
        },
    },
    ..EXACT
};

/// The first `len` words of `items`.
fn words<T: Element>(items: &[T], len: usize) -> Host {
    Host::Words(cast_slice(items)[..len].to_vec())
}

fn step<'a>(kernel: &'static str, size @ &[rows, cols, _]: &'a Size) -> Step<'a> {
    Step::new(kernel, (cols.div_ceil(BLOCK.0), rows.div_ceil(BLOCK.1)), BLOCK, size)
}
