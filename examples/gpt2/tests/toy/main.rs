//! The whole program at toy size, on the simulator.

mod command;
mod files;
mod logits;
mod reference;
mod sampler;
mod toy;
