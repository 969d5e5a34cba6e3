//! Turns a requested launch into one that a device can run, or says why it cannot.
//!
//! Both back ends launch only what [`Planner::plan`] gives them, so they refuse the same launches in the same words.

mod batch;
mod checks;
mod error;
mod formula;
mod limits;
mod liveness;
mod narrow;
mod parameters;
mod planner;
mod proof;
mod shape;
mod shared;
mod spread;
#[cfg(test)]
mod tests;
mod variant;
mod verdicts;

pub use checks::{KeptCheck, fault_sites, kept_checks};
pub use error::LaunchError;
pub use limits::Limits;
pub use parameters::{MAX_ALIGN, Parameters, Source};
pub use planner::{Launch, Planner, Request, ViewShape};
pub use proof::{Range, narrowable};
pub use shared::{SharedLayout, SharedOffset, shared_align, shared_offsets};
pub use variant::Variant;
