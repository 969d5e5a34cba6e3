//! Passes.

pub mod batch;
pub mod dead_code;
pub mod narrow;
pub mod simplify;
