//! What the tests and the benchmark run.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::{binomial_put, black_scholes, bucketise};
use crate::gallery::workload::*;
use crate::plain::{BLOCK, per_item};

const SOURCE: &str = include_str!("baseline.cu");
const RATE: f32 = 0.03;
const VOLATILITY: f32 = 0.3;

pub const ALL: &[Case] = &[BLACK_SCHOLES, BINOMIAL_PUT, BUCKETISE];

/// The spot prices, the strike prices, the years to expiry and the output.
fn options([n, ..]: Size) -> Vec<(Fill, usize)> {
    let prices = Made(|len, rng| Host::Floats((0..len).map(|_| 70.0 + 60.0 * rng.f32()).collect()));
    let years = Made(|len, rng| Host::Floats((0..len).map(|_| 0.25 + 2.0 * rng.f32()).collect()));
    vec![(prices, n), (prices, n), (years, n), (PoisonedFloats, n)]
}

fn sorted(len: usize, rng: &mut Rng) -> Host {
    let mut edges: Vec<f32> = (0..len).map(|_| rng.f32()).collect();
    edges.sort_unstable_by(f32::total_cmp);
    Host::Floats(edges)
}

/// The standard normal distribution function, by its power series.
fn normal_cdf(x: f64) -> f64 {
    let (mut term, mut sum) = (x, x);
    for k in 1..80 {
        term *= x * x / f64::from(2 * k + 1);
        sum += term;
    }
    0.5 + sum * (-0.5 * x * x).exp() / TAU.sqrt()
}

const BLACK_SCHOLES: Case = Case {
    name: "plain/black_scholes",
    title: "Black-Scholes prices",
    size: [20_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: options,
    expected: |_, data| {
        within(5e-4, move |at| {
            let (spot, strike, time) = (data[0].item(at), data[1].item(at), data[2].item(at));
            let spread = f64::from(VOLATILITY) * time.sqrt();
            let discounted = strike * (-f64::from(RATE) * time).exp();
            let d1 = (spot / discounted).ln() / spread + spread / 2.0;
            spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        })
    },
    samples: 20_000,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[3],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [spots, strikes, years, calls] = each(arrays);
            let ints = [n, RATE.to_bits() as usize, VOLATILITY.to_bits() as usize];
            launch(
                per_item("black_scholes", n, &ints),
                black_scholes(&spots.view(), &strikes.view(), &years.view(), &mut calls.view_mut(), RATE, VOLATILITY),
            )
        },
    },
};

const BINOMIAL_PUT: Case = Case {
    name: "plain/binomial_put",
    title: "American puts on a binomial tree",
    size: [10_007, 250, 0],
    awkward: &[[1, 1, 0], [1, 255, 0], [3, 33, 0]],
    arrays: options,
    expected: |[_, steps, _], data| {
        within(0.02, move |at| {
            let (spot, strike, dt) = (data[0].item(at), data[1].item(at), data[2].item(at) / steps as f64);
            let (up, growth) = ((f64::from(VOLATILITY) * dt.sqrt()).exp(), (f64::from(RATE) * dt).exp());
            let chance = (growth - 1.0 / up) / (up - 1.0 / up);
            let payoff = |step: usize, node: usize| strike - spot * up.powi(2 * node as i32 - step as i32);
            let mut values: Vec<f64> = (0..=steps).map(|node| payoff(steps, node).max(0.0)).collect();
            for step in (0..steps).rev() {
                for node in 0..=step {
                    let held = (chance * values[node + 1] + (1.0 - chance) * values[node]) / growth;
                    values[node] = held.max(payoff(step, node));
                }
            }
            values[0]
        })
    },
    samples: 100,
    scaled: Some(|threads| [threads.min(1 << 22).div_ceil(BLOCK), 250, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 0,
        launch: |[n, steps, _], arrays, launch| {
            let [spots, strikes, years, puts] = each(arrays);
            let (spots, strikes, years) = (spots.view(), strikes.view(), years.view());
            let ints = [steps, RATE.to_bits() as usize, VOLATILITY.to_bits() as usize];
            let step = Step::new("binomial_put", n, BLOCK, &ints);
            launch(step, binomial_put(&spots, &strikes, &years, &mut puts.view_mut(), steps, RATE, VOLATILITY))
        },
    },
};

const BUCKETISE: Case = Case {
    name: "plain/indirect_bucketise",
    title: "Binary search for each value's bucket",
    size: [16_000_057, 999, 0],
    awkward: &[[0, 3, 0], [1, 0, 0], [255, 1, 0], [256, 64, 0], [257, 999, 0], [1297, 21, 0]],
    arrays: |[n, edges, _]| vec![(Floats, n), (Made(sorted), edges), (PoisonedWords, n)],
    expected: |_, data| exactly(|at| data[1].floats().partition_point(|&edge| edge <= data[0].floats()[at]) as f64),
    samples: 200_000,
    scaled: Some(|threads| [threads - 3, 999, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[1, 2],
        indirect: 0,
        launch: |size @ [n, ..], arrays, launch| {
            let [values, edges, buckets] = each(arrays);
            launch(
                per_item("bucketise", n, &size[..2]),
                bucketise(&values.view(), &edges.view(), &mut buckets.view_mut()),
            )
        },
    },
};
