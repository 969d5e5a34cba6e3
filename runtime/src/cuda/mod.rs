//! NVIDIA's libraries: finding them, compiling with NVRTC, and calling the driver.
//!
//! This is the only module that names cudarc. cudarc panics when a library or symbol is missing, so it is reached only
//! through a [`Context`], which exists only once the driver has been probed.

mod blame;
mod cache;
mod context;
mod discovery;
mod driver;
mod function;
mod graph;
mod host_memory;
mod library;
mod memory;
mod nvrtc;
mod relay;
mod stream;
mod usage;

pub use context::{Context, Properties};
pub use function::Function;
pub use graph::Graph;
pub use nvrtc::Nvrtc;
pub use relay::Relay;
pub use stream::{Event, Stream};
