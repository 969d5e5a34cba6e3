//! What one multiprocessor of each architecture can hold, and which of its resources a launch runs out of.

use std::fmt;

use warpsmith_compiler::launch::Launch;

pub(crate) const WARP: usize = 32;

/// The register file is in four parts, and all of a warp's registers lie in one.
const PARTS: usize = 4;
const REGISTERS_PER_PART: usize = 16 * 1024;
const REGISTER_GRAIN: usize = 256;

/// For each architecture: its number, then a multiprocessor's warps, blocks and KiB of shared memory.
const ARCHITECTURES: [(u32, usize, usize, usize); 15] = [
    (70, 64, 32, 96),
    (72, 64, 32, 96),
    (75, 32, 16, 64),
    (80, 64, 32, 164),
    (86, 48, 16, 100),
    (87, 48, 16, 164),
    (88, 48, 16, 100),
    (89, 48, 24, 100),
    (90, 64, 32, 228),
    (100, 64, 32, 228),
    (101, 48, 24, 228),
    (103, 64, 32, 228),
    (110, 48, 24, 228),
    (120, 48, 24, 100),
    (121, 48, 24, 100),
];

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
        let fraction = (warps * WARP) as f64 / threads as f64;
        Self { blocks_per_multiprocessor: blocks, warps_per_multiprocessor: warps, fraction }
    }

    /// On an H100, whose limits the simulator has, if registers were free.
    pub(crate) fn simulated(launch: &Launch) -> Self {
        Multiprocessor::of("sm_90").expect("it is in the table").fit(Footprint::of(launch), 0).0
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
        Self { threads: launch.block.iter().product::<u32>() as usize, shared_bytes: launch.shared.bytes as usize }
    }

    pub fn warps(self) -> usize {
        self.threads.div_ceil(WARP)
    }
}

pub(crate) struct Multiprocessor {
    warps: usize,
    blocks: usize,
    shared_bytes: usize,
    /// The shared memory that CUDA takes for itself in each block.
    reserved_bytes: usize,
    shared_grain: usize,
}

impl Multiprocessor {
    /// That of an `architecture` such as `sm_90` or `sm_90a`, if it is known.
    pub fn of(architecture: &str) -> Option<Self> {
        let wanted: u32 = architecture.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
        let &(_, warps, blocks, kib) = ARCHITECTURES.iter().find(|known| known.0 == wanted)?;
        let (reserved_bytes, shared_grain) = if wanted >= 80 { (1024, 128) } else { (0, 256) };
        Some(Self { warps, blocks, shared_bytes: kib * 1024, reserved_bytes, shared_grain })
    }

    /// How much it holds of a launch whose threads use `registers` each, and every resource that allows no more.
    pub fn fit(&self, block: Footprint, registers: usize) -> (Occupancy, Vec<OccupancyLimit>) {
        let room = |there: usize, each: usize| there.checked_div(each).unwrap_or(usize::MAX);
        let warps_per_part = room(REGISTERS_PER_PART, (registers * WARP).next_multiple_of(REGISTER_GRAIN));
        let shared = (block.shared_bytes + self.reserved_bytes).next_multiple_of(self.shared_grain);
        let bounds = [
            (OccupancyLimit::Warps, self.warps / block.warps()),
            (OccupancyLimit::Blocks, self.blocks),
            (OccupancyLimit::Registers, warps_per_part.saturating_mul(PARTS) / block.warps()),
            (OccupancyLimit::SharedMemory, room(self.shared_bytes, shared)),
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
        (Occupancy::new(block, blocks, self.warps * WARP), limits)
    }
}

#[cfg(test)]
mod tests {
    use super::OccupancyLimit::*;
    use super::*;

    #[test]
    fn the_scarcest_resources_set_the_blocks() {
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
            let found = Multiprocessor::of(architecture).unwrap().fit(Footprint { threads, shared_bytes }, registers);
            assert_eq!((found.0.blocks_per_multiprocessor, &found.1[..]), (blocks, limits), "{architecture} {threads}");
        }
        assert!(Multiprocessor::of("sm_61").is_none());
    }
}
