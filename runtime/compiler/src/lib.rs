//! warpsmith's compiler: from a kernel's IR and a launch to CUDA C.

pub mod analysis;
pub mod emit;
pub mod ir;
pub mod launch;
pub mod passes;
pub mod prove;
pub mod request;
pub mod target;
pub mod verify;

/// The target of all that goes to the `log` crate.
pub const LOG_TARGET: &str = "warpsmith";
