//! Cancellation points: lets a loop that waits for another thread leave once some thread has faulted.
//!
//! A thread that faults exits, so it may never release its lock or set its flag. Without this pass, a launch with such
//! a fault would hang.
//!
//! ```text
//! loop {                             loop {
//!                                      LeaveIfFaulted
//!   old = CompareSwap p, 0, 1  =>      old = CompareSwap p, 0, 1
//!   if old == 0 { break }              if old == 0 { break }
//! }                                  }
//! ```

use crate::analysis::waiting::may_wait;
use crate::ir::{Effect, Kernel, Stmt, StmtKind, walk_mut};

pub fn run(kernel: &mut Kernel) {
    if !kernel.fault_sites().is_empty() {
        kernel.for_each_body(watch);
    }
}

fn watch(kernel: &mut Kernel) {
    walk_mut(&mut kernel.body, &mut |stmt| {
        let is_counted = matches!(stmt.kind, StmtKind::For(_));
        if stmt.kind.as_loop().is_some_and(|(_, body)| may_wait(body, is_counted)) {
            let leave = StmtKind::Effect { effect: Effect::LeaveIfFaulted, operands: Vec::new(), results: Vec::new() };
            stmt.kind.bodies_mut().for_each(|body| body.insert(0, Stmt::new(leave.clone(), stmt.loc)));
        }
    });
}
