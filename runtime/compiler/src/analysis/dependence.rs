//! Data and control dependence: what a value is computed from, and what is computed from it.
//!
//! Both directions are flow-insensitive for cells: a read depends on every `Set` of its cell.

use std::collections::VecDeque;

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::control::cells_set;
use super::definitions::Definitions;
use crate::ir::{Binary, Cell, Label, Op, Operand, Stmt, StmtKind, Value};

/// For each value, the nearest one of some kind that it is computed from, or is.
pub struct Nearest(Vec<Option<Value>>);

impl Nearest {
    pub fn of(&self, operand: Operand) -> Option<Value> {
        self.0[operand.value()?.index()]
    }
}

impl Definitions<'_> {
    /// The backward slice of `roots`: marks them and all that they are computed from, as far back as loads, effects and
    /// floats. Gives the values that were not marked before.
    pub fn mark(&self, mut roots: Vec<Operand>, marked: &mut IndexVec<Value, bool>) -> Vec<Value> {
        let (mut found, mut followed) = (Vec::new(), self.kernel.per_cell(false));
        while let Some(operand) = roots.pop() {
            let Operand::Value(value) = operand else { continue };
            if self.kernel[value].ty.is_float() || std::mem::replace(&mut marked[value], true) {
                continue;
            }
            found.push(value);
            match self.statement(value).map(|stmt| &stmt.kind) {
                Some(&StmtKind::Let(_, Op::Read(cell))) if !std::mem::replace(&mut followed[cell], true) => {
                    roots.extend_from_slice(&self.stored[cell]);
                }
                Some(kind @ (StmtKind::Let(..) | StmtKind::For(_))) => kind.push_operands(&mut roots),
                _ => {}
            }
        }
        found
    }

    /// All that `operands` are computed from.
    pub fn origins(&self, operands: Vec<Operand>) -> Vec<Value> {
        self.mark(operands, &mut self.kernel.per_value(false))
    }

    /// Finds one of the [`origins`](Self::origins) of every value at once, by a breadth-first search from all that are
    /// wanted.
    pub fn nearest(&self, is_wanted: &dyn Fn(Value) -> bool) -> Nearest {
        // The graph's nodes are the values and then the cells.
        let first_cell = self.kernel.values.len();
        let mut users = vec![Vec::new(); first_cell + self.kernel.cells.len()];
        for Stmt { kind, .. } in self.statements.iter().rev() {
            let user = match kind {
                StmtKind::Let(..) | StmtKind::For(_) => kind.results()[0].index(),
                StmtKind::Set(cell, _) => first_cell + cell.index(),
                _ => continue,
            };
            if let StmtKind::Let(_, Op::Read(cell)) = kind {
                users[first_cell + cell.index()].push(user);
            }
            kind.for_each_operand(&mut |operand| match operand {
                Operand::Value(value) if !self.kernel[value].ty.is_float() => users[value.index()].push(user),
                _ => {}
            });
        }
        let mut nearest: Vec<_> = self.kernel.values.indices().map(|value| is_wanted(value).then_some(value)).collect();
        nearest.resize(users.len(), None);
        let mut queue: VecDeque<usize> = (0..first_cell).filter(|&node| nearest[node].is_some()).collect();
        while let Some(node) = queue.pop_front() {
            for &user in &users[node] {
                if nearest[user].is_none() {
                    nearest[user] = nearest[node];
                    queue.push_back(user);
                }
            }
        }
        Nearest(nearest)
    }

    /// Whether `value` comes straight from memory, another thread or a float.
    pub fn is_opaque(&self, value: Value) -> bool {
        match self.statement(value).map(|stmt| &stmt.kind) {
            Some(StmtKind::Let(_, Op::Cast(_, a) | Op::Bitcast(_, a) | Op::Binary(_, a, _))) => {
                self.kernel.type_of(*a).is_float()
            }
            Some(StmtKind::Load { .. } | StmtKind::Effect { .. }) => true,
            _ => false,
        }
    }
}

/// After this many rounds over a loop, every cell that it sets counts as dependent. That keeps the time linear.
const PATIENCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

/// The forward slice within one loop: what depends on some values and cells, by data or by control.
#[derive(Default)]
pub struct Dependents {
    pub values: FxHashSet<Value>,
    pub cells: FxHashSet<Cell>,
    /// Pairs whose test for equality does not count as depending on them.
    pub ignored: FxHashSet<(Operand, Operand)>,
}

impl Dependents {
    pub fn has(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.values.contains(&value))
    }

    /// Whether any operand of the statement is a dependent.
    pub fn feeds(&self, kind: &StmtKind) -> bool {
        let mut feeds = false;
        kind.for_each_operand(&mut |operand| feeds |= self.has(operand));
        feeds
    }

    /// Adds all that follows in a loop's `body`, and gives the jumps out of that body which a dependent decides.
    pub fn close(&mut self, body: &[Stmt]) -> Vec<Jump> {
        let mut rounds = 0;
        loop {
            rounds += 1;
            if rounds == PATIENCE {
                self.cells.extend(cells_set(body));
            }
            let known = self.cells.len();
            let jumps = self.spread(body, false);
            // Only a cell takes anything back to an earlier statement.
            if known == self.cells.len() {
                return jumps;
            }
        }
    }

    /// `guarded` says that a dependent decides whether `body` runs. Gives the jumps out of `body` that one decides.
    fn spread(&mut self, body: &[Stmt], guarded: bool) -> Vec<Jump> {
        let mut jumps = Vec::new();
        for Stmt { kind, .. } in body {
            let (guarded, depends) = (guarded || !jumps.is_empty(), self.feeds(kind));
            match *kind {
                StmtKind::Let(_, Op::Binary(Binary::Eq | Binary::Ne, a, b)) if self.ignored.contains(&(a, b)) => {}
                StmtKind::Let(value, Op::Read(cell)) if self.cells.contains(&cell) => _ = self.values.insert(value),
                StmtKind::Set(cell, _) if depends || guarded => _ = self.cells.insert(cell),
                StmtKind::Break(label) if guarded => jumps.push(Jump::Break(label)),
                StmtKind::Continue(label) if guarded => jumps.push(Jump::Continue(label)),
                StmtKind::Return if guarded => jumps.push(Jump::Return),
                _ => {
                    if depends {
                        self.values.extend(kind.results());
                    }
                    let own = match *kind {
                        StmtKind::Block { label, .. } => Some(label),
                        _ => kind.as_loop().map(|(label, _)| label),
                    };
                    let ends_here =
                        |jump: &Jump| matches!(*jump, Jump::Break(to) | Jump::Continue(to) if Some(to) == own);
                    for inner in kind.bodies() {
                        let exits = self.spread(inner, depends || guarded);
                        // Whatever decides how often a loop runs also decides what it leaves in its cells.
                        if !exits.is_empty() && kind.as_loop().is_some() {
                            self.cells.extend(cells_set(inner));
                        }
                        jumps.extend(exits.into_iter().filter(|jump| !ends_here(jump)));
                    }
                }
            }
        }
        jumps
    }
}
