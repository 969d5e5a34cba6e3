//! What the optimiser does with what a launch knows, and that none of it changes a result.

mod coarsening;
mod environment;
mod loops;
mod values;

use std::sync::LazyLock;

use warpsmith::prelude::*;

/// Enough threads that the cost model coarsens all it wants to.
const MANY: usize = 1 << 24;

/// Numbers with no pattern.
fn noise(len: usize) -> Vec<u32> {
    (0..len as u32).map(|i| (i ^ 0x5bd1).wrapping_mul(0x9e37_79b9).rotate_left(13)).collect()
}

/// Buffers for planning, which a GPU need not hold.
fn planner() -> Stream {
    static DEVICE: LazyLock<Device> = LazyLock::new(Device::simulator);
    DEVICE.default_stream()
}
