//! Removes the statements that nothing observable depends on.
//!
//! Everything is dead until shown to be needed, so cells and branches that only feed themselves go too.

use crate::analysis::reaching::{Content, Sources};
use crate::ir::*;

enum Need {
    Stmt(u32),
    Content(u32),
}

struct Needed {
    /// In the order of `walk`.
    stmts: std::vec::IntoIter<bool>,
    values: Vec<bool>,
}

pub fn run(kernel: &mut Kernel) -> bool {
    let mut needed = mark(&Sources::of(kernel));
    sweep(&mut kernel.body, &mut needed)
}

fn is_always_needed(kind: &StmtKind) -> bool {
    // A `Loop` is not here, because it may never end.
    !matches!(
        kind,
        StmtKind::Let(..)
            | StmtKind::Set(..)
            | StmtKind::Load { .. }
            | StmtKind::If { .. }
            | StmtKind::Block { .. }
            | StmtKind::For(_)
    )
}

fn mark(sources: &Sources) -> Needed {
    let mut stmts = vec![false; sources.stmts.len()];
    let mut contents = vec![false; sources.contents.len()];
    let mut values = vec![false; sources.definition.len()];
    let roots = (0..).zip(&sources.stmts).filter(|(_, (kind, _))| is_always_needed(kind));
    let mut pending: Vec<Need> = roots.map(|(index, _)| Need::Stmt(index)).collect();
    while let Some(need) = pending.pop() {
        match need {
            Need::Stmt(index) if !std::mem::replace(&mut stmts[index as usize], true) => {
                let (kind, parent) = sources.stmts[index as usize];
                pending.extend(parent.map(Need::Stmt));
                kind.for_each_operand(&mut |operand| {
                    if let Operand::Value(value) = operand {
                        values[value.index()] = true;
                        pending.extend(sources.definition[value.index()].map(Need::Stmt));
                        pending.extend(sources.read[value.index()].map(Need::Content));
                    }
                });
            }
            Need::Content(index) if !std::mem::replace(&mut contents[index as usize], true) => {
                match sources.contents[index as usize] {
                    Content::Unset(_) => {}
                    Content::Set(stmt) => pending.push(Need::Stmt(stmt)),
                    Content::Either(a, b, _) => pending.extend([a, b].map(Need::Content)),
                }
            }
            _ => {}
        }
    }
    Needed { stmts: stmts.into_iter(), values }
}

fn sweep(body: &mut Body, needed: &mut Needed) -> bool {
    let mut changed = false;
    body.retain_mut(|stmt| {
        let keep = needed.stmts.next() != Some(false);
        changed |= !keep;
        stmt.kind.bodies_mut().for_each(|inner| changed |= sweep(inner, needed));
        if let StmtKind::Effect(result, _) = &mut stmt.kind {
            result.take_if(|value| !needed.values[value.index()]);
        }
        keep
    });
    changed
}
