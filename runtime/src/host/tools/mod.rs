//! What users do with a kernel besides launching it: preparing, profiling, tuning and exporting it, and diagnosing
//! the machine.

pub mod diagnosis;
pub mod dump;
pub mod export;
pub mod inspection;
mod preparation;
mod profiling;
pub mod resources;
pub mod tuning;
