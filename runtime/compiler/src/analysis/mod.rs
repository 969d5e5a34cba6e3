//! Analyses.

pub mod control;
pub mod dataflow;
pub mod definitions;
pub mod interval;
pub mod polling;
pub mod ranges;
pub mod reaching;
pub mod uniformity;
pub mod waiting;
