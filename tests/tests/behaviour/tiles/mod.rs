//! Tiles. Their elements are small integers, whose products and sums are exact on every device.

mod elements;
mod faults;
mod listings;
mod pipelines;
mod products;
mod refusals;
mod tools;

use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::tile::{Factor, Tile, pipeline};

/// On Hopper these give `wgmma` with TMA, `wgmma` with `cp.async`, and `mma.sync` with `cp.async`.
const LOWERINGS: [for<'a> fn(Call<'a>) -> Call<'a>; 3] =
    [|call| call, |call| call.unoptimised(), |call| call.without_wgmma()];

fn numbers(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(rng.i8(-3..=3))).collect()
}

fn upload<T: Storage>(stream: &Stream, numbers: &[f32]) -> Buffer<T> {
    stream.upload(&Vec::from_iter(numbers.iter().map(|&x| T::from_f32(x)))).unwrap()
}

fn download<T: Storage>(stream: &Stream, buffer: &Buffer<T>) -> Vec<f32> {
    stream.download(buffer).unwrap().into_iter().map(T::to_f32).collect()
}

/// The row-major product of an `m` x `k` matrix and a `k` x `n` one.
fn reference([m, n, k]: [usize; 3], a: impl Fn(usize, usize) -> f32, b: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    (0..m * n).map(|at| (0..k).fold(0.0, |sum, i| sum + a(at / n, i) * b(i, at % n))).collect()
}

/// Says where the first difference is, since matrices are too large to print.
#[track_caller]
fn assert_same(found: &[f32], expected: &[f32], case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    let wrong = Vec::from_iter((0..found.len()).filter(|&at| found[at] != expected[at]));
    if let Some(&at) = wrong.first() {
        panic!(
            "{case}: {} of {} differ; item {at} is {} and not {}",
            wrong.len(),
            found.len(),
            found[at],
            expected[at]
        );
    }
}

#[kernel(block = THREADS)]
fn product<T: Factor, Out: Storage, const THREADS: usize, const R: usize, const C: usize, const K: usize>(
    a: Tensor<T, 2>,
    b: Tensor<T, 2>,
    mut c: TensorMut<Out, 2>,
) {
    let (row, column) = (block_idx().x * R, block_idx().y * C);
    let mut steps =
        pipeline(a.shape()[1].div_ceil(K), |k| (a.window::<R, K>(row, k * K), b.window::<K, C>(k * K, column)));
    let mut sum = Tile::splat(0.0);
    while let Some((a, b)) = steps.next() {
        sum.add_product(a, b);
    }
    c.store(row, column, sum.map(Out::from_f32));
}

/// A 64 x 64 matrix and its square.
fn square(stream: &Stream) -> (Buffer<bf16>, Vec<f32>) {
    let x = numbers(64 * 64, 7);
    (upload(stream, &x), reference([64; 3], |i, j| x[i * 64 + j], |i, j| x[i * 64 + j]))
}
