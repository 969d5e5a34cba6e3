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
    unroll_and_settle(kernel);
    zero_unset_cells(kernel);
    Ok(())
}

/// Simplifies a function that lowering built.
pub fn run_first_on_function(function: &mut Kernel) {
    settle(function);
    unroll_and_settle(function);
    zero_unset_cells(function);
}

pub fn run(kernel: &mut Kernel) {
    settle(kernel);
    zero_unset_cells(kernel);
}

fn zero_unset_cells(kernel: &mut Kernel) {
    let mut zeros: Body = unset_cells(kernel)
        .into_iter()
        .map(|cell| Stmt::new(StmtKind::Set(cell, Operand::Const(Const::zero(kernel[cell].ty))), kernel.loc))
        .collect();
    zeros.append(&mut kernel.body);
    kernel.body = zeros;
}

/// The entries of one array may be the indices of another, so this goes in rounds.
fn unroll_and_settle(kernel: &mut Kernel) {
    let mut allowance = unroll::ALLOWANCE;
    for _ in 0..MAX_UNROLLING_ROUNDS {
        if !unroll::run(kernel, &mut allowance) {
            return;
        }
        settle(kernel);
    }
}

fn settle(kernel: &mut Kernel) {
    for _ in 0..MAX_ROUNDS {
        let promoted = promote::run(kernel) | entries::run(kernel);
        let changed = promoted | forward::run(kernel) | dead_code::run(kernel) | structure::run(kernel);
        // If-conversion comes last, since it hides the branches that jump threading looks for.
        if !changed && !if_conversion::run(kernel) {
            return;
        }
    }
}
