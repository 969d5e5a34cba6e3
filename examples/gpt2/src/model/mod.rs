//! A model on a device, and the one sequence that it is working on.

mod cache;
mod decode;
mod prefill;
mod weights;

use anyhow::{Result, bail, ensure};
use warpsmith::prelude::*;

use self::cache::Cache;
use self::decode::Decoder;
use self::prefill::Prefiller;
use self::weights::Weights;
use crate::checkpoint::{Checkpoint, Config};
use crate::kernels::Shape;

pub struct Model {
    config: Config,
    stream: Stream,
    shape: Shape,
    weights: Weights,
    cache: Cache,
    prefiller: Prefiller,
    decoder: Decoder,
    logits: Buffer<f32>,
    /// How many positions of the KV cache are filled.
    len: usize,
}

impl Model {
    /// Uploads the weights, and compiles and captures the decode step. All later work is queued on `stream`.
    pub fn load(stream: &Stream, checkpoint: &Checkpoint) -> Result<Self> {
        let config = checkpoint.config()?;
        let shape = Shape { layers: config.n_layer, width: config.n_embd, positions: config.n_positions };
        let weights = Weights::upload(stream, &config, &checkpoint.tensors()?)?;
        let mut cache = Cache::new(stream, shape)?;
        let mut logits = stream.zeros(config.vocab_size)?;
        let decoder = Decoder::capture(stream, shape, &weights, &mut cache, &mut logits)?;
        let prefiller = Prefiller::new(stream, shape)?;
        Ok(Self { config, stream: stream.clone(), shape, weights, cache, prefiller, decoder, logits, len: 0 })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Queues appending `token` to the sequence, and the logits of the token after it.
    pub fn decode(&mut self, token: u32) -> Result<()> {
        self.check(&[token], self.len)?;
        self.decoder.seek(&self.stream, token, self.len)?;
        self.stream.replay(&self.decoder.step)?;
        self.len += 1;
        Ok(())
    }

    /// Waits for the logits of the last `prefill` or `decode`.
    pub fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.stream.download(&self.logits)?)
    }

    /// The graph that `decode` replays. Replaying it again repeats that step, which is how to time one.
    pub fn decode_graph(&self) -> &Graph {
        &self.decoder.step
    }

    /// Whether the sequence has filled the model's context.
    pub fn is_full(&self) -> bool {
        self.len == self.config.n_positions
    }

    /// Refuses tokens that cannot go at the positions from `first` on.
    fn check(&self, tokens: &[u32], first: usize) -> Result<()> {
        let Config { n_positions, vocab_size, .. } = self.config;
        let len = first + tokens.len();
        ensure!(!tokens.is_empty(), "there are no tokens to start from; give at least one");
        ensure!(len <= n_positions, "the text has {len} tokens, but the model takes at most {n_positions}; shorten it");
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= vocab_size) {
            bail!("token {token} is not among the model's {vocab_size}; check that the tokenizer is this model's");
        }
        Ok(())
    }
}
