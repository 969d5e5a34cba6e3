//! Induction variable recognition: how a loop appears to change each cell, judged by the syntax of its assignments.
//!
//! A trend only suggests a loop invariant, which [`loops`](super::loops) then checks. It need not be right.

use rustc_hash::FxHashMap;

use crate::analysis::definitions::Definitions;
use crate::ir::{Binary, Cell, Label, Op, Operand, Stmt, StmtKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// A single assignment adds or subtracts `by`. If `is_certain`, it does so on every iteration.
    Step {
        by: Operand,
        is_down: bool,
        is_certain: bool,
    },
    Doubling,
    Halving,
    Rising,
    Falling,
    Unknown,
}

impl Trend {
    pub fn is_geometric(self) -> bool {
        matches!(self, Self::Doubling | Self::Halving)
    }

    fn direction(self) -> Self {
        match self {
            Self::Step { is_down: false, .. } | Self::Doubling => Self::Rising,
            Self::Step { is_down: true, .. } | Self::Halving => Self::Falling,
            other => other,
        }
    }
}

/// Every cell that the body of loop `label` sets, at any depth.
pub fn trends(definitions: &Definitions<'_>, label: Label, body: &[Stmt]) -> FxHashMap<Cell, Trend> {
    let mut survey = Survey { definitions, label, trends: FxHashMap::default(), may_skip: false };
    survey.body(body, true);
    survey.trends
}

struct Survey<'a> {
    definitions: &'a Definitions<'a>,
    label: Label,
    trends: FxHashMap<Cell, Trend>,
    /// Whether a `Continue` of the loop has been seen.
    may_skip: bool,
}

impl Survey<'_> {
    /// `is_main` says that only branches that leave the loop lie between its start and `body`.
    fn body(&mut self, body: &[Stmt], is_main: bool) {
        let leaves =
            |arm: &[Stmt]| arm.last().is_some_and(|last| matches!(last.kind, StmtKind::Break(_) | StmtKind::Return));
        for Stmt { kind, .. } in body {
            match *kind {
                StmtKind::Continue(label) => self.may_skip |= label == self.label,
                StmtKind::Set(cell, operand) => {
                    let new = trend(self.definitions, cell, operand, is_main && !self.may_skip);
                    let both = match self.trends.get(&cell) {
                        Some(old) if old.direction() == new.direction() => new.direction(),
                        Some(_) => Trend::Unknown,
                        None => new,
                    };
                    self.trends.insert(cell, both);
                }
                StmtKind::If { ref then, ref otherwise, .. } => {
                    self.body(then, is_main && (leaves(otherwise) || leaves(body)));
                    self.body(otherwise, is_main && leaves(then));
                }
                _ => kind.bodies().for_each(|inner| self.body(inner, false)),
            }
        }
    }
}

fn trend(definitions: &Definitions<'_>, cell: Cell, operand: Operand, is_certain: bool) -> Trend {
    let Some(&Op::Binary(op, a, b)) = definitions.op(operand) else { return Trend::Unknown };
    let is_own = |operand| definitions.op(operand) == Some(&Op::Read(cell));
    let by = match op {
        _ if is_own(a) => b,
        Binary::Add | Binary::Mul | Binary::Min | Binary::Max | Binary::And if is_own(b) => a,
        _ => return Trend::Unknown,
    };
    match op {
        Binary::Add | Binary::Sub => Trend::Step { by, is_down: op == Binary::Sub, is_certain },
        Binary::Mul | Binary::Shl => Trend::Doubling,
        Binary::Div | Binary::Shr => Trend::Halving,
        Binary::Max => Trend::Rising,
        Binary::Min | Binary::And => Trend::Falling,
        _ => Trend::Unknown,
    }
}
