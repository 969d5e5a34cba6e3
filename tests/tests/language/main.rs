//! Kernels mean what the same Rust means, on whichever device `Device::auto()` picks.

mod crates;
mod data;

mod flow;
mod items;
mod numbers;
mod programs;
mod reference;
mod refusals;
mod translation;
