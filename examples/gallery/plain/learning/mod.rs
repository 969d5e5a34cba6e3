//! Layers of neural networks.

pub mod cases;

use warpsmith::prelude::*;

use crate::plain::BLOCK;

/// Takes the largest item of each 3 × 3 window, with a stride of 2 and a padding of 1. Each output has a thread.
#[kernel]
pub fn max_pool(input: &[f32], output: &mut [f32], height: usize, width: usize) {
    let i = global_idx().x;
    if i >= output.len() {
        return;
    }
    let (out_height, out_width) = (height.div_ceil(2), width.div_ceil(2));
    let column = i % out_width;
    let row = i / out_width % out_height;
    let plane = i / out_width / out_height;
    let mut largest = f32::NEG_INFINITY;
    for y in (2 * row).saturating_sub(1)..(2 * row + 2).min(height) {
        for x in (2 * column).saturating_sub(1)..(2 * column + 2).min(width) {
            largest = largest.max(input[(plane * height + y) * width + x]);
        }
    }
    output[i] = largest;
}

/// Divides each row by its root mean square, and multiplies each column by its gain. Each row has a block.
#[kernel(block = BLOCK)]
pub fn rms_norm(input: &[f32], gains: &[f32], output: &mut [f32], columns: usize, epsilon: f32) {
    let start = block_idx().x * columns;
    let row = &input[start..start + columns];
    let mut squares = 0.0f32;
    for column in (thread_idx().x..columns).step_by(BLOCK) {
        squares += row[column] * row[column];
    }
    let scale = 1.0 / (block::sum(squares) / columns as f32 + epsilon).sqrt();
    for column in (thread_idx().x..columns).step_by(BLOCK) {
        output[start + column] = row[column] * scale * gains[column];
    }
}

/// Averages the rows of `table` that each bag of `ids` names. An empty bag gives zeros. Each output has a thread.
#[kernel]
pub fn embedding_bag(table: &[f32], ids: &[u32], starts: &[u32], output: &mut [f32], width: usize) {
    let i = global_idx().x;
    if i >= output.len() {
        return;
    }
    let (bag, column) = (i / width, i % width);
    let members = &ids[starts[bag] as usize..starts[bag + 1] as usize];
    let mut sum = 0.0;
    for &id in members {
        sum += table[id as usize * width + column];
    }
    output[i] = sum / members.len().max(1) as f32;
}
