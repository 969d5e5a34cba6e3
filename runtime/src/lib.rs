//! CUDA kernels in plain, stable Rust.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("warpsmith needs a 64-bit little-endian host, so that types have the same layout on the GPU");

// Expansions name this crate as `::warpsmith`, in its own device functions too.
extern crate self as warpsmith;

mod emit;
mod fault;
mod front;
mod ir;
mod plan;
mod sim;

pub use fault::{Fault, FaultKind};
pub use front::{Argument, DeviceType, Element};
