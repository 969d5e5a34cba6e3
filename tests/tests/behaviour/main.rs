//! What kernels and streams do, checked on whichever device `Device::auto()` picks.
//!
//! Every topic is a module of this one binary, because linking dominates the build. A test that needs a GPU is
//! `#[ignore]`d and sits in a module named `gpu`; CI runs every other ignored test.

mod alignment;
mod atomics;
mod cache;
mod checked_loops;
mod collectives;
mod cuda_c;
mod deadlock;
mod devices;
mod divergence;
mod elements;
mod export;
mod fast_math;
mod faults;
mod globals;
mod graphs;
mod host_memory;
mod huge;
mod launch_shapes;
mod limits;
mod logging;
mod loops;
mod math;
mod memory;
mod model;
mod preparation;
mod printing;
mod proofs;
mod ptx;
mod races;
mod reports;
mod resources;
mod shared;
mod streams;
mod targets;
mod threads;
mod tuning;
