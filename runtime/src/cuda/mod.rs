//! NVIDIA's libraries: finding them, compiling with NVRTC, and calling the driver.
//!
//! The driver is reached only through a [`Context`], which exists only once the driver has been found. Only this module
//! and `interop` name cudarc, and this one takes nothing from it but types.

mod cache;
mod discovery;
mod driver;
mod library;
mod listing;
mod nvrtc;

pub use cache::Cache;
pub use driver::Driver;
pub use driver::context::{Binding, Context, Properties};
pub use driver::foreign::{ForeignStream, spoil_capture, take_deferred_error};
pub use driver::function::Function;
pub use driver::graph::Graph;
pub use driver::relay::{Relay, Router};
pub use driver::stream::{Event, Stream};
pub use nvrtc::{Nvrtc, Requirement, Survey};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing panics under these locks, so poison tells nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
