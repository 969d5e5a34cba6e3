//! A model's sizes, and what follows from them: how many blocks each stage has, and where its results go.

use warpsmith::prelude::*;

use super::HEAD;
use super::attention::{PARTIAL, SPAN};
use super::product::ROWS;

#[derive(Clone, Copy, DeviceType)]
pub struct Shape {
    pub layers: usize,
    /// The length of the residual stream, a multiple of [`HEAD`].
    pub width: usize,
    pub positions: usize,
}

/// The first slot of each vector that one layer receives or sends, in the order of their computation.
#[derive(Clone, Copy, DeviceType)]
pub struct Slots {
    pub input: usize,
    pub qkv: usize,
    pub attended: usize,
    /// The residual stream between attention and the MLP.
    pub middle: usize,
    pub hidden: usize,
    /// The next layer's `input`.
    pub output: usize,
    /// Attention's result for each head and span. These lie apart, after the last layer's output.
    pub partials: usize,
}

#[device]
impl Shape {
    pub fn heads(self) -> usize {
        self.width / HEAD
    }

    /// How many blocks share one head's cached positions.
    pub fn spans(self) -> usize {
        self.positions.div_ceil(SPAN)
    }

    /// Where each stage of a layer ends, in blocks from the layer's first. `layers` has the stages.
    pub fn stage_ends(self) -> [usize; 6] {
        let square = self.width / ROWS;
        let qkv = 3 * square;
        let spans = qkv + self.heads() * self.spans();
        let heads = spans + self.heads();
        [qkv, spans, heads, heads + square, heads + 5 * square, heads + 9 * square]
    }

    pub fn blocks_per_layer(self) -> usize {
        self.stage_ends()[5]
    }

    pub fn slots(self, layer: usize) -> Slots {
        let input = 10 * layer * self.width;
        Slots {
            input,
            qkv: input + self.width,
            attended: input + 4 * self.width,
            middle: input + 5 * self.width,
            hidden: input + 6 * self.width,
            output: input + 10 * self.width,
            partials: (10 * self.layers + 1) * self.width + layer * self.heads() * self.spans() * PARTIAL,
        }
    }

    pub fn slot_count(self) -> usize {
        self.slots(self.layers).partials
    }
}
