//! CUDA kernels in plain, stable Rust.
//!
//! [`#[kernel]`](macro@kernel) turns a function into one that a [`Stream`] can launch. [`Device::auto`] gives a GPU,
//! for which the kernel is compiled at run time, or else a simulator that also reports races and divergent barriers.
//! Start with `use warpsmith::prelude::*;`.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("warpsmith needs a 64-bit little-endian host, so that types have the same layout on the GPU");

// Expansions name this crate as `::warpsmith`, in its own device functions too.
extern crate self as warpsmith;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod cuda;
mod emit;
mod error;
mod fault;
mod front;
mod host;
mod ir;
mod lang;
mod lean;
mod log;
mod plan;
mod sim;

pub use error::{Error, Result};
/// The crate of `f16` and `bf16`, which kernels can use. It needs the feature `half`.
#[cfg(feature = "half")]
pub use half;
pub use prelude::*;

/// Everything that a program with kernels names, except [`Result`] and [`Error`].
pub mod prelude {
    pub use crate::fault::{Fault, FaultKind};
    pub use crate::front::{Argument, DeviceType, Element};
    pub use crate::host::{
        AsView, AsViewMut, Buffer, Call, Device, DeviceInfo, Event, Graph, ManagedBuffer, Occupancy, OccupancyLimit,
        PinnedBuffer, Plan, ReadGuard, ResourceReport, Stream, Trial, Tuning, View, ViewMut, WriteGuard,
    };
    pub use crate::lang::geometry::{
        Dim3, block_dim, block_idx, global_dim, global_idx, grid_dim, grid_stride, thread_idx,
    };
    pub use crate::lang::global::Global;
    pub use crate::lang::macros::{DeviceType, device, kernel};
    pub use crate::lang::number::{Float, Integer, Number};
    pub use crate::lang::sync::{sync_threads, sync_threads_all, sync_threads_any, sync_threads_count, uniform};
    pub use crate::lang::{atomic, block, fence, math, warp};
    pub use crate::plan::{KeptCheck, Limits};
    pub use crate::shared;
    pub use crate::sim::{BranchCounts, GlobalCounts, Profile, ProfileCounts, ProfileLine, SharedCounts};
}
