//! Layer normalisation of a vector that is spread over a block, as [`share`] spreads it.

use std::array;

use warpsmith::prelude::*;

use super::WARPS;
use super::product::share;

/// The parameters of one normalisation for each layer, as `[layer, width]`.
#[derive(Clone, Copy, DeviceType)]
pub struct Norm<'a> {
    pub weight: &'a [f32],
    pub bias: &'a [f32],
    pub epsilon: f32,
}

/// One thread's share of one layer's [`Norm`].
#[derive(DeviceType)]
pub struct HeldNorm<const PASSES: usize> {
    weight: [f32; PASSES],
    bias: [f32; PASSES],
    epsilon: f32,
    width: usize,
}

#[device]
impl<const PASSES: usize> HeldNorm<PASSES> {
    pub fn load(norm: Norm<'_>, layer: usize, width: usize) -> Self {
        let (weight, bias) = (&norm.weight[layer * width..][..width], &norm.bias[layer * width..][..width]);
        Self { weight: share(weight), bias: share(bias), epsilon: norm.epsilon, width }
    }

    /// The whole block must call this, and only once.
    pub fn apply(&self, x: [f32; PASSES]) -> [f32; PASSES] {
        let (mut sum, mut squares) = (0.0, 0.0);
        #[unroll]
        for x in x {
            sum += x;
            squares += x * x;
        }
        let of_warps = shared![[f32; 2]; WARPS];
        let of_warp = [warp::sum(sum), warp::sum(squares)];
        if warp::lane() == 0 {
            of_warps[thread_idx().x / warp::SIZE] = of_warp;
        }
        sync_threads();
        let sums = of_warps.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        let (mean, scale) = mean_and_scale(sums, self.width, self.epsilon);
        array::from_fn(|pass| (x[pass] - mean) * scale * self.weight[pass] + self.bias[pass])
    }
}

/// What to subtract from `width` numbers and then multiply them by, given their sum and the sum of their squares.
///
/// One pass is accurate enough, since the residual stream's mean is small beside its spread.
#[device]
pub fn mean_and_scale(sums: [f32; 2], width: usize, epsilon: f32) -> (f32, f32) {
    let [mean, mean_square] = sums.map(|sum| sum / width as f32);
    (mean, math::rsqrt((mean_square - mean * mean).max(0.0) + epsilon))
}
