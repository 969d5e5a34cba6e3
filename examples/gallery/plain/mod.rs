//! Everyday kernels, written the obvious way. Beside each is `baseline.cu`, the same algorithm in CUDA C.

pub mod analytics;
pub mod bitonic;
pub mod collectives;
pub mod divergent;
pub mod dot;
pub mod elementwise;
pub mod fluid;
pub mod graphics;
pub mod histogram;
pub mod image;
pub mod irregular;
pub mod learning;
pub mod matrices;
pub mod montgomery;
pub mod nbody;
pub mod nearest;
pub mod product;
pub mod science;
pub mod sha256;
pub mod solver;
pub mod sparse;
pub mod structs;
pub mod total;
pub mod tracer;
pub mod transpose;
pub mod tree_sum;
pub mod vector_add;
pub mod volume;

use super::workload::Step;

/// The threads in a block of the kernels that work along one dimension, unless their module has its own.
pub const BLOCK: usize = 256;

/// A launch of `kernel` with a thread for each of `items`.
pub fn per_item<'a>(kernel: &'static str, items: usize, ints: &'a [usize]) -> Step<'a> {
    Step::new(kernel, items.div_ceil(BLOCK), BLOCK, ints)
}
