//! NVIDIA's libraries: finding them, compiling with NVRTC, and calling the driver.
//!
//! The driver is reached only through a [`Context`], which exists only once the driver has been found. Only this module
//! and `interop` name cudarc, and this one takes nothing from it but types.

mod api;
mod blame;
mod cache;
mod context;
mod discovery;
mod driver;
mod foreign;
mod function;
mod graph;
mod host_memory;
mod library;
mod listing;
mod memory;
mod nvrtc;
mod pool;
mod relay;
mod retention;
mod status;
mod stream;
mod transfer;
mod usage;
mod wait;

pub use cache::Cache;
pub use context::{Binding, Context, Properties};
pub use driver::Driver;
pub use foreign::{ForeignStream, spoil_capture, take_deferred_error};
pub use function::Function;
pub use graph::Graph;
pub use nvrtc::{Nvrtc, Requirement, Survey};
pub use relay::{Relay, Router};
pub use status::advice;
pub use stream::{Event, Stream};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing panics under these locks, so poison tells nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
