//! The kernels of dense arithmetic: softmax and layer norm beside PyTorch, and the matrix product beside cuBLAS.

use warpsmith::prelude::*;
use warpsmith_examples::gallery::layer_norm::layer_norm;
use warpsmith_examples::gallery::product::product;
use warpsmith_examples::gallery::softmax::softmax;
use warpsmith_examples::product::expected;

use super::cublas::Cublas;
use super::torch::Torch;
use super::{Case, Work};
use crate::Result;
use crate::bench::Bench;
use crate::data::{near, random_floats};
use crate::timing::{self, Comparison};

const ROWS: usize = 16384;
const COLUMNS: usize = 4096;
const SHAPE: (usize, usize) = (ROWS, COLUMNS);
const EPSILON: f32 = 1e-5;
const SIDE: usize = 4096;

pub const CASES: &[Case] = &[
    Case {
        name: "gallery/softmax",
        title: "Softmax, 16384 × 4096 f32",
        peer: "PyTorch",
        target: Some(0.80),
        work: Work::Bytes(8 * ROWS * COLUMNS),
        compare: softmaxes,
    },
    Case {
        name: "gallery/layer_norm",
        title: "Layer norm, 16384 × 4096 f32",
        peer: "PyTorch",
        target: Some(0.90),
        work: Work::Bytes(8 * ROWS * COLUMNS + 8 * COLUMNS),
        compare: layer_norms,
    },
    Case {
        name: "gallery/product",
        title: "Matrix product, 4096³ f32",
        peer: "cuBLAS",
        target: Some(1.15),
        work: Work::Flops(2 * SIDE * SIDE * SIDE),
        compare: products,
    },
];

fn softmaxes(bench: &Bench) -> Result<Comparison> {
    let torch = Torch::start("softmax", SHAPE, EPSILON)?;
    let (input, unused) = (signed(ROWS * COLUMNS, 5.0), [0.0; COLUMNS]);
    let mut exact: Vec<f64> = input.iter().map(|&x| f64::from(x).exp()).collect();
    for row in exact.chunks_mut(COLUMNS) {
        let sum: f64 = row.iter().sum();
        row.iter_mut().for_each(|power| *power /= sum);
    }
    let ours = bench.ours.upload(&input)?;
    beside_torch(bench, torch, [&input, &unused, &unused], near(exact, 2e-6), |output| {
        softmax(&bench.ours, &ours, output, SHAPE)
    })
}

fn layer_norms(bench: &Bench) -> Result<Comparison> {
    let torch = Torch::start("layer_norm", SHAPE, EPSILON)?;
    let (input, weight, bias) = (random_floats(ROWS * COLUMNS), signed(COLUMNS, 2.0), signed(COLUMNS, 1.0));
    let moments = |row: &[f32]| {
        let mean = row.iter().map(|&x| f64::from(x)).sum::<f64>() / COLUMNS as f64;
        let variance = row.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / COLUMNS as f64;
        (mean, (variance + f64::from(EPSILON)).sqrt().recip())
    };
    let moments: Vec<_> = input.chunks(COLUMNS).map(moments).collect();
    let exact = |at: usize| {
        let ((mean, scale), column) = (moments[at / COLUMNS], at % COLUMNS);
        (f64::from(input[at]) - mean) * scale * f64::from(weight[column]) + f64::from(bias[column])
    };
    let check = |found: &[f32]| within(found, 0..ROWS * COLUMNS, exact, 5e-6);
    let ours = (bench.ours.upload(&input)?, bench.ours.upload(&weight)?, bench.ours.upload(&bias)?);
    beside_torch(bench, torch, [&input, &weight, &bias], check, |output| {
        layer_norm(&bench.ours, &ours.0, (&ours.1, &ours.2), output, SHAPE, EPSILON)
    })
}

/// As [`Bench::compare`].
fn beside_torch(
    bench: &Bench,
    mut torch: Torch,
    [input, weight, bias]: [&[f32]; 3],
    check: impl Fn(&[f32]) -> Result<()>,
    ours: impl Fn(&mut Buffer<f32>) -> warpsmith::Result<()>,
) -> Result<Comparison> {
    let mut output = bench.ours.zeros(input.len())?;
    bench.ours.fill(&mut output, f32::NAN)?;
    ours(&mut output)?;
    check(&bench.ours.download(&output)?).map_err(|error| format!("warpsmith's result: {error}"))?;
    check(&torch.run(input, weight, bias)?).map_err(|error| format!("PyTorch's result: {error}"))?;
    let comparison = timing::interleave(|| timing::batch(&bench.ours, || Ok(ours(&mut output)?)), || torch.batch())?;
    bench.ours.synchronize()?;
    Ok(comparison)
}

fn products(bench: &Bench) -> Result<Comparison> {
    let cublas = Cublas::load(&bench.twin)?;
    let (a, b) = (bench.upload(signed(SIDE * SIDE, 1.0))?, bench.upload(signed(SIDE * SIDE, 1.0))?);
    let check = |found: &[f32]| {
        // An item in each row, one in each column, and any that was not written. TF32 is off by about 5e-3.
        let sample = (0..SIDE).flat_map(|i| [i * SIDE + fastrand::usize(..SIDE), fastrand::usize(..SIDE) * SIDE + i]);
        let unwritten = (0..SIDE * SIDE).filter(|&at| found[at].is_nan());
        within(found, sample.chain(unwritten), |at| expected(&a.host, &b.host, SIDE, SIDE, at), 1e-3)
    };
    bench.compare(
        vec![f32::NAN; SIDE * SIDE],
        check,
        |stream, c| product(stream, &a.ours, &b.ours, c, (SIDE, SIDE, SIDE)),
        |c| cublas.multiply(&a.twin, &b.twin, c, SIDE),
    )
}

/// Uniform in `-most..most`.
fn signed(len: usize, most: f32) -> Vec<f32> {
    random_floats(len).into_iter().map(|x| (2.0 * x - 1.0) * most).collect()
}

/// Sums that cancel have no bound on their relative error, so `tolerance` is absolute.
fn within(
    found: &[f32],
    mut places: impl Iterator<Item = usize>,
    exact: impl Fn(usize) -> f64,
    tolerance: f64,
) -> Result<()> {
    places.try_for_each(|at| {
        if (f64::from(found[at]) - exact(at)).abs() <= tolerance {
            Ok(())
        } else {
            Err(format!("item {at} is {}, expected {}", found[at], exact(at)).into())
        }
    })
}
