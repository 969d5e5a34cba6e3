//! Runs flat code.

pub mod block;
pub mod context;
pub mod deadlock;
pub mod grid;
pub mod groups;
pub mod warp;
