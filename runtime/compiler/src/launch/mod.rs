//! Turns a requested launch into one that a device can run, or says why it cannot.
//!
//! Both back ends launch only what [`Planner::plan`] gives them, so they refuse the same launches in the same words.
//! [`Planner::variant`] then proves what it can of a launch, and [`Variant::choose`] picks its tactics.
//! The two decide the code that a GPU runs.

pub mod abi;
mod checks;
mod dispatch;
mod error;
mod formula;
mod maps;
mod parameters;
mod planner;
mod shape;
mod shared;
mod tactics;
#[cfg(test)]
mod tests;
mod variant;
mod verdicts;

pub use checks::{KeptCheck, kept_checks};
pub use dispatch::Dispatch;
pub use error::LaunchError;
pub use maps::{EncodedMap, MapShape};
pub use parameters::{Parameters, Source};
pub use planner::{Launch, Planner};
pub use shared::{SharedLayout, SharedOffset, shared_align, shared_offsets};
pub use tactics::{Choice, Wish};
pub use variant::Variant;
