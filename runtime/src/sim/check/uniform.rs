//! Checks `uniform(..)`: the threads of a block that reach one on the same iterations must bring the same numbers.
//!
//! No thread waits here. The first to come leaves its numbers behind, for later ones to be compared with.

use std::collections::BTreeMap;

use super::trail::{Iterations, Words};
use crate::sim::code::{LoopCounter, Pc};
use crate::sim::lanes::{Lanes, Row, WARP_SIZE, for_lanes};

/// Bounds the memory that a long loop with no barrier takes. The entries that come earliest in the program go first, so
/// a warp that lags by more than this is still compared once it gets to the rest.
const MAX_KEPT: usize = 1 << 18;

/// What a thread, by its number in the block, stated to be uniform.
#[derive(Clone)]
pub struct Stated {
    pub thread: usize,
    pub words: Words,
}

/// What the threads of one block have stated. A key is each loop's head and iteration and then the instruction, which sorts by age.
#[derive(Default)]
pub struct UniformCheck(BTreeMap<Words, Stated>);

impl UniformCheck {
    /// For when no thread can come to an earlier `uniform`: at a barrier, and at the start of a block.
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0.clear();
        }
    }

    /// Compares the `values` of some lanes of a warp with those of the first thread to get here. Gives two that differ.
    pub fn check(
        &mut self,
        (pc, loops, iterations): (Pc, &[LoopCounter], &Iterations),
        warp: usize,
        lanes: Lanes,
        values: &[&Row],
    ) -> Result<(), Box<[Stated; 2]>> {
        let stated = |lane| {
            let mut words = Words::new();
            for row in values {
                words.push(row[lane]);
            }
            Stated { thread: warp * WARP_SIZE + lane, words }
        };
        if self.0.len() > MAX_KEPT {
            self.0.pop_first();
        }
        let mut key = Words::new();
        for (counter, &count) in loops.iter().zip(iterations) {
            key.push(counter.head as u64);
            key.push(count);
        }
        key.push(pc as u64);
        let first = self.0.entry(key).or_insert_with(|| stated(lanes.lowest()));
        for (row, &word) in values.iter().zip(&first.words) {
            for_lanes!(lane in lanes => if row[lane] != word {
                return Err(Box::new([first.clone(), stated(lane)]));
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
    fn a_warp_that_lags_past_the_limit_is_compared_with_the_entries_that_are_left() {
        let (mut check, loops) = (UniformCheck::default(), [LoopCounter { head: 3, count: Source::Uniform(0) }]);
        let mut state = |warp: usize, iteration| {
            let place = (7, &loops[..], &Iterations::from_slice(&[iteration]));
            check.check(place, warp, Lanes::first(1), &[&[warp as u64; WARP_SIZE]]).is_ok()
        };
        let iterations = MAX_KEPT as u64 + 100;
        assert!((0..iterations).all(|iteration| state(0, iteration)));
        assert_eq!((0..iterations).find(|&iteration| !state(1, iteration)), Some(100));
        assert_eq!(check.0.len(), MAX_KEPT);
    }
}
