//! NVIDIA's libraries: finding them, compiling with NVRTC, and calling the driver.
//!
//! Only this module and `interop` name cudarc. It panics when a library or symbol is missing, so it is reached only
//! through a [`Context`], which exists only once the driver has been probed.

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
mod relay;
mod stream;
mod usage;

pub use cache::Cache;
pub use context::{Context, Properties};
pub use driver::Driver;
pub use foreign::{ForeignStream, spoil_capture, take_deferred_error};
pub use function::Function;
pub use graph::Graph;
pub use nvrtc::{Nvrtc, Requirement, Survey};
pub use relay::Relay;
pub use stream::{Event, Stream};
