//! Attention of one token to itself and the KV cache.
//!
//! A head's cached positions are split into spans, with a block for each. A span's result is a *partial*: the mean of its
//! values under its own softmax, then the logarithm of that softmax's denominator. One more block merges the partials
//! with the token's own value, and appends to the cache.

use std::array;

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::shape::Shape;
use super::{HEAD, PACKED, THREADS, WARPS, Wide, add_dot, mail, unpack};

/// The lanes that share one key or value.
const LANES: usize = HEAD / PACKED;
/// The keys and values that each lane has a part of.
const HELD: usize = 4;
/// The positions in a span.
pub const SPAN: usize = THREADS / LANES * HELD;
/// The slots that a partial takes, rounded up to whole cache lines.
pub const PARTIAL: usize = HEAD + 32;
/// The partials that a merge waits for at once.
const BATCH: usize = 8;
/// One over the square root of [`HEAD`].
pub const SCALE: f32 = 0.125;

/// One head of one layer, at the step's position.
#[derive(Clone, Copy, DeviceType)]
pub struct Head {
    pub shape: Shape,
    pub layer: usize,
    pub index: usize,
    pub position: usize,
}

#[device]
impl Head {
    /// Sends the partial of one span, unless none of it is cached yet.
    pub fn attend(self, span: usize, keys: &[bf16], values: &[bf16], mail: &mut [u32]) {
        if span * SPAN >= self.position {
            return;
        }
        let (thread, part) = (thread_idx().x, thread_idx().x % LANES);
        let positions: [usize; HELD] = array::from_fn(|i| span * SPAN + i * (THREADS / LANES) + thread / LANES);
        let at = positions.map(|position| self.cache_row(position.min(self.position - 1)) * LANES + part);
        let keys = at.map(|at| cast_slice::<bf16, Wide>(keys)[at].0);
        let values = at.map(|at| cast_slice::<bf16, Wide>(values)[at].0);

        let qkv = self.shape.slots(self.layer).qkv;
        mail::wait_until_near(mail, qkv);
        let query = shared![bf16; HEAD];
        if thread < HEAD {
            query[thread] = bf16::from_f32(mail::receive_one(mail, qkv + self.index * HEAD + thread));
        }
        sync_threads();
        let query = unpack(cast_slice::<bf16, Wide>(query)[part].0);

        let scores: [f32; HELD] = array::from_fn(|i| {
            let score = across_parts(add_dot(0.0, unpack(keys[i]), query)) * SCALE;
            if positions[i] < self.position { score } else { f32::NEG_INFINITY }
        });
        // A finite floor gives weights of 0, and not NaN, in a warp whose positions are all masked.
        let top = across_positions(scores.into_iter().fold(f32::MIN, f32::max), f32::max);
        let weights = scores.map(|score| (score - top).exp());
        let total = across_positions(weights.into_iter().sum(), |a, b| a + b);
        let values = values.map(unpack);
        let sums: [f32; PACKED] = array::from_fn(|column| {
            across_positions((0..HELD).map(|i| weights[i] * values[i][column]).sum(), |a, b| a + b)
        });

        let (softmaxes, warp_sums) = (shared![[f32; 2]; WARPS], shared![[f32; PACKED]; WARPS * LANES]);
        if warp::lane() < LANES {
            warp_sums[thread / warp::SIZE * LANES + part] = sums;
        }
        if warp::lane() == 0 {
            softmaxes[thread / warp::SIZE] = [top, total];
        }
        sync_threads();
        if thread < HEAD {
            let all = Mean::merge::<WARPS>(array::from_fn(|warp| {
                let [top, total] = softmaxes[warp];
                Mean { top, total, sum: warp_sums[warp * LANES + thread / PACKED][thread % PACKED] }
            }));
            mail::send(mail, self.partial(span) + thread, all.sum / all.total);
            if thread == 0 {
                mail::send(mail, self.partial(span) + HEAD, all.top + all.total.ln());
            }
        }
    }

    /// Caches the token's key and value, and sends the head's result.
    pub fn finish(self, keys: &mut [bf16], values: &mut [bf16], mail: &mut [u32]) {
        let (thread, slots) = (thread_idx().x, self.shape.slots(self.layer));
        mail::wait_until_near(mail, slots.qkv);
        if thread >= HEAD {
            return;
        }
        let column = self.index * HEAD + thread;
        let [own] = mail::receive(mail, |_, i| slots.qkv + i * self.shape.width + column);
        let [query, key, value] = own.map(bf16::from_f32);
        keys[self.cache_row(self.position) * HEAD + thread] = key;
        values[self.cache_row(self.position) * HEAD + thread] = value;
        let score = block::sum(query.to_f32() * key.to_f32()) * SCALE;

        let mut all = Mean { top: score, total: 1.0, sum: value.to_f32() };
        let spans = self.position.div_ceil(SPAN);
        for first in (0..spans).step_by(BATCH) {
            let partials = &mail[self.partial(first)..self.partial(spans)];
            let partials = mail::receive::<BATCH, 2>(partials, |i, j| i * PARTIAL + if j == 0 { thread } else { HEAD });
            let batch = Mean::merge::<BATCH>(array::from_fn(|i| {
                let [sum, top] = partials[i];
                Mean { top: if first + i < spans { top } else { f32::MIN }, total: 1.0, sum }
            }));
            all = Mean::merge([all, batch]);
        }
        mail::send(mail, slots.attended + column, all.sum / all.total);
    }

    /// The row of the keys or values, which are `[layer, head, position, HEAD]`.
    fn cache_row(self, position: usize) -> usize {
        (self.layer * self.shape.heads() + self.index) * self.shape.positions + position
    }

    fn partial(self, span: usize) -> usize {
        self.shape.slots(self.layer).partials + (self.index * self.shape.spans() + span) * PARTIAL
    }
}

/// A weighted mean, `sum / total`, whose weights have been divided by `exp(top)` so that none overflows.
#[derive(Clone, Copy, DeviceType)]
struct Mean {
    top: f32,
    total: f32,
    sum: f32,
}

#[device]
impl Mean {
    fn merge<const N: usize>(means: [Self; N]) -> Self {
        let top = means.iter().fold(f32::MIN, |top, mean| top.max(mean.top));
        means.iter().fold(Self { top, total: 0.0, sum: 0.0 }, |all, mean| {
            let scale = (mean.top - top).exp();
            Self { top, total: all.total + mean.total * scale, sum: all.sum + mean.sum * scale }
        })
    }
}

/// The sum over the lanes that share a position.
#[device]
fn across_parts(x: f32) -> f32 {
    [1, 2, 4].into_iter().fold(x, |x, mask| x + warp::shuffle_xor(x, mask))
}

/// The reduction over the lanes that have the same part of different positions.
#[device]
fn across_positions(x: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    [8, 16].into_iter().fold(x, |x, mask| combine(x, warp::shuffle_xor(x, mask)))
}
