//! Reading a prompt, with all its tokens at once.

mod activations;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use warpsmith::prelude::*;

use self::activations::Activations;
use super::{Model, decode};
use crate::kernels::Shape;
use crate::kernels::prefill::ROWS;

pub struct Prefiller {
    /// The embedding reads the tokens from here, so the host need not wait for an upload.
    prompt: PinnedBuffer<u32>,
    activations: Activations,
    /// All the layers, for each count of rows that has been needed.
    graphs: HashMap<usize, Graph>,
}

impl Prefiller {
    pub fn new(stream: &Stream, shape: Shape) -> Result<Self> {
        let prompt = stream.device().pinned(shape.positions)?;
        Ok(Self { prompt, activations: Activations::new(stream, shape)?, graphs: HashMap::new() })
    }
}

impl Model {
    /// Starts a new sequence: queues filling the KV cache from `tokens`, and the logits of the token after them.
    ///
    /// The first prefill compiles its kernels. Each waits until the one before has read its tokens.
    pub fn prefill(&mut self, tokens: &[u32]) -> Result<()> {
        self.check(tokens, 0)?;
        let Self { stream, shape, weights, cache, logits, .. } = self;
        let Prefiller { prompt, activations, graphs } = &mut self.prefiller;
        // Padding to whole tiles lets a few graphs serve every length. It comes last, so no token attends to it.
        let (len, rows) = (tokens.len(), tokens.len().next_multiple_of(ROWS).min(shape.positions));
        let layers = match graphs.entry(rows) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(stream.capture(|stream| {
                (0..shape.layers)
                    .try_for_each(|layer| activations.layer(layer, rows, weights, cache, |launch| launch.queue(stream)))
            })?),
        };

        prompt.write(..len)?.copy_from_slice(tokens);
        activations.embed(&prompt.slice(..len), rows, weights).queue(stream)?;
        stream.replay(layers)?;
        decode::queue_logits(stream, weights, &activations.residual_of(len - 1), logits)?;
        self.len = len;
        Ok(())
    }
}
