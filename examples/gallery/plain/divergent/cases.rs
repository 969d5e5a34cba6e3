//! What the tests and the benchmark run.

use super::{collatz, collatz_steps, escape_time, mandelbrot};
use crate::gallery::workload::*;
use crate::plain::image::{BLOCK, grid};
use crate::plain::per_item;

pub const ALL: &[Case] = &[
    MANDELBROT,
    MANDELBROT.on_a_small_grid("plain/mandelbrot_64k", "The same, on 2^16 threads", [255, 253, 0]),
    COLLATZ,
];

const LIMIT: u32 = 256;

/// The picture is 3 wide.
fn pitch(cols: usize) -> f32 {
    3.0 / cols as f32
}

const MANDELBROT: Case = Case {
    name: "plain/mandelbrot",
    title: "Mandelbrot set",
    size: [4099, 4091, 0],
    awkward: IMAGES,
    arrays: |[rows, cols, _]| vec![(PoisonedWords, rows * cols)],
    expected: |[_, cols, _], _| exactly(move |at| escape_time(at / cols, at % cols, pitch(cols), LIMIT).into()),
    samples: 1 << 16,
    scaled: BY_AREA,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[],
        indirect: 0,
        launch: |[rows, cols, _], arrays, launch| {
            let ([output], ints) = (each(arrays), [rows, cols, pitch(cols).to_bits() as usize, LIMIT as usize]);
            let step = Step::new("mandelbrot", grid(rows, cols), BLOCK, &ints);
            launch(step, mandelbrot(&mut output.view_mut(), rows, cols, pitch(cols), LIMIT))
        },
    },
};

const COLLATZ: Case = Case {
    name: "plain/collatz",
    title: "Collatz steps",
    size: [8_000_003, 0, 0],
    awkward: &[[27, 0, 0], [256, 0, 0], [777, 0, 0]],
    arrays: |[n, ..]| vec![(PoisonedWords, n)],
    expected: |_, _| exactly(|at| collatz_steps(at as u64 + 1).into()),
    samples: 1 << 16,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 3,
        launch: |[n, ..], arrays, launch| {
            let [output] = each(arrays);
            launch(per_item("collatz", n, &[n]), collatz(&mut output.view_mut()))
        },
    },
};
