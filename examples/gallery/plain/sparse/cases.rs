//! What the tests and the benchmark run.

use super::{csr_product, expected, gather};
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[
    Case {
        name: "plain/indirect_csr",
        title: "Sparse (CSR) matrix-vector product",
        size: [2_000_003, 1_000_003, 32_000_003],
        awkward: &[[1, 1, 0], [256, 3, 100], [300, 77, 2000]],
        arrays: |[rows, cols, entries]| {
            let matrix = [(Starts(entries), rows + 1), (Indices(cols), entries), (Floats, entries)];
            [&matrix[..], &[(Floats, cols), (PoisonedFloats, rows)]].concat()
        },
        expected: |_, data| {
            near(1e-5, |row| expected(data[0].words(), data[1].words(), data[2].floats(), data[3].floats(), row))
        },
        samples: 1 << 18,
        scaled: Some(|threads| [1, 1, 16].map(|each| each * threads.min(1 << 22) - 3)),
        versus: Versus::CudaC {
            source: include_str!("baseline.cu"),
            extents: &[4],
            indirect: 2,
            launch: |[rows, ..], arrays, launch| {
                let [starts, columns, values, x, y] = each(arrays);
                launch(
                    Step::new("csr_product", rows.div_ceil(BLOCK), BLOCK, &[rows]),
                    csr_product(&starts.view(), &columns.view(), &values.view(), &x.view(), &mut y.view_mut()),
                )
            },
        },
    },
    Case {
        name: "plain/indirect_gather",
        title: "Gather",
        size: [33_000_003, 4_000_003, 0],
        awkward: &[[0, 1, 0], [1, 1, 0], [256, 1000, 0], [1297, 77, 0]],
        arrays: |[n, table, _]| vec![(Floats, table), (Indices(table), n), (PoisonedFloats, n)],
        expected: |_, data| exactly(|at| data[0].item(data[1].words()[at] as usize)),
        samples: 1 << 20,
        scaled: Some(|threads| [threads - 3, threads / 8 + 3, 0]),
        versus: Versus::CudaC {
            source: include_str!("baseline.cu"),
            extents: &[2],
            indirect: 1,
            launch: |size @ [n, ..], arrays, launch| {
                let [table, indices, output] = each(arrays);
                let step = Step::new("gather", n.div_ceil(BLOCK), BLOCK, &size[..1]);
                launch(step, gather(&table.view(), &indices.view(), &mut output.view_mut()))
            },
        },
    },
];
