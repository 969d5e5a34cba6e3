//! The decode step, captured once as a graph.

use warpsmith::Result;
use warpsmith::prelude::*;

use super::cache::Cache;
use super::weights::Weights;
use crate::kernels::{self, Cursor, ROWS, Shape, THREADS};

/// The call of a kernel whose `PASSES` suits a width that `Config` accepts.
macro_rules! for_width {
    ($width:expr, $kernel:ident $arguments:tt) => {
        for_width!($width, $kernel $arguments, 1 2 3 4 5 6 7)
    };
    ($width:expr, $kernel:ident $arguments:tt, $($passes:literal)*) => {
        match $width.div_ceil(THREADS) {
            $($passes => kernels::$kernel::<$passes> $arguments,)*
            _ => kernels::$kernel::<8> $arguments,
        }
    };
}

pub struct Decoder {
    cursor: Buffer<Cursor>,
    /// Appends the cursor's token to the KV cache, and writes the next token's logits.
    pub step: Graph,
}

impl Decoder {
    pub fn capture(
        stream: &Stream,
        shape: Shape,
        weights: &Weights,
        cache: &mut Cache,
        logits: &mut Buffer<f32>,
    ) -> Result<Self> {
        // The graph keeps these alive.
        let (mut mail, mut tickets) = (stream.zeros::<u32>(shape.slot_count())?, stream.zeros::<u32>(1)?);
        let cursor = stream.zeros(1)?;
        let Cache { keys, values } = cache;
        let tokens = [logits.len(), shape.width];
        let step = stream.capture(|stream| {
            let (tokens, positions) =
                (weights.tokens.tensor(tokens), weights.positions.tensor([shape.positions, shape.width]));
            stream.launch_over(mail.len(), kernels::embed(&cursor, tokens, positions, &mut mail, &mut tickets))?;
            let bound = weights.bind_layers();
            let call = for_width!(shape.width, layers(shape, bound, &cursor, keys, values, &mut mail, &mut tickets));
            stream.launch(shape.layers * shape.blocks_per_layer(), THREADS, call)?;
            let output = shape.slots(shape.layers - 1).output;
            queue_logits(stream, weights, &mail.slice(output..output + shape.width).cast::<f32>(), logits)
        })?;
        Ok(Self { cursor, step })
    }

    /// Sets what the next replay of the graph works on.
    pub fn seek(&mut self, stream: &Stream, token: u32, position: usize) -> Result<()> {
        stream.fill(&mut self.cursor, Cursor { token, position: position as u32 })
    }
}

/// Queues the logits of the token that follows one whose residual stream, after the last layer, is `residual`.
pub fn queue_logits(
    stream: &Stream,
    weights: &Weights,
    residual: &impl AsView<f32>,
    logits: &mut Buffer<f32>,
) -> Result<()> {
    let blocks = logits.len().div_ceil(ROWS);
    let call = for_width!(residual.len(), logits(residual, weights.final_norm.bind(), weights.head(), logits));
    stream.launch(blocks, THREADS, call)
}
