//! What the tests and the benchmark run.

use super::softmax;
use crate::gallery::workload::*;

const ROWS: usize = 16384;
const COLUMNS: usize = 4096;

pub const ALL: &[Case] = &[Case {
    name: "gallery/softmax",
    title: "Softmax, 16384 × 4096 f32",
    size: [ROWS, COLUMNS, 0],
    awkward: &[[3, 516, 0]],
    arrays: |[rows, columns, _]| vec![(Signed(5.0), rows * columns), (PoisonedFloats, rows * columns)],
    expected: |[_, columns, _], data| {
        let powers: Vec<f64> = data[0].floats().iter().map(|&x| f64::from(x).exp()).collect();
        let sums: Vec<f64> = powers.chunks(columns).map(|row| row.iter().sum()).collect();
        near(2e-6, move |at| powers[at] / sums[at / columns])
    },
    samples: EVERY_ITEM,
    scaled: None,
    versus: Versus::Peer {
        peer: Peer::PyTorch(include_str!("torch_softmax.py")),
        work: Work::Bytes(8 * ROWS * COLUMNS),
        target: Some(0.80),
        queue: |[rows, columns, _], arrays, stream| {
            let [input, output] = each(arrays);
            softmax(stream, &input.view::<f32>(), &mut output.view_mut(), (rows, columns))
        },
    },
}];
