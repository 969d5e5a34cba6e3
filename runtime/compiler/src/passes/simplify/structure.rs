//! Control-flow simplification: fewer jumps, fewer labels, and values in the widest scope that they can have.
//!
//! ```text
//! '0: block {
//!   A                                A
//!   if c { B; break '0 }       =>    if c { B } else { C }
//!   C
//! }
//! ```
//!
//! In the normal form no `If` has an empty first arm, and an arm that jumps is a guard: `if c { jump }; rest`.

use std::mem::take;

use super::jump_threading;
use crate::analysis::control::{count, diverges, height};
use crate::ir::*;

/// A block with more exits than this reads better as it is than as a staircase of `else`s.
const MAX_ELSE_CHAIN: usize = 32;

struct Tidier<'a> {
    kernel: &'a mut Kernel,
    changed: bool,
}

pub fn run(kernel: &mut Kernel) -> bool {
    let mut body = take(&mut kernel.body);
    let mut tidier = Tidier { changed: strip_tail(&mut body, &StmtKind::Return), kernel };
    tidier.body(&mut body, 0);
    tidier.kernel.body = body;
    tidier.changed
}

/// Removes `jump` wherever the end of `body` would be reached without it.
fn strip_tail(body: &mut Body, jump: &StmtKind) -> bool {
    let popped = body.pop_if(|last| last.kind.jumps_as(jump)).is_some();
    match body.last_mut().map(|last| &mut last.kind) {
        Some(kind @ (StmtKind::If { .. } | StmtKind::Block { .. })) => {
            kind.bodies_mut().fold(popped, |changed, inner| strip_tail(inner, jump) | changed)
        }
        _ => popped,
    }
}

/// If `body` ends in a block or loop, turns each `exit` inside that into the equivalent `Break` of it.
fn shorten_exits(body: &mut Body, exit: &StmtKind) -> bool {
    let (label, inner) = match body.last_mut().map(|last| &mut last.kind) {
        Some(StmtKind::Block { label, body } | StmtKind::Loop { label, body }) => (*label, body),
        Some(StmtKind::For(counted)) => (counted.label, &mut counted.body),
        _ => return false,
    };
    let mut changed = false;
    walk_mut(inner, &mut |Stmt { kind, .. }| {
        if kind.jumps_as(exit) {
            (*kind, changed) = (StmtKind::Break(label), true);
        }
    });
    changed
}

/// How many of the `exit`s in a statement `remove_exits` can remove. `is_last` says that the statement is the last of a
/// body whose end leads to the same point as `exit`.
fn removable(kind: &StmtKind, is_last: bool, exit: &StmtKind) -> usize {
    match kind {
        StmtKind::If { then, otherwise, .. } if is_last || (otherwise.is_empty() && diverges(then)) => {
            removable_in(then, exit) + removable_in(otherwise, exit)
        }
        _ => usize::from(kind.jumps_as(exit)),
    }
}

fn removable_in(body: &[Stmt], exit: &StmtKind) -> usize {
    body.iter().enumerate().map(|(at, stmt)| removable(&stmt.kind, at + 1 == body.len(), exit)).sum()
}

/// Turns each `If c { ..; exit }; rest` into `If c { .. } else { rest }`.
fn remove_exits(body: &mut Body, exit: &StmtKind) {
    let len = body.len();
    for at in (0..len).rev() {
        if removable(&body[at].kind, at + 1 == len, exit) == 0 {
            continue;
        }
        let rest = body.split_off(at + 1);
        if let StmtKind::If { then, otherwise, .. } = &mut body[at].kind {
            remove_exits(then, exit);
            remove_exits(otherwise, exit);
            otherwise.extend(rest);
        } else {
            body.pop();
        }
    }
}

impl Tidier<'_> {
    fn body(&mut self, body: &mut Body, depth: usize) {
        let mut stmts = std::mem::replace(body, Vec::with_capacity(body.len())).into_iter();
        for Stmt { kind, loc, .. } in stmts.by_ref() {
            match kind {
                StmtKind::If { cond, mut then, mut otherwise } => {
                    self.body(&mut then, depth + 1);
                    self.body(&mut otherwise, depth + 1);
                    if jump_threading::into_previous(self.kernel, body, cond, [&mut then, &mut otherwise], loc, depth) {
                        self.changed = true;
                    } else {
                        self.branch(cond, then, otherwise, loc, body);
                    }
                }
                StmtKind::Block { label, body: inner } => self.block(label, inner, loc, depth, body),
                StmtKind::Loop { label, body: mut inner } => {
                    self.loop_body(label, &mut inner, depth);
                    let once = diverges(&inner) && count(&inner, &StmtKind::Continue(label)) == 0;
                    self.changed |= once;
                    let kind = if once {
                        StmtKind::Block { label, body: inner }
                    } else {
                        StmtKind::Loop { label, body: inner }
                    };
                    body.push(Stmt::new(kind, loc));
                }
                StmtKind::For(mut counted) => {
                    self.loop_body(counted.label, &mut counted.body, depth);
                    body.push(Stmt::new(StmtKind::For(counted), loc));
                }
                kind => body.push(Stmt::new(kind, loc)),
            }
            if diverges(body) {
                break;
            }
        }
        self.changed |= stmts.len() > 0;
    }

    fn loop_body(&mut self, label: Label, body: &mut Body, depth: usize) {
        self.changed |= strip_tail(body, &StmtKind::Continue(label));
        self.body(body, depth + 1);
    }

    fn branch(&mut self, mut cond: Operand, mut then: Body, mut otherwise: Body, loc: LocId, out: &mut Body) {
        let swap = match (diverges(&then), diverges(&otherwise)) {
            (true, true) => otherwise.len() < then.len(),
            (false, false) => then.is_empty(),
            (_, otherwise_diverges) => otherwise_diverges,
        };
        if swap {
            cond = self.kernel.compute(Op::Unary(Unary::Not, cond), loc, out);
            std::mem::swap(&mut then, &mut otherwise);
        }
        let rest = if diverges(&then) { take(&mut otherwise) } else { Vec::new() };
        self.changed |= swap || !rest.is_empty();
        if !then.is_empty() {
            out.push(Stmt::new(StmtKind::If { cond, then, otherwise }, loc));
        }
        out.extend(rest);
    }

    fn block(&mut self, label: Label, mut body: Body, loc: LocId, depth: usize, out: &mut Body) {
        let exit = StmtKind::Break(label);
        self.changed |= strip_tail(&mut body, &exit);
        self.body(&mut body, depth + 1);
        self.changed |= shorten_exits(&mut body, &exit);
        let exits = count(&body, &exit);
        let fits = || exits <= MAX_ELSE_CHAIN && depth + exits + height(&body) <= MAX_NESTING;
        if exits > 0 && exits == removable_in(&body, &exit) && fits() {
            remove_exits(&mut body, &exit);
        }
        // What comes before the first exit need not be in the block.
        let first = body.iter().position(|stmt| count(std::slice::from_ref(stmt), &exit) > 0);
        self.changed |= first != Some(0);
        out.extend(body.drain(..first.unwrap_or(body.len())));
        if !body.is_empty() {
            out.push(Stmt::new(StmtKind::Block { label, body }, loc));
        }
    }
}
