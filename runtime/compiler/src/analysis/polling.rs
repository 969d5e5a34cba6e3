//! Finds the loops that may wait for another thread, and so must leave if that thread has faulted.

use rustc_hash::FxHashSet;

use crate::ir::{Cell, Effect, Op, Operand, Stmt, StmtKind, Synchronisation, Value, walk};

/// A loop that takes more passes than this to examine counts as polling, which is always safe.
const PATIENCE: usize = 16;

/// Whether what other threads do can decide how long a loop with this body runs. A `counted` loop ends by itself, but
/// one that tries an atomic may count for ever in practice.
pub fn polls(body: &[Stmt], counted: bool) -> bool {
    let mut reads_atomic = false;
    walk(body, &mut |stmt| {
        use Effect::{Atomic, AtomicLoad, CompareSwap};
        reads_atomic |=
            matches!(stmt.kind, StmtKind::Effect(Some(_), Atomic { .. } | CompareSwap { .. } | AtomicLoad { .. }));
        // PTX may be an atomic, or wait for other threads.
        reads_atomic |= !counted && matches!(stmt.kind, StmtKind::Effect(_, Effect::Ptx { .. }));
    });
    if !reads_atomic && (counted || !Synchronisation::of(body).waits) {
        return false;
    }
    let mut news = News::default();
    for _ in 0..PATIENCE {
        let known = news.values.len() + news.cells.len();
        news.spread(body, false);
        if news.steers || known == news.values.len() + news.cells.len() {
            return news.steers;
        }
    }
    true
}

/// What follows from the loads and effects in a loop.
#[derive(Default)]
struct News {
    values: FxHashSet<Value>,
    cells: FxHashSet<Cell>,
    /// Whether a jump does.
    steers: bool,
}

impl News {
    /// `guarded` says that news decides whether `body` runs.
    fn spread(&mut self, body: &[Stmt], guarded: bool) {
        for Stmt { kind, .. } in body {
            let mut is_news = guarded;
            kind.for_each_operand(&mut |operand| {
                is_news |= matches!(operand, Operand::Value(v) if self.values.contains(&v))
            });
            match kind {
                StmtKind::Load { values, .. } => self.values.extend(values.iter().copied()),
                StmtKind::Effect(result, _) => self.values.extend(*result),
                StmtKind::Let(value, Op::Read(cell)) if self.cells.contains(cell) => self.values.extend([*value]),
                StmtKind::Let(value, _) if is_news => self.values.extend([*value]),
                StmtKind::Set(cell, _) if is_news => self.cells.extend([*cell]),
                StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return => self.steers |= guarded,
                _ => kind.bodies().for_each(|inner| self.spread(inner, is_news)),
            }
        }
    }
}
