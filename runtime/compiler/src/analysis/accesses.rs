//! The summary of a launch's memory accesses: for each, its region, affine offset, guard and barrier interval.
//!
//! A *barrier interval* is a set of statements that threads of one block can be running at the same time. It starts at
//! the top of the kernel or behind a barrier, and intervals are merged wherever their paths meet, on a loop's back edge
//! too. So if two threads of a block make accesses in different intervals, a barrier lies between them. It orders the
//! two unless the earlier thread exits without arriving.

use std::fmt;

use index_vec::{IndexVec, index_vec};

use super::affine::{Affine, Forms};
use super::pointers::Pointers;
use crate::ir::{For, Kernel, Label, LocId, Memory, Operand, RegionId, Scalar, Stmt, StmtKind};
use crate::request::Request;

index_vec::define_index_type! { pub struct IntervalId = u32; }
index_vec::define_index_type! { pub struct GuardId = u32; }

pub struct Access {
    pub loc: LocId,
    pub memory: Memory,
    pub is_atomic: bool,
    /// The region and the offset there in bytes, if the pointer is known to lead into just one.
    pub place: Option<(RegionId, Affine)>,
    /// `None` for inline PTX.
    pub bytes: Option<u64>,
    pub interval: IntervalId,
    /// The innermost of the conditions that [`Accesses::guard`] lists.
    guard: Option<GuardId>,
}

/// Something that is true whenever a thread makes an access.
#[derive(Clone, Copy)]
pub enum Condition<'k> {
    Is(Operand, bool),
    /// The counter is one of those that this loop visits.
    Counts(&'k For),
}

pub struct Accesses<'k> {
    kernel: &'k Kernel,
    /// In program order.
    pub list: Vec<Access>,
    /// Each condition, with the one that held before it.
    conditions: IndexVec<GuardId, (Condition<'k>, Option<GuardId>)>,
}

impl<'k> Accesses<'k> {
    pub fn new(kernel: &'k Kernel, request: &Request<'_>) -> Self {
        let mut survey = Survey {
            found: Self { kernel, list: Vec::new(), conditions: IndexVec::new() },
            pointers: Pointers::new(kernel),
            forms: Forms::new(kernel, request),
            merged: index_vec![IntervalId::new(0)],
            jumps: Vec::new(),
        };
        survey.body(&kernel.body, IntervalId::new(0), None);
        for index in 0..survey.found.list.len() {
            survey.found.list[index].interval = survey.find(survey.found.list[index].interval);
        }
        survey.found
    }

    /// What is known to hold at `access`, the latest first: enclosing branches and loops, checks and early exits.
    pub fn guard(&self, access: &Access) -> impl Iterator<Item = Condition<'k>> {
        std::iter::successors(access.guard, |&id| self.conditions[id].1).map(|id| self.conditions[id].0)
    }
}

struct Survey<'k> {
    found: Accesses<'k>,
    pointers: Pointers,
    forms: Forms<'k>,
    /// A union-find forest: an earlier interval that each has been merged with, or else itself.
    merged: IndexVec<IntervalId, IntervalId>,
    /// For each enclosing label, the interval of its `Break`s so far, and for a loop that of its head.
    jumps: Vec<(Label, Option<IntervalId>, IntervalId)>,
}

impl<'k> Survey<'k> {
    /// Gives the interval at the end of `body`, unless no path gets there.
    fn body(&mut self, body: &'k [Stmt], mut now: IntervalId, mut guard: Option<GuardId>) -> Option<IntervalId> {
        for stmt in body {
            self.record(stmt, now, guard);
            match &stmt.kind {
                StmtKind::Effect { effect, .. } if effect.properties().is_barrier() => {
                    now = self.merged.push(self.merged.next_idx());
                }
                StmtKind::Check { ok, .. } => guard = self.assume(Condition::Is(*ok, true), guard),
                StmtKind::If { cond, then, otherwise } => {
                    let [yes, no] = [true, false].map(|holds| self.assume(Condition::Is(*cond, holds), guard));
                    let ends = [self.body(then, now, yes), self.body(otherwise, now, no)];
                    guard = match ends {
                        [Some(_), None] => yes,
                        [None, Some(_)] => no,
                        _ => guard,
                    };
                    now = self.join(ends[0], ends[1])?;
                }
                StmtKind::Block { label, body } => {
                    let (end, breaks) = self.scope(*label, body, now, guard);
                    now = self.join(end, breaks)?;
                }
                StmtKind::Loop { label, body } => {
                    let (end, breaks) = self.scope(*label, body, now, guard);
                    self.join(end, Some(now));
                    now = breaks?;
                }
                StmtKind::For(counted) => {
                    let inside = self.assume(Condition::Counts(counted), guard);
                    let (end, breaks) = self.scope(counted.label, &counted.body, now, inside);
                    let head = self.join(end, Some(now));
                    now = self.join(head, breaks)?;
                }
                StmtKind::Break(label) | StmtKind::Continue(label) => {
                    let at = self.jumps.iter().rposition(|open| open.0 == *label)?;
                    match stmt.kind {
                        StmtKind::Break(_) => self.jumps[at].1 = self.join(self.jumps[at].1, Some(now)),
                        _ => _ = self.join(Some(self.jumps[at].2), Some(now)),
                    }
                    return None;
                }
                StmtKind::Return | StmtKind::Fail { .. } => return None,
                _ => {}
            }
        }
        Some(now)
    }

