//! Checks `uniform(..)`: the threads of a block that reach one on the same passes must bring the same numbers.
//!
//! No thread waits here. The first to come leaves its numbers behind, for later ones to be compared with.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::code::{Pass, Pc};
use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use super::trail::Passes;

/// Bounds the memory that a long loop with no barrier takes. Warps take turns, so the oldest claims have by then
/// been seen by every warp that is in the loop.
const MAX_CLAIMS: usize = 1 << 18;

/// What a thread, by its number in the block, stated to be uniform.
#[derive(Clone)]
pub struct Claim {
    pub thread: usize,
    pub words: SmallVec<[u64; 2]>,
}

/// The claims of one block. A key is each loop's head and pass and then the instruction, which sorts by age.
#[derive(Default)]
pub struct Claims(BTreeMap<SmallVec<[u64; 5]>, Claim>);

impl Claims {
    /// For when no thread can come to an earlier claim: at a barrier, and at the start of a block.
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0.clear();
        }
    }

    /// Compares the `values` of some lanes of a warp with those of the first thread to get here. Gives two that differ.
    pub fn check(
        &mut self,
        (pc, loops, passes): (Pc, &[Pass], &Passes),
        warp: usize,
        lanes: Lanes,
        values: &[&Row],
    ) -> Result<(), Box<[Claim; 2]>> {
        let claim =
            |lane| Claim { thread: warp * WARP_SIZE + lane, words: values.iter().map(|row| row[lane]).collect() };
        if self.0.len() > MAX_CLAIMS {
            self.0.pop_first();
        }
        let key = loops.iter().zip(passes).flat_map(|(pass, &count)| [pass.head as u64, count]).chain([pc as u64]);
        let first = self.0.entry(key.collect()).or_insert_with(|| claim(lanes.lowest()));
        for (row, &word) in values.iter().zip(&first.words) {
            for_lanes!(lane in lanes => if row[lane] != word {
                return Err(Box::new([first.clone(), claim(lane)]));
            });
        }
        Ok(())
    }
}
