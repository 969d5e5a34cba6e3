//! Specialisation, or partial evaluation: replaces what the block's shape and the target decide by constants.
//!
//! ```text
//! n = BlockDim.X
//! y = ThreadIdx.Y              =>    store p <- 256, 0      in blocks of (256, 1, 1)
//! store p <- n, y
//! ```
//!
//! It also answers each `AllLive` and `RunsPtx`, and drops each `Uniform`, which only those answers needed.

use crate::analysis::uniformity::all_live;
use crate::ir::{Effect, Geometry, Kernel, Op, Operand, StmtKind, retain};
use crate::target::Target;

pub fn run(kernel: &mut Kernel, block: [u32; 3], target: &Target) {
    let (live, mut known) = (all_live(kernel, block), kernel.per_value(None));
    kernel.block = Some(block);
    retain(&mut kernel.body, &mut |stmt| {
        let result = stmt.kind.results().first().copied();
        let constant = match stmt.kind {
            StmtKind::Let(_, Op::Geometry(Geometry::BlockDim, axis)) => Operand::usize(block[axis as usize].into()),
            StmtKind::Let(_, Op::Geometry(Geometry::ThreadIdx, axis)) if block[axis as usize] == 1 => Operand::usize(0),
            StmtKind::Effect { effect: Effect::AllLive(_), .. } => {
                Operand::bool(result.is_some_and(|value| live.contains(&value)))
            }
            StmtKind::Effect { effect: Effect::RunsPtx, .. } => Operand::bool(target.runs_ptx),
            StmtKind::Effect { effect: Effect::Uniform, .. } => return false,
            _ => {
                stmt.kind.for_each_operand_mut(&mut |operand| {
                    *operand = operand.value().and_then(|value| known[value]).unwrap_or(*operand);
                });
                return true;
            }
        };
        result.into_iter().for_each(|value| known[value] = Some(constant));
        false
    });
}
