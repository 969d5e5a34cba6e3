//! The cost model of thread coarsening.
//!
//! A thread that loads a few bytes and ends cannot keep the memory system busy: by Little's law, a multiprocessor needs
//! some 32 bytes in flight for each thread that it holds. Coarsening gives it those, starts fewer blocks, and loads once
//! what the members share. It loses where it takes too many registers, or leaves too few threads.

use crate::ir::{Axis, Kernel, LocId, MAX_ALIGN};
use crate::passes::coarsen::Tally;
use crate::request::Config;
use crate::target::Target;

/// A grid with fewer blocks along y is coarsened along x.
pub const FEWEST_ROWS_OF_BLOCKS: usize = 16;

/// The bytes of distinct buffers that one thread should be moving, and the factor that is enough without wide accesses.
const BYTES_IN_FLIGHT: u64 = 48;
const MOST_NARROW: u32 = 8;
const MOST_WIDE: u32 = 16;

/// The most registers that the members' loads may fill, and the most instructions that they may run between them.
const MOST_LOADED_WORDS: u64 = 128;
const MOST_STATEMENTS: u64 = 1280;

/// Members with at most this many instructions, whose loops load only what they share, need few registers each.
const SHORT_LOOP: u64 = 24;

/// With fewer blocks for each multiprocessor, those that get one more than the others hold up a long launch.
const FEWEST_TURNS: u64 = 8;

/// Why a larger factor would not be faster.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    EnoughInFlight,
    EnoughShared,
    Registers,
    NothingShared,
    PartedLoop(LocId),
}

impl Limit {
    pub fn describe(self, code: &Kernel) -> String {
        match self {
            Self::EnoughInFlight => "each has enough memory accesses in flight".to_owned(),
            Self::EnoughShared => "more would share little more work".to_owned(),
            Self::Registers => "the work of more would take too many registers".to_owned(),
            Self::NothingShared => "they would share too few of the loads in their loops".to_owned(),
            Self::PartedLoop(loc) => format!("the length of the loop at {} may differ between them", code[loc]),
        }
    }
}

/// No launch of fewer threads is coarsened.
#[inline]
pub fn fewest_threads(target: &Target) -> u64 {
    2 * target.resident_threads()
}

/// Whether the members should be neighbours along x. A warp's store must then still cover whole lines.
pub fn suits_neighbours(tally: &Tally, factor: u32) -> bool {
    let is_one_store = |&(bytes, is_written): &(u64, bool)| !is_written || bytes * u64::from(factor) <= MAX_ALIGN;
    tally.unmerged == 0 && !tally.merged.is_empty() && tally.streams.values().all(is_one_store)
}

/// The factor for a grid of any size. `has_totals` says that the members' atomics to a fixed address become one.
pub fn best_factor(tally: &Tally, has_totals: bool, suits_neighbours: &dyn Fn(u32) -> bool) -> (u32, Limit) {
    if let Some(loc) = tally.parted_loop {
        return (1, Limit::PartedLoop(loc));
    }
    let (wanted, limit) = if tally.has_fused_loop {
        match (tally.shared_loop_loads, tally.own_loop_loads) {
            (shared, own) if shared == 0 || own > 2 * shared => (1, Limit::NothingShared),
            (_, 0) if tally.statements <= SHORT_LOOP => (MOST_WIDE, Limit::EnoughShared),
            _ => (4, Limit::EnoughShared),
        }
    } else if has_totals || tally.merged_atomics > 0 {
        (MOST_WIDE, Limit::EnoughShared)
    } else {
        // Loads from one buffer mostly overlap those of other threads, as in a stencil. Stores never do.
        let loaded = tally.streams.values().map(|&(bytes, is_written)| if is_written { 0 } else { bytes });
        let bytes = (loaded.sum::<u64>() + tally.stored_bytes).max(1);
        let wanted = (1 << (BYTES_IN_FLIGHT / bytes).clamp(1, MOST_WIDE.into()).ilog2()) as u32;
        // A nearby factor whose accesses merge beats one whose accesses do not.
        let merging = [if wanted == 2 { 4 } else { wanted }, wanted / 2]
            .into_iter()
            .find(|&factor| factor >= 4 && suits_neighbours(factor));
        (merging.unwrap_or(wanted.min(MOST_NARROW)), Limit::EnoughInFlight)
    };
    let room = (MOST_LOADED_WORDS / tally.loaded_words.max(1)).min(MOST_STATEMENTS / tally.statements.max(1)).max(1);
    if room < wanted.into() { (1 << room.ilog2(), Limit::Registers) } else { (wanted, limit) }
}

/// The factor for a launch. It is `best`, 1, or one between, so that all sizes share three variants.
#[inline]
pub fn fitted(best: u32, tally: &Tally, config: Config, axis: Axis, target: &Target) -> u32 {
    let blocks = config.grid.iter().fold(1u64, |blocks, &side| blocks.saturating_mul(side as u64));
    let filling = target.resident_threads().div_ceil(config.block.iter().product::<usize>() as u64);
    let least = if tally.has_fused_loop {
        (2 * filling).max(FEWEST_TURNS * u64::from(target.multiprocessors))
    } else {
        filling
    };
    let fits = |&factor: &u32| {
        factor <= best && blocks / u64::from(factor) >= least && config.grid[axis as usize] >= 4 * factor as usize
    };
    [best, (best / 4).max(2)].into_iter().find(fits).unwrap_or(1)
}
