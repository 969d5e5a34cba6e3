//! Questions about the shape of a body, which several passes ask.

use crate::ir::*;

/// Whether no path reaches the end of `body`.
pub fn diverges(body: &[Stmt]) -> bool {
    body.last().is_some_and(|last| match &last.kind {
        StmtKind::If { then, otherwise, .. } => diverges(otherwise) && diverges(then),
        StmtKind::Block { label, body } => diverges(body) && count(body, &StmtKind::Break(*label)) == 0,
        StmtKind::Loop { label, body } => count(body, &StmtKind::Break(*label)) == 0,
        kind => kind.is_jump(),
    })
}

/// How often `jump` occurs in `body`, at any depth.
pub fn count(body: &[Stmt], jump: &StmtKind) -> usize {
    let mut found = 0;
    walk(body, &mut |stmt| found += usize::from(stmt.kind.jumps_as(jump)));
    found
}

/// How deep bodies nest inside `body`.
pub fn height(body: &[Stmt]) -> usize {
    let mut most = 0;
    for stmt in body {
        stmt.kind.bodies().for_each(|inner| most = most.max(1 + height(inner)));
    }
    most
}

/// The cells that `body` sets at any depth, each once.
pub fn cells_set(body: &[Stmt]) -> Vec<Cell> {
    let mut cells = Vec::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Set(cell, _) = stmt.kind {
            cells.push(cell);
        }
    });
    cells.sort_unstable();
    cells.dedup();
    cells
}
