//! Kernels that the programs use, the benchmark times on a GPU, and the tests run on either back end.

#![allow(clippy::needless_range_loop, reason = "the kernels index as their baselines in C do")]

pub mod gallery;

pub use gallery::plain;
