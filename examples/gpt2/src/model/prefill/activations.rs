//! What a prefill's kernels pass to each other, and the order in which they run.

use warpsmith::Result;
use warpsmith::half::bf16;
use warpsmith::prelude::*;

use crate::kernels::Shape;
use crate::kernels::prefill::{self, Launch, RUN};
use crate::model::cache::Cache;
use crate::model::weights::{Norm, Weights};

/// Each buffer has room for a row at every position.
pub struct Activations {
    shape: Shape,
    residual: Buffer<f32>,
    /// The input of a product that widens, or attention's output.
    narrow: Buffer<bf16>,
    /// The queries, keys and values, or the MLP's hidden layer.
    wide: Buffer<bf16>,
    /// A product that is yet to be added to `residual`.
    product: Buffer<f32>,
}

impl Activations {
    pub fn new(stream: &Stream, shape: Shape) -> Result<Self> {
        let len = shape.positions * shape.width;
        let (residual, product) = (stream.zeros(len)?, stream.zeros(len)?);
        Ok(Self { shape, residual, narrow: stream.zeros(len)?, wide: stream.zeros(4 * len)?, product })
    }

    pub fn residual_of(&self, position: usize) -> View<'_, f32> {
        self.residual.slice(position * self.shape.width..(position + 1) * self.shape.width)
    }

    /// Makes the first layer's input.
    pub fn embed<'a>(&'a mut self, prompt: &'a View<'a, u32>, rows: usize, weights: &'a Weights) -> Launch<'a> {
        let Weights { tokens, positions, attention_norm, .. } = weights;
        let call =
            prefill::embed(prompt, tokens, positions, attention_norm.bind(), 0, &mut self.residual, &mut self.narrow);
        Launch { grid: (rows, 1), block: self.shape.width / RUN, call }
    }

    /// Gives `run` each launch of one layer in turn. They leave the next layer's input.
    pub fn layer(
        &mut self,
        layer: usize,
        rows: usize,
        weights: &Weights,
        cache: &mut Cache,
        mut run: impl FnMut(Launch<'_>) -> Result<()>,
    ) -> Result<()> {
        let Shape { layers, width, positions } = self.shape;
        let cached = layer * positions * width..(layer + 1) * positions * width;
        let (mut keys, mut values) = (cache.keys.slice_mut(cached.clone()), cache.values.slice_mut(cached));

        let (weight, bias) = weights.qkv.layer(layer, [3 * width, width]);
        let (x, out) = (self.narrow.tensor([rows, width]), self.wide.tensor_mut([rows, 3 * width]));
        run(prefill::widen::<false>(x, weight, &bias, out))?;
        let qkv = self.wide.slice(..rows * 3 * width);
        run(prefill::attend(self.shape, &qkv, &mut keys, &mut values, &mut self.narrow))?;
        let (weight, bias) = weights.project.layer(layer, [width, width]);
        run(prefill::project(self.narrow.tensor([rows, width]), weight, self.product.tensor_mut([rows, width])))?;
        run(self.add(rows, &bias, &weights.mlp_norm, layer))?;

        let (weight, bias) = weights.up.layer(layer, [4 * width, width]);
        let (x, out) = (self.narrow.tensor([rows, width]), self.wide.tensor_mut([rows, 4 * width]));
        run(prefill::widen::<true>(x, weight, &bias, out))?;
        let (weight, bias) = weights.down.layer(layer, [width, 4 * width]);
        run(prefill::project(self.wide.tensor([rows, 4 * width]), weight, self.product.tensor_mut([rows, width])))?;
        // The logits do their own normalising, so any norm will do after the last layer.
        run(self.add(rows, &bias, &weights.attention_norm, (layer + 1) % layers))
    }

    fn add<'a>(&'a mut self, rows: usize, bias: &'a View<'a, f32>, norm: &'a Norm, layer: usize) -> Launch<'a> {
        let call = prefill::add(&self.product, bias, norm.bind(), layer, &mut self.residual, &mut self.narrow);
        Launch { grid: (rows, 1), block: self.shape.width / RUN, call }
    }
}
