//! Barriers.

use warpsmith_macros::library;

use crate::front::description::Intrinsic;

/// Waits until every live thread of the block has reached this call: CUDA's `__syncthreads()`.
///
/// Whatever a thread wrote before the barrier, the block's threads can read after it.
#[library]
pub fn sync_threads() {
    intrinsic!(Intrinsic::Barrier)
}
