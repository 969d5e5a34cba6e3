//! CUDA kernels in plain, stable Rust.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("warpsmith needs a 64-bit little-endian host, so that types have the same layout on the GPU");

// Expansions name this crate as `::warpsmith`, in its own device functions too.
extern crate self as warpsmith;

mod cuda;
mod emit;
mod error;
mod fault;
mod front;
mod host;
mod ir;
mod plan;
mod sim;

pub use error::{Error, Result};
pub use fault::{Fault, FaultKind};
pub use front::{Argument, DeviceType, Element};
#[doc(hidden)]
pub use host::CallBuilder;
pub use host::{AsView, AsViewMut, Buffer, Call, Device, DeviceInfo, Dim3, Event, Plan, Stream, View, ViewMut};
pub use plan::{KeptCheck, Limits};
