//! Forward dataflow analysis over structured control flow, with one lattice value for each cell.
//!
//! The state is never copied. An undo log lets the walk back out of a branch, and lets each path into a join merge only
//! the cells that changed since the previous path. So a walk costs the number of statements times their nesting depth.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::ir::{Cell, Label};

/// A point where paths meet.
#[derive(Clone, Copy, PartialEq)]
pub enum JoinPoint {
    /// The end of the innermost `If`.
    EndIf,
    Break(Label),
    Continue(Label),
}

struct Join<T> {
    point: JoinPoint,
    /// The length of the log when this was opened.
    start: usize,
    /// The log up to here is accounted for in `merged`.
    cursor: usize,
    entered: bool,
    reached: bool,
    merged: FxHashMap<Cell, T>,
}

pub struct Flow<T> {
    /// Whether any path leads to the current point.
    pub reachable: bool,
    state: IndexVec<Cell, T>,
    /// Cells that may have changed, each with its earlier value.
    log: Vec<(Cell, T)>,
    joins: Vec<Join<T>>,
    /// The last scan of the log that met each cell.
    seen: IndexVec<Cell, usize>,
    scan: usize,
}

impl<T: Copy + PartialEq> Flow<T> {
    pub fn new(state: IndexVec<Cell, T>) -> Self {
        Self { reachable: true, seen: index_vec![0; state.len()], state, log: Vec::new(), joins: Vec::new(), scan: 0 }
    }

    pub fn get(&self, cell: Cell) -> T {
        self.state[cell]
    }

    pub fn set(&mut self, cell: Cell, value: T) {
        let old = std::mem::replace(&mut self.state[cell], value);
        if old != value {
            self.log.push((cell, old));
        }
    }

    /// Enters a statement that ends at `point`.
    pub fn open(&mut self, point: JoinPoint) {
        let (start, entered) = (self.log.len(), self.reachable);
        self.joins.push(Join { point, start, cursor: start, entered, reached: false, merged: FxHashMap::default() });
    }

    /// Ends the current path at `point`. Where a cell differs, `meet` gets the earlier paths' value and this one's.
    pub fn arrive(&mut self, point: JoinPoint, mut meet: impl FnMut(T, T) -> T) {
        if !std::mem::take(&mut self.reachable) {
            return;
        }
        let Some(join) = self.joins.iter_mut().rfind(|join| join.point == point) else { return };
        self.scan += 1;
        for &(cell, old) in &self.log[join.cursor..] {
            if std::mem::replace(&mut self.seen[cell], self.scan) != self.scan {
                let now = self.state[cell];
                let merged = join.merged.entry(cell).or_insert_with(|| if join.reached { old } else { now });
                if *merged != now {
                    *merged = meet(*merged, now);
                }
            }
        }
        join.cursor = self.log.len();
        join.reached = true;
    }

    /// Goes back to the state at the innermost `open`, to start another path from there.
    pub fn rewind(&mut self) {
        let Some(&Join { start, entered, .. }) = self.joins.last() else { return };
        self.scan += 1;
        // One entry stays for each cell, because undoing is a change too for a join that saw the newer value.
        let mut kept = start;
        for at in start..self.log.len() {
            let (cell, old) = self.log[at];
            if std::mem::replace(&mut self.seen[cell], self.scan) != self.scan {
                self.state[cell] = old;
                self.log[kept] = (cell, old);
                kept += 1;
            }
        }
        self.log.truncate(kept);
        self.joins.iter_mut().for_each(|join| join.cursor = join.cursor.min(start));
        self.reachable = entered;
    }

    /// Continues from the innermost open point, with what the paths to it have in common.
    pub fn close(&mut self) {
        self.rewind();
        let Some(join) = self.joins.pop() else { return };
        // `rewind` left each of these cells in the log.
        join.merged.into_iter().for_each(|(cell, value)| self.state[cell] = value);
        self.reachable = join.reached;
    }
}
