//! Checks `uniform(..)`: the threads of a block that reach one on the same passes must bring the same numbers.
//!
//! No thread waits here. The first to come leaves its numbers behind, for later ones to be compared with.

use std::collections::BTreeMap;

use super::trail::{Passes, Words};
use crate::sim::code::{Pass, Pc};
use crate::sim::lanes::{Lanes, Row, WARP_SIZE, for_lanes};

/// Bounds the memory that a long loop with no barrier takes. The claims that come earliest in the program go first, so
/// a warp that lags by more than this is still compared once it gets to the rest.
const MAX_CLAIMS: usize = 1 << 18;

/// What a thread, by its number in the block, stated to be uniform.
#[derive(Clone)]
pub struct Claim {
    pub thread: usize,
    pub words: Words,
}

/// The claims of one block. A key is each loop's head and pass and then the instruction, which sorts by age.
#[derive(Default)]
pub struct Claims(BTreeMap<Words, Claim>);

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
        let claim = |lane| {
            let mut words = Words::new();
            for row in values {
                words.push(row[lane]);
            }
            Claim { thread: warp * WARP_SIZE + lane, words }
        };
        if self.0.len() > MAX_CLAIMS {
            self.0.pop_first();
        }
        let mut key = Words::new();
        for (pass, &count) in loops.iter().zip(passes) {
            key.push(pass.head as u64);
            key.push(count);
        }
        key.push(pc as u64);
        let first = self.0.entry(key).or_insert_with(|| claim(lanes.lowest()));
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
    use crate::sim::code::Source;

    #[test]
    fn a_warp_that_lags_past_the_limit_is_compared_with_the_claims_that_are_left() {
        let (mut claims, loops) = (Claims::default(), [Pass { head: 3, count: Source::Uniform(0) }]);
        let mut state = |warp: usize, pass| {
            let place = (7, &loops[..], &Passes::from_slice(&[pass]));
            claims.check(place, warp, Lanes::first(1), &[&[warp as u64; WARP_SIZE]]).is_ok()
        };
        let passes = MAX_CLAIMS as u64 + 100;
        assert!((0..passes).all(|pass| state(0, pass)));
        assert_eq!((0..passes).find(|&pass| !state(1, pass)), Some(100));
        assert_eq!(claims.0.len(), MAX_CLAIMS);
    }
}
