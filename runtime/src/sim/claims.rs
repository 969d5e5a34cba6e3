//! Checks `uniform(..)`: the threads of a block that reach one on the same passes must bring the same numbers.
//!
//! No thread waits here. The first to come leaves its numbers behind, for later ones to be compared with.

use super::code::Pc;
use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use super::trail::{Passes, Words};
use crate::lean::Table;

/// Bounds the memory that a long loop with no barrier takes: a claim is kept until at least this many newer ones are
/// made. Warps take turns, so it has by then been seen by every warp that is in the loop.
const GENERATION: usize = 1 << 17;

/// What a thread, by its number in the block, stated to be uniform.
#[derive(Clone)]
pub struct Claim {
    pub thread: usize,
    pub words: Words,
}

/// The claims of one block. A key is the passes and then the instruction, which determines the loops.
#[derive(Default)]
pub struct Claims {
    newer: Table<Words, Claim>,
    older: Table<Words, Claim>,
}

impl Claims {
    /// For when no thread can come to an earlier claim: at a barrier, and at the start of a block.
    pub fn clear(&mut self) {
        if !self.newer.entries().is_empty() || !self.older.entries().is_empty() {
            *self = Self::default();
        }
    }

    /// Compares the `values` of some lanes of a warp with those of the first thread to get here. Gives two that differ.
    pub fn check(
        &mut self,
        (pc, passes): (Pc, &Passes),
        warp: usize,
        lanes: Lanes,
        values: &[&Row],
    ) -> Result<(), Box<[Claim; 2]>> {
        let claim = |lane| {
            let mut words = Words::new();
            for row in values {
                words.push(row[lane]);
            }
            Claim { thread: warp * WARP_SIZE + lane, words }
        };
        if self.newer.entries().len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        let mut key = passes.clone();
        key.push(pc as u64);
        let first = match self.older.get(&key) {
            Some(first) => first,
            None => self.newer.get_or_insert_with(key, || claim(lanes.lowest())),
        };
        for (row, &word) in values.iter().zip(&first.words) {
            for_lanes!(lane in lanes => if row[lane] != word {
                return Err(Box::new([first.clone(), claim(lane)]));
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_outlives_a_generation_of_newer_ones_and_memory_stays_bounded() {
        let (mut claims, last) = (Claims::default(), 2 * GENERATION as u64);
        let mut state = |warp, pass, word| {
            let checked = claims.check((7, &Passes::from_slice(&[pass])), warp, Lanes::first(2), &[&[word; WARP_SIZE]]);
            checked.map_err(|pair| pair.map(|claim| (claim.thread, claim.words[0])))
        };
        (0..=last).for_each(|pass| assert_eq!(state(0, pass, pass), Ok(())));
        for pass in [last - GENERATION as u64, last] {
            assert_eq!(state(1, pass, pass), Ok(()));
            assert_eq!(state(1, pass, 3), Err([(0, pass), (32, 3)]));
        }
        assert_eq!(claims.older.entries().len() + claims.newer.entries().len(), GENERATION + 1);
    }
}
