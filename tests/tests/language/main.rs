//! Kernels mean what the same Rust means, on whichever device `Device::auto()` picks.

mod arguments;
mod barriers;
mod closures;
mod codegen;
mod control;
mod floats;
mod generics;
mod halves;
mod integers;
mod iterators;
mod liveness;
mod macro_rules;
mod messages;
mod modules;
mod names;
mod operators;
mod options;
mod patterns;
mod reference;
mod references;
mod refusals;
mod slices;
mod traits;
mod traps;
