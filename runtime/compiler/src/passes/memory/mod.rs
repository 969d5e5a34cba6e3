//! The passes that change how a thread reaches memory, and what they share.

pub mod forward_copies;
pub mod merge_accesses;
#[cfg(test)]
mod tests;

use crate::analysis::paths::Paths;
use crate::ir::{Body, Kernel, LocId, Op, Operand};

/// A pointer that takes more steps than this is left alone, which keeps the time linear.
const MOST_STEPS: usize = 16;

/// The nearest pointer on the way to `ptr` that `is_start` accepts, and the steps from there to `ptr`.
fn steps_from(paths: &Paths, mut ptr: Operand, is_start: impl Fn(Operand) -> bool) -> Option<(Operand, Vec<Op>)> {
    let mut steps = Vec::new();
    while !is_start(ptr) {
        let (op, base) = paths.step(ptr).filter(|_| steps.len() < MOST_STEPS)?;
        steps.insert(0, op.clone());
        ptr = base;
    }
    Some((ptr, steps))
}

/// The same `Field` or `Element`, from another pointer.
fn rebased(step: &Op, start: Operand) -> Op {
    let mut step = step.clone();
    if let Op::Field { base, .. } | Op::Element { base, .. } = &mut step {
        *base = start;
    }
    step
}

/// Appends to `out` the statements that take `steps` from `start`, and gives the pointer that they reach.
fn follow(kernel: &mut Kernel, start: Operand, steps: &[Op], loc: LocId, out: &mut Body) -> Operand {
    steps.iter().fold(start, |ptr, step| kernel.compute(rebased(step, ptr), loc, out))
}
