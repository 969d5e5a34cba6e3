//! Kernels mean what the same Rust means, on whichever device `Device::auto()` picks.

mod codegen;
mod control;
mod floats;
mod integers;
mod iterators;
mod messages;
mod options;
mod patterns;
mod reference;
mod references;
mod refusals;
mod slices;
mod traps;
