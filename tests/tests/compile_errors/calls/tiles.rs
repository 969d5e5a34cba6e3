use warpsmith::half::{bf16, f16};
use warpsmith::prelude::*;
use warpsmith::tile::{Tile, pipeline};

#[kernel(block = 128)]
fn stale_stage(x: Tensor<bf16, 2>) {
    let mut steps = pipeline(2, |k| x.window::<64, 64>(0, k * 64));
    let first = steps.next().unwrap();
    let second = steps.next().unwrap();
    Tile::splat(0.0).add_product(first, second);
}

#[kernel(block = 128)]
fn wrong_shape(x: Tensor<bf16, 2>) {
    let x = x.window::<64, 32>(0, 0).load();
    Tile::<f32, 64, 32>::splat(0.0).add_product(x, x);
}

#[kernel(block = 128)]
fn mixed_types(x: Tensor<bf16, 2>, y: Tensor<f16, 2>) {
    Tile::<f32, 64, 64>::splat(0.0).add_product(x.window::<64, 64>(0, 0).load(), y.window::<64, 64>(0, 0).load());
}

#[kernel(block = 128)]
fn single_precision(x: Tensor<f32, 2>) {
    _ = x.window::<64, 64>(0, 0);
}

fn main() {}
