//! What host code uses: devices, streams, buffers, events, calls and graphs.
//!
//! The public types check their arguments and erase element types. A device's `engine` then orders each operation with
//! the help of `order`, and hands it to a `backend`: the `gpu` or the `simulator`.

mod backend;
mod call;
mod device;
mod engine;
mod event;
mod graph;
pub mod interop;
mod memory;
mod order;
mod selection;
mod stream;
mod tools;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backend::occupancy::Occupancy;
pub use backend::occupancy::OccupancyLimit;
pub use call::{Call, CallBuilder, Plan};
pub use device::{Device, DeviceInfo};
pub use event::Event;
pub use graph::Graph;
pub use memory::buffer::Buffer;
pub use memory::guard::{ReadGuard, WriteGuard};
pub use memory::host_buffer::{ManagedBuffer, PinnedBuffer};
pub use memory::view::{AsView, AsViewMut, View, ViewMut};
pub use stream::Stream;
pub use tools::diagnosis::{Diagnosis, diagnose};
pub use tools::export::{Export, ExportedParameter, FaultSite};
pub use tools::inspection;
pub use tools::resources::ResourceReport;
pub use tools::tuning::{Trial, Tuning};

/// No user code runs under our locks, so poison tells nothing, and a `Drop` must not panic over it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
