//! Barriers.

use warpsmith_compiler::ir::Effect;
use warpsmith_macros::library;

use crate::Argument;
use crate::front::description::Intrinsic;

/// Waits until every live thread of the block has reached this call: CUDA's `__syncthreads()`.
///
/// Whatever a thread wrote before the barrier, the block's threads can read after it. A thread is live until it exits
/// or has nothing left to do but exit.
///
/// ```
/// # use warpsmith::prelude::*;
/// #[kernel]
/// fn rotate(values: &mut [u32]) {
///     let t = thread_idx().x;
///     let next = values[(t + 1) % values.len()];
///     sync_threads(); // All have read before any writes.
///     values[t] = next;
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let mut values = stream.upload(&[1, 2, 3])?;
/// stream.launch(1, 3, rotate(&mut values))?;
/// assert_eq!(stream.download(&values)?, [2, 3, 1]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[library]
pub fn sync_threads() {
    intrinsic!(Intrinsic::Effect(Effect::Barrier))
}

#[library(twins)]
fn counting_barrier(vote: bool) -> u32 {
    intrinsic!(Intrinsic::Effect(Effect::BarrierCount))
}

/// [`sync_threads()`], which also counts the threads whose `vote` is true.
#[library(device_only)]
pub fn sync_threads_count(vote: bool) -> usize {
    counting_barrier(vote) as usize
}

/// [`sync_threads()`], which also tells whether every live thread's `vote` is true.
#[library(device_only)]
pub fn sync_threads_all(vote: bool) -> bool {
    counting_barrier(!vote) == 0
}

/// [`sync_threads()`], which also tells whether any thread's `vote` is true.
#[library(device_only)]
pub fn sync_threads_any(vote: bool) -> bool {
    counting_barrier(vote) != 0
}

/// Gives `value`, and states that it is the same in the whole block, so that a barrier may depend on it.
///
/// ```
/// # use warpsmith::prelude::*;
/// #[kernel]
/// fn sum_if(enabled: &u32, values: &mut [u32]) {
///     let t = thread_idx().x;
///     if uniform(*enabled != 0) {
///         values[t] = block::sum(values[t]);
///     }
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let (enabled, mut values) = (stream.upload(&[1])?, stream.upload(&[1, 2, 3])?);
/// stream.launch(1, 3, sum_if(&enabled, &mut values))?;
/// assert_eq!(stream.download(&values)?, [6, 6, 6]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[library]
pub fn uniform<T: Argument>(value: T) -> T {
    intrinsic!(Intrinsic::Uniform)
}
