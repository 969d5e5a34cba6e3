//! Bounds-check elimination: removes the checks that cannot fail, and the branches that only lead to a proven `Fail`.
//!
//! ```text
//! check i < len [NeverFails]
//! if n == 0 {                  =>    store p <- x
//!   fail [NeverFails]
//! }
//! store p <- x
//! ```

use super::dead_code;
use crate::ir::{Body, Fact, Kernel, Stmt, StmtKind, contains, retain};

pub fn proven(kernel: &mut Kernel) {
    remove(&mut kernel.body, kernel.tiles.is_none());
}

/// Removes the checks of `get_unchecked`, for which the user vouches, and all that only they needed.
pub fn unchecked(kernel: &mut Kernel) {
    if contains(&kernel.body, &|kind| kernel.is_unchecked(kind)) {
        let mut body = std::mem::take(&mut kernel.body);
        retain(&mut body, &mut |stmt| !kernel.is_unchecked(&stmt.kind));
        kernel.body = body;
        dead_code::run(kernel);
    }
}

/// A `Fail` that is never reached must still end its body. In a kernel with tiles, a thread may not `return` by itself.
fn remove(body: &mut Body, may_return: bool) {
    for mut stmt in std::mem::take(body) {
        if body.last().is_some_and(|last| last.kind.is_jump()) {
            return;
        }
        let is_proven = stmt.is(Fact::NeverFails);
        match &mut stmt.kind {
            StmtKind::Check { .. } if is_proven => {}
            StmtKind::Fail { .. } if is_proven && may_return => body.push(Stmt::new(StmtKind::Return, stmt.loc)),
            StmtKind::If { then, otherwise, .. } if is_dead(then) || is_dead(otherwise) => {
                let live = if is_dead(then) { otherwise } else { then };
                remove(live, may_return);
                body.append(live);
            }
            kind => {
                kind.bodies_mut().for_each(|inner| remove(inner, may_return));
                body.push(stmt);
            }
        }
    }
}

/// Whether a thread that entered this arm would reach a `Fail` that no thread reaches.
fn is_dead(arm: &[Stmt]) -> bool {
    arm.split_last().is_some_and(|(last, before)| {
        matches!(last.kind, StmtKind::Fail { .. })
            && last.is(Fact::NeverFails)
            && before.iter().all(|stmt| matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Load { .. }))
    })
}
