//! Tuned kernels in safe Rust, each with a host function that launches it. The benchmark times them against libraries.
//!
//! They take any length, and views that start anywhere.

pub mod addend;
pub mod histogram;
pub mod layer_norm;
pub mod product;
mod row;
pub mod scan;
pub mod softmax;
pub mod sum;
pub mod transpose;
