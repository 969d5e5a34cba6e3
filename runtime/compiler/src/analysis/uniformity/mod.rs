//! Answers each `AllLive` of a kernel, for one block shape.
//!
//! The answer is `true` where the group's threads can only arrive all together: no condition that differs between them
//! decides whether, or how often, they get there. Faults are ignored, since they leave the results unspecified.

mod spread;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use self::spread::{Fact, Spread, tabulate};
use crate::ir::{Direction, Effect, Group, Kernel, Label, Op, Operand, Shuffle, Stmt, StmtKind, Value, walk};

const WARP: usize = 32;

/// After this many passes over a kernel, every cell counts as differing between threads.
const PATIENCE: usize = 32;

/// The results of the `AllLive`s that give `true`.
pub fn all_live(kernel: &Kernel, block: [u32; 3]) -> BTreeSet<Value> {
    let threads = block.iter().product::<u32>() as usize;
    if !threads.is_multiple_of(WARP) {
        return BTreeSet::new();
    }
    let tables = tabulate(kernel, block);
    let mut acquires = false;
    walk(&kernel.body, &mut |stmt| {
        acquires |= matches!(
            stmt.kind,
            StmtKind::Effect(_, Effect::Fence(_) | Effect::Ptx { .. } | Effect::AtomicLoad { ordered: true, .. })
        );
    });
    let mut live = BTreeSet::new();
    for (group, size) in [(Group::Warp, WARP), (Group::Block, threads)] {
        let mut analysis = Analysis {
            kernel,
            group,
            is_one_warp: size == WARP,
            acquires,
            tabulated: FxHashMap::default(),
            values: vec![Fact::SAME; kernel.values.len()],
            cells: vec![Fact::ZERO; kernel.cells.len()],
            targets: Vec::new(),
            apart: TOGETHER,
            answers: BTreeMap::new(),
        };
        for (value, words) in &tables {
            analysis.tabulated.insert(*value, Fact::of_words(words, size));
        }
        // What is known of the cells is a guess until a whole pass bears it out.
        for pass in 0.. {
            if pass == PATIENCE {
                analysis.cells.fill(Fact::ANY);
            }
            let guess = analysis.cells.clone();
            analysis.apart = TOGETHER;
            analysis.body(&kernel.body, false);
            if analysis.cells == guess {
                break;
            }
        }
        live.extend(analysis.answers.into_iter().filter_map(|(value, all)| all.then_some(value)));
    }
    live
}

const TOGETHER: usize = usize::MAX;

struct Analysis<'k> {
    kernel: &'k Kernel,
    group: Group,
    is_one_warp: bool,
    /// Whether a write can be ordered between two threads' runs of one load. If not, they read the same or race.
    acquires: bool,
    tabulated: FxHashMap<Value, Fact>,
    /// Parameters keep their first entry.
    values: Vec<Fact>,
    cells: Vec<Fact>,
    /// The jumps that lead out of here, the farthest first.
    targets: Vec<StmtKind>,
    /// How many of `targets` are still open when the threads that have jumped meet the others again, plus one.
    /// It is zero if they never do.
    apart: usize,
    answers: BTreeMap<Value, bool>,
}

