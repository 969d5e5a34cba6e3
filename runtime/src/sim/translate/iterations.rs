//! Counts the passes of loops and marks the work in them, for `trail` and `claims`.
//!
//! A loop whose barriers and warp operations lie on every path through it needs neither, and so costs nothing extra.

use warpsmith_compiler::ir::{Binary, Effect, Scalar, Stmt, StmtKind, walk};

use super::Translator;
use crate::sim::code::{Instruction, Pass, Register, Source, Uniform};
use crate::sim::pure::Pure;

impl Translator<'_> {
    /// Comes just before the head of a loop. Gives the register that counts its passes, if it needs one.
    pub(super) fn enter_loop(&mut self, body: &[Stmt]) -> Option<Register> {
        if !self.scopes.iter().any(|scope| scope.is_loop) {
            self.tracked = may_skip_meeting(body).then_some(self.meetings.len());
        }
        let claims = |kind: &StmtKind| matches!(kind, StmtKind::Effect(_, Effect::Uniform(_)));
        if !(self.tracked.is_some() && holds(body, is_meeting) || holds(body, claims)) {
            return None;
        }
        let (count, zero) = (self.register(), self.uniform(Uniform::Word(0)));
        self.pure(count, Pure::COPY, &[zero]);
        self.passes.push(Pass { head: self.code.instructions.len(), count: Source::Register(count) });
        Some(count)
    }

    /// Comes just before the `Repeat` of a loop, with what `enter_loop` gave.
    pub(super) fn leave_loop(&mut self, count: Option<Register>) {
        if let Some(count) = count {
            let one = self.uniform(Uniform::Word(1));
            let add = Pure::binary(Binary::Add, Scalar::U64);
            self.pure(count, add, &[Source::Register(count), one]);
            self.passes.pop();
        }
        if !self.scopes.iter().any(|scope| scope.is_loop) {
            self.tracked = None;
        }
    }

    pub(super) fn mark_work(&mut self) {
        if let Some(first) = self.tracked {
            self.emit(Instruction::Work { passes: self.passes[..].into(), behind: self.meetings[first..].into() });
        }
    }
}

/// Whether this leaves a trace. Computing, looking at memory and checking are how a thread finds that it has no work.
pub fn is_work(kind: &StmtKind) -> bool {
    use Effect::{Atomic, AtomicStore, CompareSwap, Print};
    matches!(
        kind,
        StmtKind::Store { .. }
            | StmtKind::Effect(_, Atomic { .. } | CompareSwap { .. } | AtomicStore { .. } | Print { .. })
    )
}

fn is_meeting(kind: &StmtKind) -> bool {
    use Effect::{Ballot, Barrier, BarrierCount, MatchAny, Shuffle, WarpReduce, WarpSync};
    matches!(
        kind,
        StmtKind::Effect(
            _,
            Barrier | BarrierCount(_) | WarpSync | Ballot(_) | Shuffle { .. } | MatchAny(_) | WarpReduce(..)
        )
    )
}

/// Whether a thread could get to the end of this loop's body without attending one of its meetings.
fn may_skip_meeting(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| stmt.kind.bodies().any(|inner| holds(inner, is_meeting)))
        || holds(body, is_meeting) && holds(body, |kind| matches!(kind, StmtKind::Continue(_)))
}

fn holds(body: &[Stmt], is: fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    walk(body, &mut |stmt| found |= is(&stmt.kind));
    found
}
