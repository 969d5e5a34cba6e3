//! The kernels of the book's guide.

use warpsmith::Result;
use warpsmith::tile::Column;
use warpsmith_tests::stream;

use super::{assert_same, download, numbers, reference, upload};

// ANCHOR: product
use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::tile::{Tile, pipeline};

#[kernel(block = 256)]
fn product(a: Tensor<bf16, 2>, b: Tensor<bf16, 2>, mut c: TensorMut<bf16, 2>) {
    let (row, column) = (block_idx().x * 128, block_idx().y * 256);
    let mut steps = pipeline(a.shape()[1].div_ceil(64), |k| {
        (a.window::<128, 64>(row, k * 64), b.window::<64, 256>(k * 64, column))
    });
    let mut sum = Tile::splat(0.0);
    while let Some((a, b)) = steps.next() {
        sum.add_product(a, b);
    }
    c.store(row, column, sum.map(bf16::from_f32));
}
// ANCHOR_END: product

#[test]
fn the_product() -> Result<()> {
    let (stream, [m, n, k]) = (stream(), [20usize, 24, 16]);
    let (x, y) = (numbers(m * k, 1), numbers(k * n, 2));
    let (a, b, mut c) = (upload(&stream, &x), upload(&stream, &y), stream.zeros(m * n)?);
    // ANCHOR: launch
    let call = product(a.tensor([m, k]), b.tensor([k, n]), c.tensor_mut([m, n]));
    stream.launch((m.div_ceil(128), n.div_ceil(256)), 256, call)?;
    // ANCHOR_END: launch
    assert_same(&download(&stream, &c), &reference([m, n, k], |i, j| x[i * k + j], |i, j| y[i * n + j]), "product");
    Ok(())
}

// ANCHOR: attention
/// `out = softmax(q * k^T) * v`, with 64 features.
#[kernel(block = 128)]
fn attention(q: Tensor<bf16, 2>, k: Tensor<bf16, 2>, v: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>) {
    let (row, keys) = (block_idx().x * 64, k.shape()[0]);
    let q = q.window::<64, 64>(row, 0).load();
    let mut steps = pipeline(keys.div_ceil(64), |j| (k.window::<64, 64>(j * 64, 0), v.window::<64, 64>(j * 64, 0)));
    let (mut top, mut total) = (Column::splat(f32::NEG_INFINITY), Column::splat(0.0));
    let mut sum = Tile::splat(0.0);
    for first in (0..keys).step_by(64) {
        let (k, v) = steps.next().unwrap();
        let mut scores = Tile::splat(0.0);
        scores.add_product(q, k.t());
        if keys - first < 64 {
            scores = scores.map_indexed(|_, j, x| if j < keys - first { x } else { f32::NEG_INFINITY });
        }
        let new_top = top.zip(scores.reduce_rows(f32::max), f32::max);
        let shrink = top.zip(new_top, |old, new| (old - new).exp());
        let weights = scores.map_rows(new_top, |x, top| (x - top).exp());
        total = total.zip(shrink, |x, by| x * by).zip(weights.reduce_rows(|x, y| x + y), |x, y| x + y);
        (top, sum) = (new_top, sum.map_rows(shrink, |x, by| x * by));
        sum.add_product(weights.map(bf16::from_f32), v);
    }
    out.store(row, 0, sum.map_rows(total, |x, total| x / total));
}
// ANCHOR_END: attention

#[test]
fn the_attention() -> Result<()> {
    let (stream, keys) = (stream(), 70);
    let x = Vec::from_iter(numbers(keys * 64, 3).into_iter().map(|x| x / 8.0));
    let weights = reference([keys, keys, 64], |i, j| x[i * 64 + j], |i, j| x[j * 64 + i]);
    let total = |row: usize| weights[row * keys..][..keys].iter().map(|x| x.exp()).sum::<f32>();
    let totals = Vec::from_iter((0..keys).map(total));
    let expected = reference([keys, 64, keys], |i, j| weights[i * keys + j].exp() / totals[i], |i, j| x[i * 64 + j]);
    let buffer = upload(&stream, &x);
    for lowering in super::LOWERINGS {
        let (x, mut out) = (buffer.tensor([keys, 64]), stream.zeros(keys * 64)?);
        stream.launch(2, 128, lowering(attention(x, x, x, out.tensor_mut([keys, 64]))))?;
        assert!(
            download(&stream, &out).iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.002)
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn neither_spills_or_serialises() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let (x, mut halves, mut floats) = (stream.zeros(4096 * 64)?, stream.zeros(4096 * 64)?, stream.zeros(4096 * 64)?);
    let x = x.tensor([4096, 64]);
    for call in [product(x, x, halves.tensor_mut([4096, 64])), attention(x, x, x, floats.tensor_mut([4096, 64]))] {
        let report = call.plan_over(4096)?.report("sm_90")?;
        assert!(report.local_bytes == 0 && !report.serialises_wgmma, "{report}");
    }
    Ok(())
}
