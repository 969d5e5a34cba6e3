//! Pointers as words: a region in the high bits, and an offset into it in the low ones.
//!
//! Arithmetic never changes the region, and no host address is ever part of a word. So a pointer may be kept wherever
//! a number may, and whatever bits it has, it can be checked.

use warpsmith_compiler::ir::RegionId;

pub const OFFSET_BITS: u32 = 44;

/// The highest offset, at which arithmetic saturates. No access there is valid.
pub const MAX_OFFSET: u64 = (1 << OFFSET_BITS) - 1;

/// The high bits of pointers into `region`. Zero is left for null.
pub fn tag(region: RegionId) -> usize {
    region.index() + 1
}

/// A pointer to the start of `region`, or null if the region's tag does not fit.
pub fn start_of(region: RegionId) -> u64 {
    (tag(region) as u64).checked_mul(1 << OFFSET_BITS).unwrap_or(0)
}

/// Moves a pointer over elements of one size.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    size: u64,
    /// The highest index whose distance is an offset.
    limit: u64,
}

impl Stride {
    pub fn new(size: u64) -> Self {
        Self { size, limit: MAX_OFFSET.checked_div(size).unwrap_or(u64::MAX) }
    }

    #[inline(always)]
    pub fn advance(self, pointer: u64, index: u64) -> u64 {
        let offset = if index > self.limit { MAX_OFFSET } else { (pointer & MAX_OFFSET) + index * self.size };
        (pointer & !MAX_OFFSET) | if offset > MAX_OFFSET { MAX_OFFSET } else { offset }
    }
}
