//! What the tests and the benchmark run.

use super::layer_norm;
use crate::gallery::workload::*;

const ROWS: usize = 16384;
const COLUMNS: usize = 4096;
/// As in `torch_layer_norm.py`.
const EPSILON: f32 = 1e-5;

pub const ALL: &[Case] = &[Case {
    name: "gallery/layer_norm",
    title: "Layer norm, 16384 × 4096 f32",
    size: [ROWS, COLUMNS, 0],
    awkward: &[[3, 516, 0]],
    arrays: |[rows, columns, _]| {
        vec![(Floats, rows * columns), (Signed(2.0), columns), (Signed(1.0), columns), (PoisonedFloats, rows * columns)]
    },
    expected,
    samples: EVERY_ITEM,
    scaled: None,
    versus: Versus::Peer {
        peer: Peer::PyTorch(include_str!("torch_layer_norm.py")),
        work: Work::Bytes(8 * ROWS * COLUMNS + 8 * COLUMNS),
        target: Some(0.90),
        queue: |[rows, columns, _], arrays, stream| {
            let [input, weight, bias, output] = each(arrays);
            let (weight, bias) = (weight.view(), bias.view());
            layer_norm(stream, &input.view(), (&weight, &bias), &mut output.view_mut(), (rows, columns), EPSILON)
        },
    },
}];

fn expected([_, columns, _]: Size, data: &[Host]) -> Expected<'_> {
    let moments = |row: &[f32]| {
        let mean = row.iter().map(|&x| f64::from(x)).sum::<f64>() / columns as f64;
        let variance = row.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / columns as f64;
        (mean, (variance + f64::from(EPSILON)).sqrt().recip())
    };
    let moments: Vec<_> = data[0].floats().chunks(columns).map(moments).collect();
    within(5e-6, move |at| {
        let ((mean, scale), column) = (moments[at / columns], at % columns);
        (data[0].item(at) - mean) * scale * data[1].item(column) + data[2].item(column)
    })
}
