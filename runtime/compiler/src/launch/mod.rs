//! Turns a requested launch into one that a device can run, or says why it cannot.
//!
//! Both back ends launch only what [`Planner::plan`] gives them, so they refuse the same launches in the same words.

pub mod abi;
mod checks;
mod error;
mod formula;
mod parameters;
mod planner;
mod shape;
mod shared;
#[cfg(test)]
mod tests;
mod variant;
mod verdicts;

pub use checks::{KeptCheck, fault_sites, kept_checks};
pub use error::LaunchError;
pub use parameters::{Parameters, Source};
pub use planner::{Launch, Planner};
pub use shared::{SharedLayout, SharedOffset, shared_align, shared_offsets};
pub use variant::Variant;
