//! What the tests and the benchmark run.

use fastrand::Rng;

use super::{apply, atomic_dot, combine};
use crate::gallery::workload::*;
use crate::plain::{BLOCK, per_item};

pub const ALL: &[Case] = &[COMBINE, DOT, APPLY];

const A: f64 = 1.25;
const B: f64 = 0.5;

const COMBINE: Case = Case {
    name: "plain/combine",
    title: "`y = a * x + b * y` on `f64`",
    size: [25_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Doubles, n), (Doubles, n)],
    expected: |_, data| near(1e-15, |at| A * data[0].item(at) + B * data[1].item(at)),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let ([x, y], ints) = (each(arrays), [n, A.to_bits() as usize, B.to_bits() as usize]);
            launch(per_item("combine", n, &ints), combine(&x.view(), &mut y.view_mut(), A, B))
        },
    },
};

const DOT: Case = Case {
    name: "plain/atomic_dot",
    title: "Dot product on `f64`, with an atomic for each block",
    size: [25_000_003, RESIDENT, 0],
    awkward: STRIDED,
    arrays: |[n, ..]| vec![(Doubles, n), (Doubles, n), (Doubles, 1)],
    expected: |[n, ..], data| {
        near(1e-11, move |_| data[2].item(0) + (0..n).map(|i| data[0].item(i) * data[1].item(i)).sum::<f64>())
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [2 * threads.min(1 << 24) - 3, threads.min(1 << 24) / BLOCK, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 0,
        launch: |[n, blocks, _], arrays, launch| {
            let [x, y, sum] = each(arrays);
            launch(Step::new("atomic_dot", blocks, BLOCK, &[n]), atomic_dot(&x.view(), &y.view(), &mut sum.view_mut()))
        },
    },
};

const APPLY: Case = Case {
    name: "plain/indirect_five_point",
    title: "Sparse product on `f64`, five entries in a row",
    size: [8_000_003, 0, 0],
    awkward: &[[2, 0, 0], [256, 0, 0], [777, 0, 0]],
    arrays: |[n, ..]| {
        vec![(Made(starts), n + 1), (Made(columns), 5 * n), (Doubles, 5 * n), (Doubles, n), (PoisonedDoubles, n)]
    },
    expected: |_, data| {
        let term = |i: usize| data[2].item(i) * data[3].item(data[1].words()[i] as usize);
        near(1e-14, move |row| (5 * row..5 * row + 5).map(term).sum())
    },
    samples: 1 << 18,
    scaled: Some(|threads| [threads.min(1 << 23) - 3, 0, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[4],
        indirect: 3,
        launch: |[n, ..], arrays, launch| {
            let [starts, columns, values, x, y] = each(arrays);
            launch(
                per_item("apply", n, &[n]),
                apply(&starts.view(), &columns.view(), &values.view(), &x.view(), &mut y.view_mut()),
            )
        },
    },
};

fn starts(len: usize, _: &mut Rng) -> Host {
    Host::Words((0..len as u32).map(|row| 5 * row).collect())
}

/// Each point of a square mesh that wraps round, and its four neighbours.
fn columns(len: usize, _: &mut Rng) -> Host {
    let n = len as u32 / 5;
    let side = n.isqrt();
    Host::Words((0..n).flat_map(|row| [n - side, n - 1, 0, 1, side].map(|step| (row + step) % n)).collect())
}
