//! Fences, which give relaxed atomics an order.
//!
//! If one thread runs a fence and then an atomic write, and another reads that write atomically and then runs a fence,
//! all that the first did before its fence is ordered before all that the second does after its own.

use warpsmith_compiler::ir::{Effect, Scope};
use warpsmith_macros::library;

use crate::front::description::Intrinsic;

/// A fence between threads of the same block: CUDA's `__threadfence_block()`.
#[library]
pub fn block() {
    intrinsic!(Intrinsic::Effect(Effect::Fence(Scope::Block)))
}

/// A fence between any threads of the launch: CUDA's `__threadfence()`.
#[library]
pub fn device() {
    intrinsic!(Intrinsic::Effect(Effect::Fence(Scope::Device)))
}
