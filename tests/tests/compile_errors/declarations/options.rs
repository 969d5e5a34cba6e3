use warpsmith::prelude::*;

#[kernel(blocks = 256)]
fn unknown() {}

#[kernel(block = 256, block = 128)]
fn repeated() {}

#[kernel(block)]
fn no_value() {}

#[kernel(fast_math = true)]
fn needless_value() {}

#[kernel(block = [32, 8])]
fn not_a_shape() {}

#[kernel(block = (32, 0))]
fn empty() {}

#[kernel(block = (64, 32))]
fn too_many_threads() {}

#[kernel(block = (1, 1, 128))]
fn too_deep() {}

#[kernel(min_blocks = 0)]
fn no_blocks() {}

#[kernel(block = 1024, min_blocks = 3)]
fn too_many_blocks() {}

fn main() {}
