//! Occupancy: how much of a launch a multiprocessor can hold, and which of its resources runs out first.

use std::fmt;

use warpsmith_compiler::launch::{Dispatch, Launch};

use warpsmith_compiler::target::{Multiprocessor, WARP_SIZE};

/// How much of a launch one multiprocessor can hold at once, from [`Device::occupancy`](crate::Device::occupancy).
///
/// This is an upper bound set by the block's threads, registers and shared memory. A small grid may not reach it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The blocks that fit on a multiprocessor.
    pub blocks_per_multiprocessor: usize,
    /// The warps of those blocks. A block's partial last warp counts as a whole one.
    pub warps_per_multiprocessor: usize,
    /// Those warps over the most that a multiprocessor can hold, from 0 to 1.
    pub fraction: f64,
}

impl Occupancy {
    /// `blocks` like `block` on a multiprocessor with room for `threads`.
    pub(crate) fn new(block: Footprint, blocks: usize, threads: usize) -> Self {
        let warps = blocks * block.warps();
        let fraction = (warps * WARP_SIZE) as f64 / threads as f64;
        Self { blocks_per_multiprocessor: blocks, warps_per_multiprocessor: warps, fraction }
    }

    /// On an H100, whose limits the simulator has, if registers were free.
    pub(crate) fn simulated(launch: &Launch) -> Self {
        let multiprocessor = crate::sim::TARGET.architecture.multiprocessor().expect("it is in the table");
        Footprint::of(launch).fit(multiprocessor, 0).0
    }
}

/// What a multiprocessor lacks to hold one more block of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
    /// Room for the block's warps.
    Warps,
    /// It holds as many blocks as it can, whatever their size.
    Blocks,
    /// Registers for the block's threads.
    Registers,
    /// The block's shared memory.
    SharedMemory,
}

impl fmt::Display for OccupancyLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warps => "warp slots",
            Self::Blocks => "block slots",
            Self::Registers => "registers",
            Self::SharedMemory => "shared memory",
        })
    }
}

/// What each block of a launch needs, apart from registers.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub threads: usize,
    pub shared_bytes: usize,
}

impl Footprint {
    pub fn of(launch: &Launch) -> Self {
        Self { threads: launch.config.threads_per_block(), shared_bytes: launch.shared.bytes as usize }
    }

    /// With what the launch's code adds to each block.
    pub fn dispatched(launch: &Launch, dispatch: &Dispatch) -> Self {
        Self {
            threads: dispatch.config(launch.config).threads_per_block(),
            shared_bytes: dispatch.shared_bytes(launch.shared.bytes) as usize,
        }
    }

    pub fn warps(self) -> usize {
        self.threads.div_ceil(WARP_SIZE)
    }

    /// How many such blocks `sm` holds if each thread uses `registers`, and every resource that allows no more.
    pub fn fit(self, sm: Multiprocessor, registers: usize) -> (Occupancy, Vec<OccupancyLimit>) {
        let room = |there: usize, each: usize| there.checked_div(each).unwrap_or(usize::MAX);
        let warps_per_part = room(
            Multiprocessor::REGISTERS_PER_PART,
            (registers * WARP_SIZE).next_multiple_of(Multiprocessor::REGISTER_GRAIN),
        );
        let shared = (self.shared_bytes + sm.reserved_bytes).next_multiple_of(sm.shared_grain);
        let bounds = [
            (OccupancyLimit::Warps, sm.warps / self.warps()),
            (OccupancyLimit::Blocks, sm.blocks),
            (OccupancyLimit::Registers, warps_per_part.saturating_mul(Multiprocessor::PARTS) / self.warps()),
            (OccupancyLimit::SharedMemory, room(sm.shared_bytes, shared)),
        ];
        let (mut blocks, mut limits) = (usize::MAX, Vec::new());
        for (limit, bound) in bounds {
            if bound < blocks {
                blocks = bound;
                limits.clear();
            }
            if bound == blocks {
                limits.push(limit);
            }
        }
        (Occupancy::new(self, blocks, sm.warps * WARP_SIZE), limits)
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_compiler::target::Architecture;

    use super::OccupancyLimit::*;
    use super::*;

    #[test]
    fn the_scarcest_resources_set_the_blocks() {
        let multiprocessor = |name| Architecture::parse(name).unwrap().multiprocessor();
        for (architecture, threads, shared_bytes, registers, blocks, limits) in [
            ("sm_90", 256, 0, 16, 8, &[Warps][..]),
            ("sm_90", 256, 0, 32, 8, &[Warps, Registers]),
            ("sm_90a", 256, 0, 33, 6, &[Registers]),
            // 51 warps' registers would fit in an undivided file, but only 12 do in each part.
            ("sm_90", 96, 0, 40, 16, &[Registers]),
            ("sm_90", 32, 0, 16, 32, &[Blocks]),
            ("sm_80", 128, 40 << 10, 16, 4, &[SharedMemory]),
            ("sm_86", 1024, 0, 16, 1, &[Warps]),
            ("sm_86", 32, 100 << 10, 16, 0, &[SharedMemory]),
            ("sm_75", 32, 0, 16, 16, &[Blocks]),
            ("sm_75", 32, 32 << 10, 16, 2, &[SharedMemory]),
        ] {
            let found = Footprint { threads, shared_bytes }.fit(multiprocessor(architecture).unwrap(), registers);
            assert_eq!((found.0.blocks_per_multiprocessor, &found.1[..]), (blocks, limits), "{architecture} {threads}");
        }
        assert!(multiprocessor("sm_61").is_none());
    }
}
