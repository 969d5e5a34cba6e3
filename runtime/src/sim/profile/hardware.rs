//! What one warp request costs on an NVIDIA GPU.
//!
//! Every access is aligned to its width, a power of two of at most 16 bytes. So two accesses of one request either are
//! the same or do not overlap, and none straddles a sector.

use super::counts::{GlobalCounts, SharedCounts};
use crate::sim::lanes::WARP_SIZE;

const SECTOR_BYTES: u64 = 32;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

/// The address of each lane that takes part.
pub type Addresses = [Option<u64>; WARP_SIZE];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    /// A read-modify-write.
    Update,
}

pub fn global(addresses: &Addresses, width: u64) -> GlobalCounts {
    let mut touched: Vec<u64> = addresses.iter().flatten().copied().collect();
    touched.sort_unstable();
    touched.dedup();
    let fewest_sectors = (touched.len() as u64 * width).div_ceil(SECTOR_BYTES);
    touched.dedup_by_key(|address| *address / SECTOR_BYTES);
    GlobalCounts { requests: u64::from(!touched.is_empty()), sectors: touched.len() as u64, fewest_sectors }
}

pub fn shared(addresses: &Addresses, width: u64, direction: Direction) -> SharedCounts {
    // The banks serve 128 bytes at once, so wide accesses go by halves or quarters of the warp.
    let mut lanes = (BANKS * BANK_BYTES / width.max(BANK_BYTES)) as usize;
    if direction == Direction::Load && (is_paired(addresses, 1) || is_paired(addresses, 2)) {
        lanes *= 2;
    }
    let mut counts = SharedCounts::default();
    for passes in addresses.chunks(lanes).map(|part| passes(part, width, direction)).filter(|&passes| passes > 0) {
        counts.requests = 1;
        counts.passes += passes;
        counts.conflicts += passes - 1;
    }
    counts
}

/// Whether each lane has the same address as lane `lane ^ distance`, where both take part. Such pairs share a result.
fn is_paired(addresses: &Addresses, distance: usize) -> bool {
    (0..WARP_SIZE).all(|lane| addresses[lane].zip(addresses[lane ^ distance]).is_none_or(|(a, b)| a == b))
}

/// The wavefronts that `lanes` take: the most words that they need from any one bank.
fn passes(lanes: &[Option<u64>], width: u64, direction: Direction) -> u64 {
    let words_of = |address: &u64| address / BANK_BYTES..(address + width).div_ceil(BANK_BYTES);
    let mut words: Vec<u64> = lanes.iter().flatten().flat_map(words_of).collect();
    // Updates of one word must take turns.
    if direction != Direction::Update {
        words.sort_unstable();
        words.dedup();
    }
    let mut banks = [0; BANKS as usize];
    words.iter().for_each(|word| banks[(word % BANKS) as usize] += 1);
    banks.into_iter().max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(width: u64, index: impl Fn(u64) -> u64) -> (u64, u64) {
        let counts = shared(&std::array::from_fn(|lane| Some(index(lane as u64) * width)), width, Direction::Load);
        (counts.passes, counts.conflicts)
    }

    #[test]
    fn sixteen_byte_accesses_go_by_quarter_warps() {
        assert_eq!(cost(16, |lane| lane), (4, 0));
        assert_eq!(cost(16, |lane| lane * 2), (8, 4));
        assert_eq!(cost(16, |lane| lane * 8), (32, 28));
        assert_eq!(cost(16, |lane| lane / 2), (2, 0));
    }
}
