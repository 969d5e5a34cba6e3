//! Check hoisting: moves a check that stays up to the one before it, so that one test and one branch serve both.
//!
//! ```text
//! check i < len                      j = Add(i, 1)
//! a = load x[i]                      check i < len
//! j = Add(i, 1) [Small]        =>    check j < len
//! check j < len                      a = load x[i]
//! b = load x[j]                      b = load x[j]
//! ```
//!
//! The loads can then be in flight together. Checks keep their order, and pass only loads, arithmetic and assignments to
//! cells, so a thread reports the same fault and has written the same memory by then.
//!
//! What a check needs moves ahead of the earlier checks, which it may have relied on. So it loses its facts, and a load
//! or a division by a variable never moves.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// The most checks that are brought together. All their operands are in registers at once.
const LARGEST_GROUP: usize = 8;

pub fn run(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    rewrite(kernel, &mut body);
    kernel.body = body;
}

fn rewrite(kernel: &Kernel, body: &mut Body) {
    body.iter_mut().flat_map(|stmt| stmt.kind.bodies_mut()).for_each(|inner| rewrite(kernel, inner));
    let is_kept = |kind: &StmtKind| matches!(kind, StmtKind::Check { .. }) && !kernel.is_unchecked(kind);
    if body.iter().filter(|stmt| is_kept(&stmt.kind)).nth(1).is_none() {
        return;
    }
    // The latest checks, and the statements since, which a later check may pass.
    let (mut group, mut passed) = (Body::new(), Body::new());
    for stmt in std::mem::take(body) {
        match stmt.kind {
            StmtKind::Let(..) | StmtKind::Load { .. } | StmtKind::Set(..) if !group.is_empty() => passed.push(stmt),
            _ if is_kept(&stmt.kind) => {
                match needed(kernel, &stmt, &passed).filter(|_| group.len() < LARGEST_GROUP) {
                    Some(needed) => {
                        let is_needed =
                            |stmt: &mut Stmt| stmt.kind.results().iter().any(|value| needed.contains(value));
                        body.extend(passed.extract_if(.., is_needed).map(|moved| Stmt { fact: None, ..moved }));
                    }
                    None => body.extend(group.drain(..).chain(passed.drain(..))),
                }
                group.push(stmt);
            }
            _ => body.extend(group.drain(..).chain(passed.drain(..)).chain([stmt])),
        }
    }
    body.extend(group.into_iter().chain(passed));
}

/// The values that `check` is computed from, if all those that `passed` defines can be computed ahead of it.
fn needed(kernel: &Kernel, check: &Stmt, passed: &[Stmt]) -> Option<FxHashSet<Value>> {
    let (mut values, mut cells) = (FxHashSet::default(), FxHashSet::default());
    check.kind.for_each_operand(&mut |operand| values.extend(operand.value()));
    for Stmt { kind, .. } in passed.iter().rev() {
        match *kind {
            StmtKind::Set(cell, _) if cells.contains(&cell) => return None,
            _ if !kind.results().iter().any(|value| values.contains(value)) => {}
            StmtKind::Let(_, Op::Read(cell)) => _ = cells.insert(cell),
            StmtKind::Let(_, ref op) if is_always_defined(kernel, op) => {
                op.for_each_operand(&mut |operand| values.extend(operand.value()));
            }
            _ => return None,
        }
    }
    Some(values)
}

fn is_always_defined(kernel: &Kernel, op: &Op) -> bool {
    let Op::Binary(Binary::Div | Binary::Rem, _, divisor) = *op else { return true };
    let ty = kernel.type_of(divisor);
    ty.is_float() || divisor.word().is_some_and(|word| ty.integer(word) > 0)
}
