//! Generates random well-typed `#[device]` functions, and compares what they give as plain Rust, on the simulator, as
//! C on the host and on a GPU. A function and its inputs depend only on its seed.

pub mod compare;
pub mod generate;
mod random;
mod scalar;