    /// Gives the intervals at the end of `body` and at the `Break`s of its label.
    fn scope(
        &mut self,
        label: Label,
        body: &'k [Stmt],
        now: IntervalId,
        guard: Option<GuardId>,
    ) -> (Option<IntervalId>, Option<IntervalId>) {
        self.jumps.push((label, None, now));
        (self.body(body, now, guard), self.jumps.pop().and_then(|open| open.1))
    }

    fn record(&mut self, stmt: &Stmt, interval: IntervalId, guard: Option<GuardId>) {
        let kernel = self.found.kernel;
        let size = |operands: &[Operand]| operands.iter().map(|&operand| kernel.type_of(operand).size()).sum::<u64>();
        let loaded: u64 = stmt.kind.results().iter().map(|&value| kernel[value].ty.size()).sum();
        let (memory, operands, bytes) = match (&stmt.kind, stmt.kind.properties().and_then(|effect| effect.memory)) {
            (StmtKind::Load { ptr, .. }, _) => (Memory::Reads, std::slice::from_ref(ptr), Some(loaded)),
            (StmtKind::Store { ptr, values }, _) => (Memory::Writes, std::slice::from_ref(ptr), Some(size(values))),
            (StmtKind::Effect { operands, .. }, Some(Memory::Unknown)) => (Memory::Unknown, &operands[..], None),
            (&StmtKind::Effect { effect, ref operands, .. }, Some(memory)) => {
                (memory, &operands[..1], effect.generic_type(kernel, operands).map(Scalar::size))
            }
            _ => return,
        };
        let is_atomic = memory != Memory::Unknown && matches!(stmt.kind, StmtKind::Effect { .. });
        for &ptr in operands.iter().filter(|&&operand| kernel.type_of(operand) == Scalar::Ptr) {
            let place = self.pointers.place(ptr).map(|place| (place.region, self.forms.of(ptr)));
            self.found.list.push(Access { loc: stmt.loc, memory, is_atomic, place, bytes, interval, guard });
        }
    }

    fn assume(&mut self, condition: Condition<'k>, outer: Option<GuardId>) -> Option<GuardId> {
        Some(self.found.conditions.push((condition, outer)))
    }

    /// The interval where two paths meet. Either may be missing.
    fn join(&mut self, a: Option<IntervalId>, b: Option<IntervalId>) -> Option<IntervalId> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let (a, b) = (self.find(a), self.find(b));
        self.merged[a.max(b)] = a.min(b);
        Some(a.min(b))
    }

    fn find(&mut self, mut interval: IntervalId) -> IntervalId {
        while self.merged[interval] != interval {
            self.merged[interval] = self.merged[self.merged[interval]];
            interval = self.merged[interval];
        }
        interval
    }
}

/// One line for each access, with the names that the printed IR has.
impl fmt::Display for Accesses<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.kernel;
        for access @ Access { memory, place, bytes, .. } in &self.list {
            write!(
                f,
                "interval {}: {memory:?}{}",
                access.interval.index(),
                if access.is_atomic { " atomically" } else { "" }
            )?;
            bytes.iter().try_for_each(|bytes| write!(f, " {bytes} bytes"))?;
            if let Some((region, offset)) = place {
                write!(f, " at {} + {}", kernel.region_text(*region), offset.constant)?;
                offset
                    .terms
                    .iter()
                    .try_for_each(|(&value, factor)| write!(f, " + {factor} * {}", kernel.text(value.into())))?;
            }
            self.guard(access).try_for_each(|condition| match condition {
                Condition::Is(cond, holds) => {
                    write!(f, ", {} {}", if holds { "if" } else { "unless" }, kernel.text(cond))
                }
                Condition::Counts(counted) => write!(f, ", for {}", kernel.text(counted.counter.into())),
            })?;
            writeln!(f)?;
        }
        Ok(())
    }
}
