//! All that warpsmith knows about the machines that run kernels.

use std::fmt;

/// The threads in a warp, on every target.
pub const WARP_SIZE: usize = 32;

/// The most that shared memory can be aligned to. From sm_80 a block's memory follows 1 KiB that CUDA keeps for itself.
pub const MAX_SHARED_ALIGN: u64 = 1024;

/// The machine that a launch is planned and compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub architecture: Architecture,
    /// Whether it runs inline PTX. If not, a function with PTX runs its Rust body.
    pub runs_ptx: bool,
    pub multiprocessors: u32,
    pub limits: Limits,
}

impl Target {
    /// An H100 or H200, which stands in wherever there is no device to ask.
    pub const HOPPER: Self = Self {
        architecture: Architecture::new(90),
        runs_ptx: true,
        multiprocessors: 132,
        limits: Limits {
            threads_per_block: 1024,
            block: [1024, 1024, 64],
            grid: [(1 << 31) - 1, 65_535, 65_535],
            parameter_bytes: 32_764,
            shared_bytes: 227 * 1024,
            local_bytes: 512 * 1024,
        },
    };

    pub const SIMULATOR: Self = Self { runs_ptx: false, ..Self::HOPPER };

    /// A GPU of another architecture, as far as a plan can tell it from an H100.
    pub fn of(architecture: Architecture) -> Self {
        let mut target = Self { architecture: Architecture::new(architecture.number), ..Self::HOPPER };
        if let Some(multiprocessor) = architecture.multiprocessor() {
            target.limits.shared_bytes = multiprocessor.shared_bytes - multiprocessor.reserved_bytes;
        }
        target
    }

    /// How many threads it can hold at once.
    #[inline]
    pub fn resident_threads(&self) -> u64 {
        let warps = self.architecture.multiprocessor().map_or(64, |multiprocessor| multiprocessor.warps);
        u64::from(self.multiprocessors) * (warps * WARP_SIZE) as u64
    }

    /// Equal for the targets that share their variants. Limits only decide which launches are refused.
    #[inline]
    pub(crate) fn key(&self) -> u64 {
        u64::from(self.architecture.number) << 8 | (self.architecture.features as u64) << 1 | u64::from(self.runs_ptx)
    }
}

/// The limits that a device puts on a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most threads in a block.
    pub threads_per_block: usize,
    /// The most threads along x, y and z of a block.
    pub block: [usize; 3],
    /// The most blocks along x, y and z of a grid.
    pub grid: [usize; 3],
    /// The most bytes of kernel parameters.
    pub parameter_bytes: usize,
    /// The most bytes of shared memory for a block.
    pub shared_bytes: usize,
    /// The most bytes of local memory for a thread.
    pub local_bytes: usize,
}

/// An instruction set, which prints as NVRTC names it: `sm_90` or `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    /// Ten times the compute capability.
    pub number: u32,
    pub features: Features,
}

/// Which later GPUs can run code that was compiled for an architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Features {
    /// All of them.
    Portable,
    /// Those of its family. The name ends in `f`.
    Family,
    /// None. The name ends in `a`.
    Specific,
}

/// What one streaming multiprocessor (SM) can hold.
#[derive(Clone, Copy, Debug)]
pub struct Multiprocessor {
    pub warps: usize,
    pub blocks: usize,
    pub shared_bytes: usize,
    /// The shared memory that CUDA takes for itself in each block.
    pub reserved_bytes: usize,
    /// A block's shared memory is rounded up to a multiple of this.
    pub shared_grain: usize,
}

impl Multiprocessor {
    /// The register file is in this many parts, and all of a warp's registers lie in one.
    pub const PARTS: usize = 4;
    pub const REGISTERS_PER_PART: usize = 16 * 1024;
    /// A warp's registers are rounded up to a multiple of this.
    pub const REGISTER_GRAIN: usize = 256;
}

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

/// The first GPU with instructions that later ones may lack.
const FIRST_SPECIFIC: u32 = 90;

impl Architecture {
    pub const fn new(number: u32) -> Self {
        Self { number, features: Features::Portable }
    }

    /// The architecture with every instruction of this GPU, such as `sm_90a` for `sm_90`.
    pub fn specific(self) -> Self {
        if self.number >= FIRST_SPECIFIC { Self { features: Features::Specific, ..self } } else { self }
    }

    /// Reads a name such as `sm_90a`. That of a virtual architecture, such as `compute_90a`, gives the same.
    pub fn parse(name: &str) -> Option<Self> {
        let rest = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"))?;
        let (digits, features) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, Features::Specific),
            (_, Some(digits)) => (digits, Features::Family),
            _ => (rest, Features::Portable),
        };
        Some(Self { number: digits.parse().ok()?, features })
    }

    /// All the architectures with this number that a version of NVRTC accepts, if it accepts the number.
    pub fn all_of(number: u32, nvrtc: (u32, u32)) -> impl Iterator<Item = Self> {
        let has_families = number >= 100 && nvrtc >= (12, 9);
        [(Features::Portable, true), (Features::Specific, number >= FIRST_SPECIFIC), (Features::Family, has_families)]
            .into_iter()
            .filter_map(move |(features, exists)| exists.then_some(Self { number, features }))
    }

    /// Gives `None` for an architecture that is not in our table.
    pub fn multiprocessor(self) -> Option<Multiprocessor> {
        let &(_, warps, blocks, kib) = ARCHITECTURES.iter().find(|known| known.0 == self.number)?;
        let (reserved_bytes, shared_grain) = if self.number >= 80 { (1024, 128) } else { (0, 256) };
        Some(Multiprocessor { warps, blocks, shared_bytes: kib * 1024, reserved_bytes, shared_grain })
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.features {
            Features::Portable => "",
            Features::Family => "f",
            Features::Specific => "a",
        };
        write!(f, "sm_{}{suffix}", self.number)
    }
}
