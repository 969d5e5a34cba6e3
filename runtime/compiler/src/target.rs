//! The limits that a device puts on a launch.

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

impl Limits {
    /// The limits of an H100 or H200.
    #[doc(hidden)]
    pub const HOPPER: Self = Self {
        threads_per_block: 1024,
        block: [1024, 1024, 64],
        grid: [(1 << 31) - 1, 65_535, 65_535],
        parameter_bytes: 32_764,
        shared_bytes: 227 * 1024,
        local_bytes: 512 * 1024,
    };
}
