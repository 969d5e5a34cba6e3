//! If-conversion: turns a small branch that chooses values into a `Select`, and an `If` in an `If` into an `And`.
//!
//! ```text
//! if c { x <- a }              =>    v = Select(c, a, b)
//! else { x <- b }                    x <- v
//!
//! if c { if d { .. } }         =>    if And(c, d) { .. }
//! ```
//!
//! Only reads of cells, and cheap integer and `Bool` operations that are defined for all operands, are moved ahead of
//! their condition.

use std::mem::take;

use crate::ir::*;

/// The most statements in an arm that is flattened.
const MAX_ARM: usize = 8;

pub fn run(kernel: &mut Kernel) -> bool {
    let mut body = take(&mut kernel.body);
    let changed = rewrite(kernel, &mut body);
    kernel.body = body;
    changed
}

fn rewrite(kernel: &mut Kernel, body: &mut Body) -> bool {
    let mut changed = false;
    for mut stmt in take(body) {
        stmt.kind.bodies_mut().for_each(|inner| changed |= rewrite(kernel, inner));
        if let StmtKind::If { cond, then, otherwise } = &mut stmt.kind {
            if choose(kernel, *cond, then, otherwise, stmt.loc, body) {
                changed = true;
                continue;
            }
            changed |= otherwise.is_empty() && conjoin(kernel, cond, then, stmt.loc, body);
        }
        body.push(stmt);
    }
    changed
}

fn can_run_early(kernel: &Kernel, stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Let(_, Op::Read(_)) => true,
        StmtKind::Let(_, Op::Binary(Binary::Div | Binary::Rem, ..)) => false,
        StmtKind::Let(value, _) => kernel[*value].ty.is_integer() || kernel[*value].ty == Scalar::Bool,
        _ => false,
    }
}

/// What `arm` leaves in each cell, in order of cell, if it does nothing else.
fn outcome(kernel: &Kernel, arm: &[Stmt]) -> Option<Vec<(Cell, Operand)>> {
    if arm.len() > MAX_ARM {
        return None;
    }
    let mut sets: Vec<(Cell, Operand)> = Vec::new();
    for stmt in arm {
        match stmt.kind {
            StmtKind::Set(cell, _) | StmtKind::Let(_, Op::Read(cell)) if sets.iter().any(|set| set.0 == cell) => {
                return None;
            }
            // A `Select` between pointers would hide their regions from the later stages.
            StmtKind::Set(cell, operand) if kernel[cell].ty != Scalar::Ptr => sets.push((cell, operand)),
            _ if can_run_early(kernel, stmt) => {}
            _ => return None,
        }
    }
    sets.sort_by_key(|set| set.0);
    Some(sets)
}

/// Flattens arms that set the same cells. An update on one side only, such as `if c { n += 1 }`, reads best as it is.
fn choose(
    kernel: &mut Kernel,
    cond: Operand,
    then: &mut Body,
    otherwise: &mut Body,
    loc: LocId,
    out: &mut Body,
) -> bool {
    let Some((yes, no)) = outcome(kernel, then).zip(outcome(kernel, otherwise)) else { return false };
    if !yes.iter().map(|set| set.0).eq(no.iter().map(|set| set.0)) {
        return false;
    }
    out.extend(then.drain(..).chain(otherwise.drain(..)).filter(|stmt| matches!(stmt.kind, StmtKind::Let(..))));
    for ((cell, a), (_, b)) in yes.into_iter().zip(no) {
        let chosen = kernel.compute(Op::Select(cond, a, b), loc, out);
        out.push(Stmt::new(StmtKind::Set(cell, chosen), loc));
    }
    true
}

/// Turns `If a { If b { .. } }` into `If a & b { .. }`.
fn conjoin(kernel: &mut Kernel, cond: &mut Operand, then: &mut Body, loc: LocId, out: &mut Body) -> bool {
    let [before @ .., Stmt { kind: StmtKind::If { cond: second, then: inner, otherwise }, .. }] = &mut then[..] else {
        return false;
    };
    if !otherwise.is_empty() || before.len() > MAX_ARM || !before.iter().all(|stmt| can_run_early(kernel, stmt)) {
        return false;
    }
    let (second, inner) = (*second, take(inner));
    then.pop();
    out.append(then);
    *cond = kernel.compute(Op::Binary(Binary::And, *cond, second), loc, out);
    *then = inner;
    true
}
