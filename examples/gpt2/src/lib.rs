//! GPT-2 text generation, with every kernel in safe warpsmith.
//!
//! A [`Checkpoint`] finds a model's files, a [`Model`] holds its weights and KV cache on a device and gives logits, and
//! [`generate`] picks tokens from those with a [`Sampler`].

mod checkpoint;
mod generate;
mod kernels;
mod model;
mod sampler;

pub use checkpoint::{Checkpoint, Config};
pub use generate::{Stop, generate};
pub use model::Model;
pub use sampler::Sampler;
