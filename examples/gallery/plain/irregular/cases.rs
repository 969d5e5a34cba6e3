//! What the tests and the benchmark run.

use fastrand::Rng;
use warpsmith::AsView;

use super::{EMPTY, count_keys, densities, density_at, look_up, slot_for, visit};
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[COUNTS, SEARCH, HASH_TABLE, PARTICLES];

const COUNTS: Case = Case {
    name: "plain/indirect_counts",
    title: "Atomic counts of keys",
    size: [33_000_003, 32_771, 0],
    awkward: &[[2, 1, 0], [256, 1000, 0], [1297, 77, 0]],
    arrays: |[n, counters, _]| vec![(Indices(counters), n), (PoisonedWords, counters)],
    expected: |[_, counters, _], data| {
        let mut counts = vec![POISON; counters];
        data[0].words().iter().for_each(|&key| counts[key as usize] += 1);
        exactly(move |at| counts[at].into())
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [threads - 3, 32_771, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0],
        indirect: 1,
        launch: |[n, ..], arrays, launch| {
            let [keys, counts] = each(arrays);
            launch(per_item("count_keys", n, &[n]), count_keys(&keys.view(), &mut counts.view_mut()))
        },
    },
};

const LEVEL: u32 = 3;

/// A size is the frontier, the vertices and the edges.
const SEARCH: Case = Case {
    name: "plain/indirect_search",
    title: "A level of breadth-first search",
    size: [1_000_003, 2_000_003, 16_000_003],
    awkward: &[[2, 2, 3], [256, 300, 100], [300, 17, 200]],
    arrays: |[n, vertices, edges]| {
        vec![
            (Starts(edges), vertices + 1),
            (Indices(vertices), edges),
            (Indices(vertices), n),
            (PoisonedWords, vertices),
        ]
    },
    expected: |[_, vertices, _], data| {
        let (starts, mut distances) = (data[0].words(), vec![POISON; vertices]);
        let edges = data[2].words().iter().flat_map(|&vertex| starts[vertex as usize]..starts[vertex as usize + 1]);
        edges.for_each(|edge| distances[data[1].words()[edge as usize] as usize] = LEVEL);
        exactly(move |at| distances[at].into())
    },
    samples: EVERY_ITEM,
    scaled: Some(|threads| [1, 1, 8].map(|each| each * threads.min(1 << 22) - 3)),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[2],
        indirect: 5,
        launch: |[n, ..], arrays, launch| {
            let [starts, targets, frontier, distances] = each(arrays);
            launch(
                per_item("visit", n, &[n, LEVEL as usize]),
                visit(&starts.view(), &targets.view(), &frontier.view(), &mut distances.view_mut(), LEVEL),
            )
        },
    },
};

const HASH_TABLE: Case = Case {
    name: "plain/indirect_hash_table",
    title: "Look-ups in a hash table",
    size: [16_000_003, 4_000_003, 0],
    awkward: &[[2, 3, 0], [256, 1000, 0], [1297, 77, 0]],
    arrays: |[n, capacity, _]| vec![(Made(half_full), capacity), (Indices(capacity), n), (PoisonedWords, n)],
    expected: |_, data| exactly(|at| slot_for(data[0].words(), data[1].words()[at]) as f64),
    samples: 1 << 18,
    scaled: Some(|threads| [threads - 3, threads.min(1 << 22) + 3, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[0, 2],
        indirect: 1,
        launch: |size @ [n, ..], arrays, launch| {
            let [slots, keys, found] = each(arrays);
            launch(per_item("look_up", n, &size[..2]), look_up(&slots.view(), &keys.view(), &mut found.view_mut()))
        },
    },
};

/// A table of the odd numbers below its capacity, so that half of all look-ups miss.
fn half_full(capacity: usize, _: &mut Rng) -> Host {
    let mut slots = vec![EMPTY; capacity];
    for key in (1..capacity as u32).step_by(2) {
        let at = slot_for(&slots, key);
        slots[at] = key;
    }
    Host::Words(slots)
}

const PER_CELL: usize = 3;

/// A size is the points, and the cells along an axis.
const PARTICLES: Case = Case {
    name: "plain/indirect_particles",
    title: "Density of particles in a grid of cells",
    size: [500_003, 47, 0],
    awkward: &[[2, 1, 0], [256, 5, 0], [259, 2, 0]],
    arrays: |[n, side, _]| {
        let (cells, particles) = (side.pow(3), PER_CELL * side.pow(3));
        vec![(Starts(particles), cells + 1), (Floats, 3 * particles), (Floats, 3 * n), (PoisonedFloats, n)]
    },
    expected: |[_, side, _], data| {
        let (offsets, points) = (data[1].floats().as_chunks().0, data[2].floats().as_chunks().0);
        within(1e-3, move |at| density_at(data[0].words(), offsets, side, points[at]).into())
    },
    samples: 1 << 15,
    scaled: Some(|threads| [threads.min(1 << 22) - 3, 47, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[3],
        indirect: 5,
        launch: |size @ [n, side, _], arrays, launch| {
            let [starts, offsets, points, output] = each(arrays);
            let (offsets, points) = (offsets.view::<f32>(), points.view::<f32>());
            launch(
                per_item("densities", n, &size[..2]),
                densities(&starts.view(), &offsets.cast(), &points.cast(), &mut output.view_mut(), side),
            )
        },
    },
};
