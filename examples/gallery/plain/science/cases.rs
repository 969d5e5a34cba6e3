//! What the tests and the benchmark run.

use fastrand::Rng;

use super::{NO_ATOM, decimate, lennard_jones, tridiagonal};
use crate::gallery::workload::*;
use crate::plain::per_item;

const SOURCE: &str = include_str!("baseline.cu");
/// An atom's list has a slot for each site that touches its own in the lattice.
const SLOTS: usize = 26;
const CUTOFF: f32 = 1.8;

pub const ALL: &[Case] = &[DECIMATE, TRIDIAGONAL, LENNARD_JONES];

/// The side of a cube that has room for `atoms`.
fn side(atoms: usize) -> usize {
    (atoms as f64).cbrt().ceil() as usize
}

/// Places atoms near the sites of a cubic lattice.
fn lattice(len: usize, rng: &mut Rng) -> Host {
    let side = side(len / 3);
    let sites = (0..len / 3).flat_map(|i| [i % side, i / side % side, i / side / side]);
    Host::Floats(sites.map(|site| 1.1 * site as f32 + 0.1 * rng.f32()).collect())
}

/// Lists the atoms around each one. At a face of the cube, some are missing or lie beyond the cutoff.
fn neighbour_lists(len: usize, _: &mut Rng) -> Host {
    let atoms = len / SLOTS;
    let side = side(atoms) as isize;
    let offsets = (0..27isize).filter(|&k| k != 13).map(|k| ((k / 9 - 1) * side + k / 3 % 3 - 1) * side + k % 3 - 1);
    let lists = offsets.flat_map(|offset| {
        (0..atoms).map(move |i| match i.checked_add_signed(offset) {
            Some(j) if j < atoms && j != i => j as u32,
            _ => NO_ATOM,
        })
    });
    Host::Words(lists.collect())
}

const DECIMATE: Case = Case {
    name: "plain/decimate",
    title: "Decimating filter of 63 taps",
    size: [6_000_011, 63, 4],
    awkward: &[[1, 1, 1], [255, 7, 2], [256, 2, 5], [257, 63, 4], [700, 9, 3]],
    arrays: |[n, taps, factor]| vec![(Signed(1.0), (n - 1) * factor + taps), (Signed(0.1), taps), (PoisonedFloats, n)],
    expected: |[_, taps, factor], data| {
        within(1e-5, move |at| (0..taps).map(|k| data[0].item(at * factor + k) * data[1].item(k)).sum())
    },
    samples: 50_000,
    scaled: Some(|threads| [threads.min(1 << 24) - 3, 63, 4]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[1, 2],
        indirect: 0,
        launch: |size @ [n, _, factor], arrays, launch| {
            let [signal, taps, output] = each(arrays);
            launch(
                per_item("decimate", n, &size),
                decimate(&signal.view(), &taps.view(), &mut output.view_mut(), factor),
            )
        },
    },
};

const TRIDIAGONAL: Case = Case {
    name: "plain/tridiagonal",
    title: "Batch of tridiagonal systems",
    size: [200_003, 61, 0],
    awkward: &[[1, 1, 0], [1, 61, 0], [255, 2, 0], [256, 3, 0], [300, 7, 0]],
    arrays: |[systems, rows, _]| {
        let dominant = Made(|len, rng| Host::Floats((0..len).map(|_| 3.0 + rng.f32()).collect()));
        let fills = [Signed(1.0), dominant, Signed(1.0), Signed(1.0), PoisonedFloats, PoisonedFloats];
        fills.map(|fill| (fill, systems * rows)).to_vec()
    },
    expected: |[systems, rows, _], data| {
        within(1e-5, move |at| {
            // Eliminating from both ends towards a row leaves an equation in that row's unknown alone.
            let item = |array: usize, row: usize| data[array].item(row * systems + at % systems);
            let eliminate = |(ratio, value): (f64, f64), row: usize, behind: usize, ahead: usize| {
                let pivot = item(1, row) - item(behind, row) * ratio;
                (item(ahead, row) / pivot, (item(3, row) - item(behind, row) * value) / pivot)
            };
            let row = at / systems;
            let above = (0..row).fold((0.0, 0.0), |state, row| eliminate(state, row, 0, 2));
            let below = (row + 1..rows).rev().fold((0.0, 0.0), |state, row| eliminate(state, row, 2, 0));
            let (lower, upper) = (item(0, row), item(2, row));
            (item(3, row) - lower * above.1 - upper * below.1) / (item(1, row) - lower * above.0 - upper * below.0)
        })
    },
    samples: 10_000,
    scaled: Some(|threads| [threads.min(1 << 20) - 3, 21, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 0,
        launch: |size @ [systems, rows, _], arrays, launch| {
            let [lower, diagonal, upper, right, ratios, solution] = each(arrays);
            let (lower, diagonal, upper, right) = (lower.view(), diagonal.view(), upper.view(), right.view());
            let (mut ratios, mut solution) = (ratios.view_mut(), solution.view_mut());
            let step = per_item("tridiagonal", systems, &size[..2]);
            launch(step, tridiagonal(&lower, &diagonal, &upper, &right, &mut ratios, &mut solution, systems, rows))
        },
    },
};

const LENNARD_JONES: Case = Case {
    name: "plain/indirect_lennard_jones",
    title: "Lennard-Jones forces from neighbour lists",
    size: [1_500_007, 0, 0],
    awkward: &[[1, 0, 0], [255, 0, 0], [256, 0, 0], [257, 0, 0], [600, 0, 0]],
    arrays: |[n, ..]| vec![(Made(lattice), 3 * n), (Made(neighbour_lists), SLOTS * n), (PoisonedFloats, 3 * n)],
    expected: |[n, ..], data| {
        within(1e-3, move |at| {
            let (i, positions) = (at / 3, data[0].floats());
            let listed = (0..SLOTS).map(|slot| data[1].words()[slot * n + i]).filter(|&j| j != NO_ATOM);
            let pushes = listed.map(|j| {
                // The distance is in single precision, so that the cutoff drops the same pairs as in the kernel.
                let apart = [0, 1, 2].map(|axis| positions[3 * i + axis] - positions[3 * j as usize + axis]);
                let square: f32 = apart.iter().map(|d| d * d).sum();
                let push = 48.0 * f64::from(square).powi(-7) - 24.0 * f64::from(square).powi(-4);
                if square < CUTOFF * CUTOFF { push * f64::from(apart[at % 3]) } else { 0.0 }
            });
            pushes.sum()
        })
    },
    samples: 20_000,
    scaled: Some(|threads| [threads.min(1 << 21) - 3, 0, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 1,
        launch: |[n, ..], arrays, launch| {
            let [positions, neighbours, forces] = each(arrays);
            let ints = [n, SLOTS, CUTOFF.to_bits() as usize];
            let step = per_item("lennard_jones", n, &ints);
            launch(step, lennard_jones(&positions.view(), &neighbours.view(), &mut forces.view_mut(), n, SLOTS, CUTOFF))
        },
    },
};
