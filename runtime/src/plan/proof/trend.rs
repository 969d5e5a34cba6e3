//! How a loop appears to change each of its cells, judged by the look of its assignments. This only guides guesses.

use super::dependence::Definitions;
use crate::ir::{Binary, Cell, Label, Op, Operand, Stmt, StmtKind, walk};
use crate::lean::Map;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// One assignment adds or subtracts `by`: on every pass, if `is_certain`.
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
pub fn trends(definitions: &Definitions<'_>, label: Label, body: &[Stmt]) -> Map<Cell, Trend> {
    let (mut trends, mut may_skip) = (Map::<Cell, Trend>::default(), false);
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Continue(target) => may_skip |= target == label,
        StmtKind::Set(cell, operand) => {
            let is_certain = !may_skip && is_on_main_path(body, stmt);
            let new = trend(definitions, cell, operand, is_certain);
            let both = match trends.get(&cell) {
                Some(old) if old.direction() == new.direction() => new.direction(),
                Some(_) => Trend::Unknown,
                None => new,
            };
            trends.insert(cell, both);
        }
        _ => {}
    });
    trends
}

/// Whether only branches that leave the loop lie between the start of `body` and `wanted`.
fn is_on_main_path(body: &[Stmt], wanted: &Stmt) -> bool {
    let leaves =
        |arm: &[Stmt]| arm.last().is_some_and(|last| matches!(last.kind, StmtKind::Break(_) | StmtKind::Return));
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            ((leaves(otherwise) || leaves(body)) && is_on_main_path(then, wanted))
                || (leaves(then) && is_on_main_path(otherwise, wanted))
        }
        _ => std::ptr::eq(stmt, wanted),
    })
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
