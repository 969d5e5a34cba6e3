//! Kernels that do little but warp or block sums, with all lanes live. Their baselines use CUB.
//!
//! In each round, a thread's value becomes its input plus the mean of the values in its warp or block. So every sum
//! depends on the one before, every thread needs it, and the result shows how many rounds ran. There is one thread for
//! each input.

pub mod cases;

use warpsmith::prelude::*;

use crate::plain::BLOCK;

#[device]
fn repeat<T: Number>(inputs: &[T], outputs: &mut [T], rounds: u32, round: impl Fn(T, T) -> T) {
    let i = global_idx().x;
    let input = inputs[i];
    let mut value = input;
    for _ in 0..rounds {
        value = round(value, input);
    }
    outputs[i] = value;
}

/// Rounds of `warp::sum` on floats.
#[kernel(block = BLOCK)]
pub fn warp_sum_f32(inputs: &[f32], outputs: &mut [f32], rounds: u32) {
    repeat(inputs, outputs, rounds, |value, input| warp::sum(value).mul_add(1.0 / warp::SIZE as f32, input));
}

/// Rounds of `warp::sum` on integers, which wrap.
#[kernel(block = BLOCK)]
pub fn warp_sum_u32(inputs: &[u32], outputs: &mut [u32], rounds: u32) {
    repeat(inputs, outputs, rounds, |value, input| input.wrapping_add(warp::sum(value) / warp::SIZE as u32));
}

/// Rounds of `block::sum` on floats.
#[kernel(block = BLOCK)]
pub fn block_sum_f32(inputs: &[f32], outputs: &mut [f32], rounds: u32) {
    repeat(inputs, outputs, rounds, |value, input| block::sum(value).mul_add(1.0 / BLOCK as f32, input));
}

/// Rounds of `block::sum` on integers, which wrap.
#[kernel(block = BLOCK)]
pub fn block_sum_u32(inputs: &[u32], outputs: &mut [u32], rounds: u32) {
    repeat(inputs, outputs, rounds, |value, input| input.wrapping_add(block::sum(value) / BLOCK as u32));
}

/// What the float kernels compute for warps or blocks of `group` threads, on the CPU and in higher precision.
pub fn expected_f32(inputs: &[f32], group: usize, rounds: u32) -> Vec<f64> {
    let mut outputs = Vec::new();
    for inputs in inputs.chunks(group) {
        // Each round raises the mean of the values by the mean of the inputs.
        let mean = inputs.iter().copied().map(f64::from).sum::<f64>() / group as f64;
        outputs.extend(inputs.iter().map(|&input| f64::from(input) + f64::from(rounds) * mean));
    }
    outputs
}

/// What the integer kernels compute for warps or blocks of `group` threads, on the CPU.
pub fn expected_u32(inputs: &[u32], group: usize, rounds: u32) -> Vec<u32> {
    let mut outputs = inputs.to_vec();
    for (values, inputs) in outputs.chunks_mut(group).zip(inputs.chunks(group)) {
        for _ in 0..rounds {
            let mean = values.iter().copied().fold(0, u32::wrapping_add) / group as u32;
            values.iter_mut().zip(inputs).for_each(|(value, input)| *value = input.wrapping_add(mean));
        }
    }
    outputs
}
