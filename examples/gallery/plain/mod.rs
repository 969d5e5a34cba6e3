//! Everyday kernels, written the obvious way. Beside each is `baseline.cu`, the same algorithm in CUDA C.

pub mod bitonic;
pub mod collectives;
pub mod dot;
pub mod histogram;
pub mod image;
pub mod montgomery;
pub mod nbody;
pub mod product;
pub mod sparse;
pub mod transpose;
pub mod tree_sum;
pub mod vector_add;

/// The threads in a block of the kernels that work along one dimension, unless their module has its own.
pub const BLOCK: usize = 256;
