//! Jump threading: merges an `If` into the one before it, when the path through the first decides the second's
//! condition.
//!
//! ```text
//! if c { some <- true }              if c { some <- true; A }
//! else { some <- false }       =>    else { some <- false; B }
//! s = some                           s = some
//! if s { A } else { B }
//! ```
//!
//! Lowering leaves this shape for `a && b` and for a match on a fresh `Option`. Only reads, the test itself and lone
//! jumps are ever duplicated.

use crate::analysis::control::{diverges, height};
use crate::ir::*;

/// The most statements between the two `If`s, and the furthest that a path is searched for a set.
const WINDOW: usize = 64;

/// The end of one path through the first `If`.
struct Path {
    /// The arm taken at each nested `If`.
    route: Vec<usize>,
    /// The second condition on this path.
    outcome: Option<bool>,
}

/// The statements between the two `If`s, and the condition that they lead to.
struct Test<'a> {
    lets: &'a [Stmt],
    cond: Operand,
}

/// Tries to merge `If cond { arms }` into the last `If` of `out`. On success `arms` are used up.
pub fn into_previous(
    kernel: &mut Kernel,
    out: &mut Body,
    cond: Operand,
    arms: [&mut Body; 2],
    loc: LocId,
    depth: usize,
) -> bool {
    let between = out.iter().rev().take(WINDOW).take_while(|stmt| matches!(stmt.kind, StmtKind::Let(..))).count();
    let Some(first) = out.len().checked_sub(between + 1) else { return false };
    let test = Test { lets: &out[first + 1..], cond };
    if between == 0 || !test.is_cheap() {
        return false;
    }
    let Some(paths) = test.paths_through(kernel, &out[first].kind) else { return false };
    let copies = |holds: bool| paths.iter().filter(|path| path.outcome != Some(!holds)).count();
    let deepest = paths.iter().map(|path| path.route.len()).max().unwrap_or(0);
    let fits = |arm: &Body, holds| {
        (copies(holds) <= 1 || is_copyable(arm)) && depth + deepest + 1 + height(arm) <= MAX_NESTING
    };
    if !fits(arms[0], true) || !fits(arms[1], false) {
        return false;
    }

    // Later statements may use the values in between, so each path leaves its own in a cell.
    let mut lets = out.split_off(first + 1);
    let mut carried = Vec::new();
    for stmt in &mut lets {
        if let StmtKind::Let(value, op) = &mut stmt.kind {
            let Variable { ty, name } = kernel[*value].clone();
            let name = name.or_else(|| if let Op::Read(cell) = *op { kernel[cell].name.clone() } else { None });
            let cell = kernel.new_cell(ty, name);
            carried.push((*value, std::mem::replace(op, Op::Read(cell)), cell, stmt.loc));
        }
    }
    let mut arms = arms.map(std::mem::take);
    let mut take_arm = |holds: bool| {
        let arm = &mut arms[usize::from(!holds)];
        if is_copyable(arm) { arm.clone() } else { std::mem::take(arm) }
    };
    for path in paths {
        let mut tail = Vec::new();
        let mut renamed = Vec::new();
        for (value, op, cell, loc) in &carried {
            let copy = kernel.new_value(kernel[*value].ty, kernel[*value].name.clone());
            renamed.push((Operand::from(*value), Operand::from(copy)));
            let kinds = [StmtKind::Let(copy, op.clone()), StmtKind::Set(*cell, copy.into())];
            tail.extend(kinds.map(|kind| Stmt::new(kind, *loc)));
        }
        match path.outcome {
            Some(holds) => tail.extend(take_arm(holds)),
            None => tail.push(Stmt::new(StmtKind::If { cond, then: take_arm(true), otherwise: take_arm(false) }, loc)),
        }
        walk_mut(&mut tail, &mut |Stmt { kind, .. }| {
            kind.for_each_operand_mut(&mut |operand| substitute(operand, &renamed))
        });
        if let Some(end) = follow(out, &path.route) {
            end.extend(tail);
        }
    }
    out.extend(lets);
    true
}

fn is_copyable(arm: &[Stmt]) -> bool {
    matches!(arm, [] | [Stmt { kind: StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return, .. }])
}

fn substitute(operand: &mut Operand, table: &[(Operand, Operand)]) {
    if let Some(&(_, to)) = table.iter().find(|(from, _)| from == operand) {
        *operand = to;
    }
}

fn follow<'a>(body: &'a mut Body, route: &[usize]) -> Option<&'a mut Body> {
    route.iter().try_fold(body, |body, &arm| body.last_mut()?.kind.bodies_mut().nth(arm))
}

/// The constant that the straight-line code at the end of `body` leaves in `cell`.
fn last_constant(body: &[Stmt], cell: Cell) -> Option<u64> {
    let mut run = body.iter().rev().take(WINDOW).take_while(|stmt| stmt.kind.bodies().next().is_none());
    run.find_map(|stmt| match stmt.kind {
        StmtKind::Set(set, operand) if set == cell => Some(operand.word()),
        _ => None,
    })?
}

impl Test<'_> {
    /// Whether the statements only read cells, and compare or negate what they read.
    fn is_cheap(&self) -> bool {
        self.lets.iter().all(|stmt| match stmt.kind {
            StmtKind::Let(_, Op::Binary(op, ..)) => op.is_comparison(),
            StmtKind::Let(_, Op::Read(_) | Op::Unary(Unary::Not, _) | Op::Cast(..)) => true,
            _ => false,
        })
    }

    /// The condition, if the sets at the end of `body` decide it.
    fn after(&self, kernel: &Kernel, body: &[Stmt]) -> Option<bool> {
        let mut known = Vec::new();
        for stmt in self.lets {
            let StmtKind::Let(value, op) = &stmt.kind else { return None };
            let mut op = op.clone();
            op.for_each_operand_mut(&mut |operand| substitute(operand, &known));
            if let Some(word) = if let Op::Read(cell) = op { last_constant(body, cell) } else { fold(&op) } {
                known.push((Operand::from(*value), Operand::Const(Const { ty: kernel[*value].ty, word })));
            }
        }
        known.iter().find(|(value, _)| *value == self.cond)?.1.word().map(|word| word != 0)
    }

    /// The paths that reach the end of `kind`, if it is an `If` and one of them decides the condition.
    fn paths_through(&self, kernel: &Kernel, kind: &StmtKind) -> Option<Vec<Path>> {
        let StmtKind::If { then, otherwise, .. } = kind else { return None };
        let mut paths = Vec::new();
        for (index, arm) in [then, otherwise].into_iter().enumerate().filter(|(_, arm)| !diverges(arm)) {
            let nested = arm.last().and_then(|last| self.paths_through(kernel, &last.kind));
            for mut path in nested.unwrap_or_else(|| vec![Path { route: Vec::new(), outcome: self.after(kernel, arm) }])
            {
                path.route.insert(0, index);
                paths.push(path);
            }
        }
        paths.iter().any(|path| path.outcome.is_some()).then_some(paths)
    }
}
