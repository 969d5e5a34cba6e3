//! Workarounds.

pub mod endless_loops;
pub mod loop_comparisons;
