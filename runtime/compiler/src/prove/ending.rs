//! Termination analysis: proves that a `Loop` ends, by finding a ranking function over its cells.
//!
//! A cell is *steady* if it is monotonic: no iteration raises it, or none lowers it. A type has only so many values, so
//! a loop ends if every path round it strictly moves some steady cell. That need not be the same cell on each path: a
//! binary search either raises `low` or lowers `high`. So paths that were joined in the body are split again here.

use smallvec::SmallVec;

use super::budget::Work;
use super::constraints::{Effort, Path};
use super::form::Form;
use super::interpreter::{AbstractInterpreter, Known};
use crate::ir::Scalar;

/// How many nested joins are split into their incoming paths.
const DEEPEST_SPLIT: u32 = 3;

/// A set of strict moves: bit `2 * i` says that cell `i` falls, and the next that it rises. Only 32 cells fit.
type Moves = u64;

/// A point where a thread takes one of two paths. Values with the same fork all arrive by the same path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fork {
    /// A join, identified by the number of choices made before it.
    Join(usize),
    /// A `Select`, identified by the [place](AbstractInterpreter::place) of its condition.
    Select(u32),
}

/// A number that a join or a `Select` made from two others, like a phi node.
pub struct Choice {
    /// An index into [`AbstractInterpreter::numbers`].
    pub number: u32,
    pub fork: Fork,
    pub ways: [(Path, Known); 2],
}

/// What one iteration does to a cell.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub ty: Scalar,
    pub before: &'a Form,
    pub after: Known,
    /// Whether the cell is halved. That `n / 2 < n` may follow only from a guard on `n / 2`, which needs more effort.
    pub halves: bool,
}

/// What the paths round a loop that have been seen so far do to its cells.
pub struct Progress {
    /// The moves that no path so far may reverse.
    steady: Moves,
    /// For each path, the moves that it is sure to make.
    ways: SmallVec<[Moves; 4]>,
}

impl Progress {
    pub fn new() -> Self {
        Self { steady: Moves::MAX, ways: SmallVec::new() }
    }

    pub fn ends(&self) -> bool {
        self.ways.iter().all(|moves| moves & self.steady != 0)
    }
}

impl AbstractInterpreter<'_> {
    /// Adds to `progress` the paths that reach the back edge with `path`. Calls for one loop must list the same cells.
    pub fn go_round(&mut self, progress: &mut Progress, path: Path, changes: &[Change<'_>]) {
        self.split_ways(progress, path, &changes[..changes.len().min(Moves::BITS as usize / 2)], DEEPEST_SPLIT);
    }

    fn split_ways(&mut self, progress: &mut Progress, path: Path, changes: &[Change<'_>], depth: u32) {
        let (mut steady, mut moves) = (0, 0);
        for (index, change) in changes.iter().enumerate().take_while(|_| self.budget.afford(Work::Statement).is_some())
        {
            let after = self.resolve(path, change.after, change.ty).form;
            let falling = if change.halves { Effort::Thorough } else { Effort::Quick };
            let directions = [(&after, change.before, falling), (change.before, &after, Effort::Quick)];
            for (side, (lower, higher, effort)) in directions.into_iter().enumerate() {
                let bit = progress.steady & 1 << (2 * index + side);
                let Some(excess) = lower.minus(higher).filter(|_| bit != 0) else { continue };
                let most = self.constraints.highest(path, &excess, -1, effort);
                steady |= if most <= 0 { bit } else { 0 };
                moves |= if most < 0 { bit } else { 0 };
            }
        }
        let may_split = moves == 0 && depth > 0 && !self.budget.is_spent();
        // The newest choice is split first, since its inputs may themselves be older choices.
        let choices = changes.iter().filter(|_| may_split).filter_map(|change| self.choice(change.after));
        let Some(&Choice { fork, ways, .. }) = choices.max_by_key(|choice| choice.number) else {
            progress.steady &= steady;
            return progress.ways.push(moves);
        };
        for (side, (path, _)) in ways.into_iter().enumerate() {
            let on_this_way = |change: &Change<'_>| match self.choice(change.after) {
                Some(choice) if choice.fork == fork => choice.ways[side].1,
                _ => change.after,
            };
            let changes: SmallVec<[_; 4]> =
                changes.iter().map(|change| Change { after: on_this_way(change), ..*change }).collect();
            self.split_ways(progress, path, &changes, depth - 1);
        }
    }

    fn choice(&self, known: Known) -> Option<&Choice> {
        let Known::Number(number) = known else { return None };
        self.choices.binary_search_by_key(&number, |choice| choice.number).ok().map(|index| &self.choices[index])
    }
}
