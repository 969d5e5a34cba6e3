//! What the simulator watches for while a kernel runs.

pub mod facts;
pub mod races;
pub mod trail;
pub mod uniform;
