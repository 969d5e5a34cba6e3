//! What the tests and the benchmark run.

use warpsmith::{AsView, AsViewMut};

use super::{
    BLOCK, SIDE, blur, convolve, enlarge, expected_convolution, expected_enlargement, expected_stencil, grid, stencil,
    tensor_stencil,
};
use crate::gallery::workload::*;

pub const ALL: &[Case] = &[STENCIL, TENSOR_STENCIL, BLUR, CONVOLVE, BILINEAR];

const STENCIL: Case = Case {
    name: "plain/stencil",
    title: "5-point stencil",
    size: [8195, 8170, 0],
    awkward: IMAGES,
    arrays: |[rows, cols, _]| vec![(Floats, rows * cols), (PoisonedFloats, rows * cols)],
    expected: |[_, cols, _], data| near(1e-6, move |at| expected_stencil(data[0].floats(), cols, at)),
    samples: 1 << 20,
    scaled: BY_AREA,
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [rows, cols, _], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("stencil", grid(rows, cols), BLOCK, &size[..2]);
        launch(step, stencil(&input.view(), &mut output.view_mut(), rows, cols))
    }),
};

const TENSOR_STENCIL: Case = Case {
    name: "plain/tensor_stencil",
    title: "5-point stencil, on tensors",
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [rows, cols, _], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("stencil", grid(rows, cols), BLOCK, &size[..2]);
        launch(step, tensor_stencil(input.view().tensor([rows, cols]), output.view_mut().tensor_mut([rows, cols])))
    }),
    ..STENCIL
};

const BLUR: Case = Case {
    name: "plain/blur",
    title: "3 × 3 blur, clamped",
    size: [6979, 6971, 0],
    expected: |[_, cols, _], data| {
        near(1e-6, move |at| expected_convolution(data[0].floats(), &[1.0; 9], cols, at) / 9.0)
    },
    samples: 1 << 18,
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [rows, cols, _], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("blur", grid(rows, cols), BLOCK, &size[..2]);
        launch(step, blur(&input.view(), &mut output.view_mut(), rows, cols))
    }),
    ..STENCIL
};

const CONVOLVE: Case = Case {
    name: "plain/convolve",
    title: "5 × 5 convolution, clamped",
    size: [6003, 6010, 0],
    arrays: |[rows, cols, _]| vec![(Floats, rows * cols), (Floats, SIDE * SIDE), (PoisonedFloats, rows * cols)],
    expected: |[_, cols, _], data| {
        near(2e-6, move |at| expected_convolution(data[0].floats(), data[1].floats(), cols, at))
    },
    samples: 1 << 17,
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [rows, cols, _], arrays, launch| {
        let [input, weights, output] = each(arrays);
        let step = Step::new("convolve", grid(rows, cols), BLOCK, &size[..2]);
        launch(step, convolve(&input.view(), &weights.view(), &mut output.view_mut(), rows, cols))
    }),
    ..STENCIL
};

const BILINEAR: Case = Case {
    name: "plain/bilinear",
    title: "Bilinear enlargement",
    size: [7001, 3001, 0],
    awkward: &[[2, 2, 0], [32, 5, 0], [45, 19, 0]],
    arrays: |[to, from, _]| vec![(Floats, from * from), (PoisonedFloats, to * to)],
    expected: |[to, from, _], data| {
        // A place in the input is a float, so its error grows with the side.
        within(5e-7 * from as f64, move |at| expected_enlargement(data[0].floats(), to, from, at))
    },
    samples: 1 << 18,
    scaled: Some(|threads| [threads.isqrt() - 1, threads.isqrt() * 3 / 7, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[],
        indirect: 0,
        launch: |size @ [to, from, _], arrays, launch| {
            let [input, output] = each(arrays);
            let step = Step::new("enlarge", grid(to, to), BLOCK, &size[..2]);
            launch(step, enlarge(&input.view(), &mut output.view_mut(), to, from))
        },
    },
};
