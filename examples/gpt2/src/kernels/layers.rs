//! Every layer of a decode step, in one launch.
//!
//! For one token, a layer is six short stages, each of which needs all of the one before. As separate launches, each
//! would pay for a launch and then wait for its weights. Here a block starts early, loads its weights into registers, and
//! only then waits for its input, which comes by [`mail`]. So weights stream in while earlier stages compute.
//!
//! A block takes a ticket to learn its job, and waits only for jobs with lower tickets. Their blocks have started, so the
//! launch ends however few blocks the GPU holds at once, and in whatever order it starts them.

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::attention::Head;
use super::embed::Cursor;
use super::norm::{HeldNorm, Norm};
use super::product::{HeldRows, ROWS, column};
use super::shape::Shape;
use super::{THREADS, mail};

/// One matrix for each layer, as `[layer, out, in]`, and its bias, as `[layer, out]`.
#[derive(Clone, Copy, DeviceType)]
pub struct Linear<'a> {
    pub weight: &'a [bf16],
    pub bias: &'a [f32],
}

#[derive(Clone, Copy, DeviceType)]
pub struct Layers<'a> {
    pub attention_norm: Norm<'a>,
    pub qkv: Linear<'a>,
    pub project: Linear<'a>,
    pub mlp_norm: Norm<'a>,
    pub up: Linear<'a>,
    pub down: Linear<'a>,
}

/// Takes the first layer's input from `mail`, and leaves the last one's output there. `embed` must run first, and the
/// grid has [`Shape::blocks_per_layer`] blocks for each layer.
///
/// Two blocks to a multiprocessor measured faster than three. The widest models need all its registers for one.
// ANCHOR: kernel
#[kernel(block = THREADS, min_blocks = if PASSES <= 5 { 2 } else { 1 }, fast_math)]
pub fn layers<const PASSES: usize>(
    shape: Shape,
    weights: Layers<'_>,
    cursor: &Cursor,
    keys: &mut [bf16],
    values: &mut [bf16],
    mail: &mut [u32],
    tickets: &mut u32,
) {
    let ticket = take_ticket(tickets);
    let (layer, block) = (ticket / shape.blocks_per_layer(), ticket % shape.blocks_per_layer());
    let (slots, width) = (shape.slots(layer), shape.width);
    let head = |index| Head { shape, layer, index, position: uniform(cursor.position as usize) };

    let [qkv, spans, heads, project, up, _] = shape.stage_ends();
    if block < qkv {
        let job = Job { layer, width, outputs: 3 * width, block, from: slots.input, to: slots.qkv };
        job.normalise_and_multiply::<PASSES>(weights.attention_norm, weights.qkv, mail, |x| x);
    } else if block < spans {
        head((block - qkv) % shape.heads()).attend((block - qkv) / shape.heads(), keys, values, mail);
    } else if block < heads {
        head(block - spans).finish(keys, values, mail);
    } else if block < project {
        let job = Job { layer, width, outputs: width, block: block - heads, from: slots.attended, to: slots.middle };
        job.multiply_and_add::<PASSES, 1>(weights.project, slots.input, mail);
    } else if block < up {
        let job =
            Job { layer, width, outputs: 4 * width, block: block - project, from: slots.middle, to: slots.hidden };
        job.normalise_and_multiply::<PASSES>(weights.mlp_norm, weights.up, mail, gelu);
    } else {
        let job = Job { layer, width, outputs: width, block: block - up, from: slots.hidden, to: slots.output };
        job.multiply_and_add::<PASSES, 4>(weights.down, slots.middle, mail);
    }
}
// ANCHOR_END: kernel

/// How many blocks took a ticket before this one.
#[device]
fn take_ticket(tickets: &mut u32) -> usize {
    let ticket = shared![u32];
    if thread_idx().x == 0 {
        *ticket = atomic::add(tickets, 1);
    }
    sync_threads();
    // The `min` changes nothing, but gives the launch a range for its proofs.
    uniform(*ticket as usize).min(grid_dim().x - 1)
}

/// One block's rows of a product, whose input and output start at the slots `from` and `to`.
#[derive(Clone, Copy, DeviceType)]
struct Job {
    layer: usize,
    width: usize,
    outputs: usize,
    block: usize,
    from: usize,
    to: usize,
}

#[device]
impl Job {
    /// Sends `activation(linear(norm(input)))`.
    fn normalise_and_multiply<const PASSES: usize>(
        self,
        norm: Norm<'_>,
        linear: Linear<'_>,
        mail: &mut [u32],
        activation: impl Fn(f32) -> f32,
    ) {
        let (first, row) = (self.block * ROWS, self.block * ROWS + thread_idx().x % ROWS);
        let rows = HeldRows::<PASSES, 1>::load(linear.weight, self.layer * self.outputs + first, self.width);
        let bias = linear.bias[self.layer * self.outputs + row];
        let norm = HeldNorm::<PASSES>::load(norm, self.layer, self.width);

        mail::wait_until_near(mail, self.from);
        let [input] = mail::receive(&mail[self.from..][..self.width], column::<PASSES>);
        if let Some(sum) = rows.times([norm.apply(input)]) {
            mail::send(mail, self.to + row, activation(sum + bias));
        }
    }

    /// Sends `linear(input)` plus the vector that starts at the slot `residual`.
    fn multiply_and_add<const PASSES: usize, const SEGMENTS: usize>(
        self,
        linear: Linear<'_>,
        residual: usize,
        mail: &mut [u32],
    ) {
        let first = self.block * (ROWS / SEGMENTS);
        let row = first + thread_idx().x % (ROWS / SEGMENTS);
        let rows = HeldRows::<PASSES, SEGMENTS>::load(linear.weight, self.layer * self.outputs + first, self.width);
        let bias = linear.bias[self.layer * self.outputs + row];

        mail::wait_until_near(mail, self.from);
        let residual = mail::receive_one(mail, residual + row);
        let input = mail::receive(&mail[self.from..][..SEGMENTS * self.width], column::<PASSES>);
        if let Some(sum) = rows.times(input) {
            mail::send(mail, self.to + row, residual + sum + bias);
        }
    }
}

/// GELU's tanh approximation, written as the sigmoid that it equals.
#[device]
fn gelu(x: f32) -> f32 {
    const TWICE_ROOT_TWO_OVER_PI: f32 = 1.595_769;
    x / (1.0 + (-TWICE_ROOT_TWO_OVER_PI * (x + 0.044_715 * x * x * x)).exp())
}
