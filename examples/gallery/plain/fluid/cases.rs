//! What the tests and the benchmark run.

use fastrand::Rng;

use super::{collide, fluid_step, inflow};
use crate::gallery::workload::*;
use crate::plain::image::{BLOCK, grid};

pub const ALL: &[Case] = &[FLUID];

const RATE: f32 = 1.2;

const FLUID: Case = Case {
    name: "plain/lattice_boltzmann",
    title: "Lattice Boltzmann step, D2Q9",
    size: [2563, 2555, 0],
    awkward: &[[9, 2, 0], [1, 40, 0], [32, 32, 0], [33, 70, 0]],
    arrays: |[rows, cols, _]| {
        vec![(Floats, 9 * rows * cols), (Made(walls), rows * cols), (PoisonedFloats, 9 * rows * cols)]
    },
    expected: |[rows, cols, _], data| {
        within(1e-5, move |at| {
            let (direction, cell) = (at / (rows * cols), at % (rows * cols));
            let flows = inflow(data[0].floats(), rows, cols, cell / cols, cell % cols);
            collide(flows, data[1].bytes()[cell] != 0, RATE)[direction].into()
        })
    },
    samples: 1 << 16,
    scaled: Some(|threads| square(threads.min(1 << 24), 0)),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[],
        indirect: 0,
        launch: |[rows, cols, _], arrays, launch| {
            let ([lattice, walls, next], ints) = (each(arrays), [rows, cols, RATE.to_bits() as usize]);
            let step = Step::new("fluid_step", grid(rows, cols), BLOCK, &ints);
            launch(step, fluid_step(&lattice.view(), &walls.view(), &mut next.view_mut(), rows, cols, RATE))
        },
    },
};

/// Runs of 50 cells, which cover a twentieth of the lattice.
fn walls(len: usize, _: &mut Rng) -> Host {
    Host::Bytes((0..len).map(|cell| u8::from(cell / 50 % 20 == 1)).collect())
}