impl Analysis<'_> {
    fn fact(&self, operand: Operand) -> Fact {
        match operand {
            Operand::Value(value) => self.values[value.index()],
            Operand::Const(constant) => Fact::of_words(&[constant.word], 1),
        }
    }

    /// `split` says that an enclosing condition may hold for only some of the threads.
    fn body(&mut self, body: &[Stmt], split: bool) {
        let mut stated = Vec::new();
        for Stmt { kind, .. } in body {
            let together = !split && self.apart == TOGETHER;
            let mut same = true;
            kind.for_each_operand(&mut |operand| same &= self.fact(operand).is_same());
            match kind {
                StmtKind::Let(value, op) => {
                    self.values[value.index()] = match (self.tabulated.get(value), op) {
                        (Some(fact), _) => *fact,
                        (None, Op::Read(cell)) => self.cells[cell.index()],
                        (None, _) => Fact::of_op(self.kernel, op, |operand| self.fact(operand)),
                    };
                }
                StmtKind::Set(cell, operand) => {
                    let fact = if together { self.fact(*operand) } else { Fact::ANY };
                    self.cells[cell.index()] = self.cells[cell.index()].join(fact);
                }
                StmtKind::Load { values, .. } => {
                    values.iter().for_each(|value| self.values[value.index()] = Fact::same_if(same && !self.acquires));
                }
                StmtKind::Effect(_, Effect::Uniform(operands)) if together => {
                    for operand in operands {
                        let Operand::Value(value) = operand else { continue };
                        stated.push((*value, self.values[value.index()]));
                        self.values[value.index()].spread = Spread::Same;
                    }
                }
                StmtKind::Effect(Some(value), effect) => {
                    if *effect == Effect::AllLive(self.group) {
                        *self.answers.entry(*value).or_insert_with(|| true) &= together;
                    }
                    self.values[value.index()] = Fact::same_if(together && self.gives_the_same(effect));
                }
                StmtKind::If { then, otherwise, .. } => {
                    let split = split || !(same || only_fails(then) || only_fails(otherwise));
                    let before = self.apart;
                    self.body(then, split);
                    let after_then = std::mem::replace(&mut self.apart, before);
                    self.body(otherwise, split);
                    self.apart = self.apart.min(after_then);
                }
                StmtKind::Block { label, body } => self.within(StmtKind::Break(*label), |this| this.body(body, split)),
                StmtKind::Loop { label, body } => self.repeat(*label, body, split),
                StmtKind::For(counted) => {
                    let zeros = match counted.direction {
                        Direction::Up { step } => self.fact(counted.start).zeros.min(self.fact(step).zeros),
                        Direction::Down => 0,
                    };
                    self.values[counted.counter.index()] = Fact { zeros, ..Fact::same_if(same) };
                    self.repeat(counted.label, &counted.body, split || !same);
                }
                StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return if !together => {
                    let depth =
                        self.targets.iter().position(|target| target.jumps_as(kind)).map_or(0, |index| index + 1);
                    self.apart = self.apart.min(depth);
                }
                _ => {}
            }
        }
        // A statement of uniformity holds only on the paths through it.
        stated.into_iter().rev().for_each(|(value, fact)| self.values[value.index()] = fact);
    }

    fn gives_the_same(&self, effect: &Effect) -> bool {
        match *effect {
            Effect::BarrierCount(_) | Effect::AllLive(_) | Effect::OnGpu => true,
            Effect::Ballot(_) | Effect::WarpReduce(..) => self.is_one_warp,
            Effect::Shuffle { from, value, lane } => {
                self.fact(value).is_same() || (self.is_one_warp && from == Shuffle::Lane && self.fact(lane).is_same())
            }
            _ => false,
        }
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], split: bool) {
        self.within(StmtKind::Break(label), |this| {
            let together = !split && this.apart == TOGETHER;
            this.within(StmtKind::Continue(label), |this| this.body(body, split));
            // Those that leave in one pass are missing from the whole of the next.
            if together && this.apart != TOGETHER {
                this.within(StmtKind::Continue(label), |this| this.body(body, split));
            }
        });
    }

    /// Visits code that `jump` leads to the end of.
    fn within(&mut self, jump: StmtKind, visit: impl FnOnce(&mut Self)) {
        self.targets.push(jump);
        visit(self);
        if self.apart >= self.targets.len() {
            self.apart = TOGETHER;
        }
        self.targets.pop();
    }
}

/// Whether every thread that enters `body` faults.
fn only_fails(body: &[Stmt]) -> bool {
    matches!(body.last(), Some(Stmt { kind: StmtKind::Fail { .. }, .. }))
        && body.iter().all(|stmt| stmt.kind.bodies().next().is_none())
}
