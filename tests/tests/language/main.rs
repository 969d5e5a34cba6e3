//! Kernels mean what the same Rust means, on whichever device `Device::auto()` picks.

mod control;
mod messages;
mod patterns;
mod references;
mod refusals;
mod traps;
