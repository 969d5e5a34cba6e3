//! Chooses how memory is reached, where the plain C form would be slow.

pub mod aliasing;
pub mod tables;
pub mod wide;
