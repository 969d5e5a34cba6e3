//! Kernels that the benchmark times on a GPU and the tests run on either back end.

#![allow(clippy::needless_range_loop, reason = "the kernels index as their twins in C do")]

pub mod bitonic;
pub mod cases;
pub mod collectives;
pub mod gallery;
pub mod image;
pub mod nbody;
pub mod plain;
pub mod product;
pub mod sparse;
pub mod transpose;
pub mod workload;
