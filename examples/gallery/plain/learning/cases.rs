//! What the tests and the benchmark run.

use super::{embedding_bag, max_pool, rms_norm};
use crate::gallery::workload::*;
use crate::plain::{BLOCK, per_item};

const SOURCE: &str = include_str!("baseline.cu");
const EPSILON: f32 = 1e-5;
/// The mean number of ids in a bag.
const BAG: usize = 12;

pub const ALL: &[Case] = &[MAX_POOL, RMS_NORM, EMBEDDING_BAG];

fn pooled([planes, height, width]: Size) -> usize {
    planes * height.div_ceil(2) * width.div_ceil(2)
}

const MAX_POOL: Case = Case {
    name: "plain/max_pool",
    title: "3 × 3 max pooling, with a stride of 2",
    size: [4032, 113, 111],
    awkward: &[[1, 1, 1], [2, 1, 40], [3, 9, 2], [1, 32, 32], [3, 21, 35]],
    arrays: |size @ [planes, height, width]| {
        vec![(Signed(4.0), planes * height * width), (PoisonedFloats, pooled(size))]
    },
    expected: |[_, height, width], data| {
        let (rows, columns) = (height.div_ceil(2), width.div_ceil(2));
        exactly(move |at| {
            let (plane, row, column) = (at / (rows * columns), at / columns % rows, at % columns);
            let window = (0..9).map(|k| ((2 * row + k / 3).wrapping_sub(1), (2 * column + k % 3).wrapping_sub(1)));
            let inside = window.filter(|&(y, x)| y < height && x < width);
            inside.map(|(y, x)| data[0].item((plane * height + y) * width + x)).fold(f64::MIN, f64::max)
        })
    },
    samples: 100_000,
    scaled: Some(|threads| [threads.min(1 << 24) / (15 * 14), 29, 27]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[1],
        indirect: 0,
        launch: |size @ [_, height, width], arrays, launch| {
            let [input, output] = each(arrays);
            let ints = [pooled(size), height, width];
            launch(
                per_item("max_pool", pooled(size), &ints),
                max_pool(&input.view(), &mut output.view_mut(), height, width),
            )
        },
    },
};

const RMS_NORM: Case = Case {
    name: "plain/rms_norm",
    title: "RMS normalisation",
    size: [12_007, 2880, 0],
    awkward: &[[1, 1, 0], [2, 255, 0], [2, 256, 0], [1, 257, 0], [3, 700, 0]],
    arrays: |[rows, columns, _]| {
        vec![(Signed(2.0), rows * columns), (Floats, columns), (PoisonedFloats, rows * columns)]
    },
    expected: |[_, columns, _], data| {
        near(1e-5, move |at| {
            let row = &data[0].floats()[at - at % columns..][..columns];
            let mean = row.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>() / columns as f64;
            data[0].item(at) / (mean + f64::from(EPSILON)).sqrt() * data[1].item(at % columns)
        })
    },
    samples: 4000,
    scaled: Some(|threads| [threads.min(1 << 23).div_ceil(BLOCK), 1100, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 0,
        launch: |[rows, columns, _], arrays, launch| {
            let [input, gains, output] = each(arrays);
            let ints = [columns, EPSILON.to_bits() as usize];
            let step = Step::new("rms_norm", rows, BLOCK, &ints);
            launch(step, rms_norm(&input.view(), &gains.view(), &mut output.view_mut(), columns, EPSILON))
        },
    },
};

const EMBEDDING_BAG: Case = Case {
    name: "plain/indirect_embedding_bag",
    title: "Mean of each bag of embeddings",
    size: [100_003, 96, 200_003],
    awkward: &[[1, 1, 1], [5, 51, 9], [8, 32, 40], [37, 19, 50]],
    arrays: |[bags, width, words]| {
        let ids = BAG * bags;
        vec![
            (Signed(1.0), words * width),
            (Indices(words), ids),
            (Starts(ids), bags + 1),
            (PoisonedFloats, bags * width),
        ]
    },
    expected: |[_, width, _], data| {
        within(1e-5, move |at| {
            let (starts, bag) = (data[2].words(), at / width);
            let ids = &data[1].words()[starts[bag] as usize..starts[bag + 1] as usize];
            ids.iter().map(|&id| data[0].item(id as usize * width + at % width) / ids.len() as f64).sum()
        })
    },
    samples: 50_000,
    scaled: Some(|threads| [threads.min(1 << 24) / 96, 96, 20_011]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[3],
        indirect: 3,
        launch: |[bags, width, _], arrays, launch| {
            let [table, ids, starts, output] = each(arrays);
            let ints = [bags * width, width];
            let step = per_item("embedding_bag", bags * width, &ints);
            launch(step, embedding_bag(&table.view(), &ids.view(), &starts.view(), &mut output.view_mut(), width))
        },
    },
};
