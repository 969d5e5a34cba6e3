//! The whole program at toy size, on the device that `Device::auto` picks.

mod command;
mod files;
mod logits;
mod reference;
mod sampler;
mod toy;
