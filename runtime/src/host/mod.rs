//! What host code uses: devices, streams, buffers, events, calls and graphs.
//!
//! The public types check their arguments and erase element types. A device's `engine` then orders each operation with
//! the help of `order`, and hands it to a `backend`: the `gpu` or the `simulator`.

mod backend;
mod budget;
mod buffer;
mod call;
mod capture;
mod crossing;
mod device;
mod diagnosis;
mod engine;
mod event;
mod export;
mod globals;
mod gpu;
mod gpu_log;
mod gpu_streams;
mod graph;
mod guard;
mod host_buffer;
pub mod interop;
mod kernels;
mod memo;
mod multiprocessor;
mod order;
mod pattern;
mod preparation;
mod profiling;
mod resources;
mod selection;
mod simulator;
mod stream;
mod tag;
mod transfer;
mod tuning;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use buffer::Buffer;
pub use call::{Call, CallBuilder, Plan, check_count};
pub use device::{Device, DeviceInfo};
pub use diagnosis::{Diagnosis, diagnose};
pub use event::Event;
pub use export::{Export, ExportedParameter, FaultSite};
pub use graph::Graph;
pub use guard::{ReadGuard, WriteGuard};
pub use host_buffer::{ManagedBuffer, PinnedBuffer};
pub use multiprocessor::OccupancyLimit;
pub use preparation::Occupancy;
pub use resources::ResourceReport;
pub use stream::Stream;
pub use tuning::{Trial, Tuning};
pub use view::{AsView, AsViewMut, View, ViewMut};

/// No user code runs under our locks, so poison tells nothing, and a `Drop` must not panic over it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
