//! The KV cache.

use warpsmith::Result;
use warpsmith::half::bf16;
use warpsmith::prelude::*;

use crate::kernels::Shape;

/// Both buffers are row-major `[layer, head, position, 64]`.
///
/// Rows past the end of the sequence may hold those of an earlier one, so attention must mask them.
pub struct Cache {
    pub keys: Buffer<bf16>,
    pub values: Buffer<bf16>,
}

impl Cache {
    pub fn new(stream: &Stream, shape: Shape) -> Result<Self> {
        let len = shape.layers * shape.positions * shape.width;
        Ok(Self { keys: stream.zeros(len)?, values: stream.zeros(len)? })
    }
}
