//! The prices of options, and the binning of a column of data.

pub mod cases;

use warpsmith::prelude::*;

use crate::plain::BLOCK;

/// The standard normal distribution function, by the polynomial of Abramowitz and Stegun.
#[device]
fn normal_cdf(x: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * x.abs());
    let series = k * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.8212559 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}

/// Prices European calls by the Black-Scholes formula. Each option has a thread.
#[kernel]
pub fn black_scholes(spots: &[f32], strikes: &[f32], years: &[f32], calls: &mut [f32], rate: f32, volatility: f32) {
    let i = global_idx().x;
    if i >= calls.len() {
        return;
    }
    let (spot, strike, time) = (spots[i], strikes[i], years[i]);
    let spread = volatility * time.sqrt();
    let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
    calls[i] = spot * normal_cdf(d1) - strike * (-rate * time).exp() * normal_cdf(d1 - spread);
}

/// Prices American puts on a binomial tree of fewer than `BLOCK` steps. Each option has a block, and each leaf a thread.
#[kernel(block = BLOCK)]
pub fn binomial_put(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    puts: &mut [f32],
    steps: usize,
    rate: f32,
    volatility: f32,
) {
    let values = shared![f32; BLOCK];
    let (option, node) = (block_idx().x, thread_idx().x);
    let strike = strikes[option];
    let dt = years[option] / steps as f32;
    let jump = volatility * dt.sqrt();
    let (up, down, discount) = (jump.exp(), (-jump).exp(), (-rate * dt).exp());
    let chance = (1.0 / discount - down) / (up - down);
    let mut price = spots[option] * (jump * (2.0 * node as f32 - steps as f32)).exp();
    let mut value = (strike - price).max(0.0);
    for step in (0..steps).rev() {
        values[node] = value;
        sync_threads();
        if node <= step {
            price *= up;
            let held = discount * (chance * values[node + 1] + (1.0 - chance) * value);
            value = held.max(strike - price);
        }
        sync_threads();
    }
    if node == 0 {
        puts[option] = value;
    }
}

/// Finds by binary search how many of the sorted `edges` are at or below each value.
#[kernel]
pub fn bucketise(values: &[f32], edges: &[f32], buckets: &mut [u32]) {
    let i = global_idx().x;
    if i >= buckets.len() {
        return;
    }
    let value = values[i];
    let (mut low, mut high) = (0, edges.len());
    while low < high {
        let middle = (low + high) / 2;
        if edges[middle] <= value {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    buckets[i] = low as u32;
}
