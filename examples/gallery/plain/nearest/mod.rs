//! The search at the heart of k-means. A point or a centre is `dims` floats in a row.

pub mod cases;

use warpsmith::prelude::*;

/// The squared distance from each point to the nearest of `count` centres. One thread for each point.
#[kernel]
pub fn nearest(points: &[f32], centres: &[f32], distances: &mut [f32], count: usize, dims: usize) {
    let i = global_idx().x;
    if i < distances.len() {
        let mut best = f32::INFINITY;
        for centre in 0..count {
            let mut sum = 0.0;
            for axis in 0..dims {
                let gap = points[i * dims + axis] - centres[centre * dims + axis];
                sum = gap.mul_add(gap, sum);
            }
            best = best.min(sum);
        }
        distances[i] = best;
    }
}
