//! Turns naive IR into the IR that a CUDA programmer would have written.
//!
//! Every pass keeps the kernel's meaning by itself, so the rounds may stop at any point. Effects, kept checks and
//! accesses to memory that other threads see stay in their order. Between passes a cell may be read where it looks
//! unset; the last step gives such cells a zero.

mod forward;
mod identities;
mod if_conversion;
mod jump_threading;
mod known;
mod promote;
mod reserve;
mod structure;
#[cfg(test)]
mod tests;

use super::dead_code;
use crate::analysis::reaching::unset_cells;
use crate::ir::*;

/// Bounds the time spent on a kernel in which each round only uncovers work for the next.
const MAX_ROUNDS: usize = 100;

/// Simplifies `kernel`, and turns each `Reserve` into a formula of its region.
pub fn simplify(kernel: &mut Kernel) -> Result<(), Box<Refusal>> {
    settle(kernel);
    if reserve::run(kernel)? {
        settle(kernel);
    }
    let mut zeros: Body = unset_cells(kernel)
        .into_iter()
        .map(|cell| Stmt { kind: StmtKind::Set(cell, Operand::Const(Const::zero(kernel[cell].ty))), loc: kernel.loc })
        .collect();
    zeros.append(&mut kernel.body);
    kernel.body = zeros;
    Ok(())
}

/// Removes what nothing depends on, and moves no other statement.
pub fn prune(kernel: &mut Kernel) {
    dead_code::run(kernel);
}

fn settle(kernel: &mut Kernel) {
    for _ in 0..MAX_ROUNDS {
        let changed = promote::run(kernel) | forward::run(kernel) | dead_code::run(kernel) | structure::run(kernel);
        // Selects come last, since they hide the branches that threading looks for.
        if !changed && !if_conversion::run(kernel) {
            return;
        }
    }
}
