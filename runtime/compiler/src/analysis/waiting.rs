//! Finds the loops that may wait for another thread, which rely on independent thread scheduling.
//!
//! Before sm_70 the lanes of a warp share a program counter, so a lane that spins can keep the one that it waits for
//! from ever running. A loop counts as waiting if an atomic's result decides when it ends. Three kinds get on by
//! themselves, and do not count: retrying a compare-and-swap with the value last seen, drawing numbers from a counter,
//! and probing one place after another.
//!
//! Barriers and warp operations need nothing more, since a lane that leaves them behind is made to exit on the spot.

use std::collections::HashSet;

use crate::ir::{Atomic, Binary, Cell, Effect, Label, LocId, Op, Operand, Stmt, StmtKind, Value, walk};

/// The first loop in `body` that may wait.
pub fn first_wait(body: &[Stmt]) -> Option<LocId> {
    let mut first = None;
    walk(body, &mut |stmt| {
        let waits = match &stmt.kind {
            _ if first.is_some() => false,
            StmtKind::Loop { label, body } => waits(body, *label, None),
            StmtKind::For(counted) => waits(&counted.body, counted.label, Some(counted.counter)),
            _ => false,
        };
        first = first.or(waits.then_some(stmt.loc));
    });
    first
}

fn waits(body: &[Stmt], label: Label, counter: Option<Value>) -> bool {
    let (mut atomics, mut moving, mut reads) = (Vec::new(), Dependents::default(), HashSet::new());
    moving.values.extend(counter);
    walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Effect(result, effect) => match *effect {
            Effect::Atomic { ptr, .. } | Effect::CompareSwap { ptr, .. } => atomics.push((*result, effect, ptr)),
            Effect::AtomicLoad { ptr, .. } => {
                atomics.push((*result, effect, ptr));
                reads.extend(result.map(Operand::Value));
            }
            _ => {}
        },
        StmtKind::Let(value, Op::Read(_)) => _ = reads.insert(Operand::Value(*value)),
        StmtKind::Set(cell, _) => _ = moving.cells.insert(*cell),
        StmtKind::For(counted) => _ = moving.values.insert(counted.counter),
        _ => {}
    });
    if atomics.is_empty() {
        return false;
    }
    moving.close(body);

    let mut news = Dependents::default();
    for &(result, effect, ptr) in &atomics {
        let Some(result) = result else { continue };
        let gets_on = match *effect {
            // A look-back scan moves on only once its flag is set.
            Effect::AtomicLoad { .. } => counter.is_some() && moving.has(ptr),
            _ if moving.has(ptr) => true,
            // A semaphore also puts back what it could not take.
            Effect::Atomic { op: Atomic::Add, value, .. } => {
                value.word() != Some(0) && !atomics.iter().any(|other| other.2 == ptr && other.0 != Some(result))
            }
            Effect::CompareSwap { expected, .. } if reads.contains(&expected) => {
                news.retries.extend([(result.into(), expected), (expected, result.into())]);
                false
            }
            _ => false,
        };
        news.values.extend((!gets_on).then_some(result));
    }
    // Cutting a pass short does not make a counted loop any longer.
    news.close(body).iter().any(|jump| counter.is_none() || *jump != Jump::Continue(label))
}

#[derive(PartialEq)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

/// What depends on some values and cells, by data or by control.
#[derive(Default)]
struct Dependents {
    values: HashSet<Value>,
    cells: HashSet<Cell>,
    /// The pairs whose comparison says only whether a retry succeeded, and so depends on nothing.
    retries: HashSet<(Operand, Operand)>,
}

impl Dependents {
    fn has(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Value(value) if self.values.contains(&value))
    }

    /// Adds all that follows in a loop's `body`, and gives the jumps out of it that a dependent decides.
    fn close(&mut self, body: &[Stmt]) -> Vec<Jump> {
        loop {
            let known = self.values.len() + self.cells.len();
            let jumps = self.spread(body, false);
            if known == self.values.len() + self.cells.len() {
                return jumps;
            }
        }
    }

    /// `guarded` says that a dependent decides whether `body` runs. Gives the jumps out of `body` that one decides.
    fn spread(&mut self, body: &[Stmt], guarded: bool) -> Vec<Jump> {
        let mut jumps = Vec::new();
        for Stmt { kind, .. } in body {
            let (guarded, mut depends) = (guarded || !jumps.is_empty(), false);
            kind.for_each_operand(&mut |operand| depends |= self.has(operand));
            match *kind {
                StmtKind::Let(_, Op::Binary(Binary::Eq | Binary::Ne, a, b)) if self.retries.contains(&(a, b)) => {}
                StmtKind::Let(value, Op::Read(cell)) if self.cells.contains(&cell) => _ = self.values.insert(value),
                StmtKind::Let(value, _) | StmtKind::Effect(Some(value), _) if depends => _ = self.values.insert(value),
                StmtKind::Load { ref values, .. } if depends => self.values.extend(values),
                StmtKind::Set(cell, _) if depends || guarded => _ = self.cells.insert(cell),
                StmtKind::Break(label) if guarded => jumps.push(Jump::Break(label)),
                StmtKind::Continue(label) if guarded => jumps.push(Jump::Continue(label)),
                StmtKind::Return if guarded => jumps.push(Jump::Return),
                _ => {
                    let own = match *kind {
                        StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } => Some(label),
                        StmtKind::For(ref counted) => Some(counted.label),
                        _ => None,
                    };
                    let ends_here =
                        |jump: &Jump| matches!(*jump, Jump::Break(to) | Jump::Continue(to) if Some(to) == own);
                    for inner in kind.bodies() {
                        jumps
                            .extend(self.spread(inner, depends || guarded).into_iter().filter(|jump| !ends_here(jump)));
                    }
                }
            }
        }
        jumps
    }
}
