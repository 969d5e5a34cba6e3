//! Simplification: turns naive IR into the IR that a CUDA programmer would have written.
//!
//! It runs the classic scalar optimisations in rounds, until none finds more to do. Each step keeps the kernel's
//! meaning by itself, so the rounds may stop at any point. Effects, kept checks and accesses to memory that other
//! threads see stay in their order. A step may leave a read of a cell that looks unset on some path, so the pass ends
//! by initialising such cells to zero. It does not keep facts true, so it must run before any are added.

mod entries;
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
mod unroll;

use super::dead_code;
use crate::analysis::reaching::unset_cells;
use crate::ir::*;

/// Bounds the time spent on a kernel in which each round only uncovers work for the next.
const MAX_ROUNDS: usize = 100;
const MAX_UNROLLING_ROUNDS: usize = 3;

/// Simplifies what lowering built, and turns each `Reserve` into a formula of its region.
pub fn run_first(kernel: &mut Kernel) -> Result<(), Box<Refusal>> {
    settle(kernel);
    if reserve::run(kernel)? {
        settle(kernel);
    }
    zero_unset_cells(kernel);
    Ok(())
}

pub fn run(kernel: &mut Kernel) {
    settle(kernel);
    zero_unset_cells(kernel);
}

/// Turns the arrays of a simplified kernel into scalars, where unrolling short loops makes their indices constant.
///
/// This hides that one array is a copy of another, so it comes after the pass that looks for those.
pub fn dissolve_arrays(kernel: &mut Kernel) {
    let mut allowance = unroll::ALLOWANCE;
    // The entries of one array may be the indices of another.
    for round in 0..=MAX_UNROLLING_ROUNDS {
        if !(entries::run(kernel) | (round < MAX_UNROLLING_ROUNDS && unroll::run(kernel, &mut allowance))) {
            return;
        }
        run(kernel);
    }
}

pub(super) fn zero_unset_cells(kernel: &mut Kernel) {
    let mut zeros: Body = unset_cells(kernel)
        .into_iter()
        .map(|cell| Stmt::new(StmtKind::Set(cell, Operand::Const(Const::zero(kernel[cell].ty))), kernel.loc))
        .collect();
    zeros.append(&mut kernel.body);
    kernel.body = zeros;
}

fn settle(kernel: &mut Kernel) {
    for _ in 0..MAX_ROUNDS {
        let changed = promote::run(kernel) | forward::run(kernel) | dead_code::run(kernel) | structure::run(kernel);
        // If-conversion comes last, since it hides the branches that jump threading looks for.
        if !changed && !if_conversion::run(kernel) {
            return;
        }
    }
}
