//! Specialisation, or partial evaluation: replaces what the block's shape and the target decide by constants.
//!
//! ```text
//! n = BlockDim.X
//! y = ThreadIdx.Y              =>    store p <- 256, 0      in blocks of (256, 1, 1)
//! store p <- n, y
//! ```
//!
//! It also answers each `AllLive` and `RunsPtx`, and drops each `Uniform`, which only those answers needed. Code that serves
//! many shapes keeps its `BlockDim`, and cannot count on whole warps.

use crate::analysis::uniformity::all_live;
use crate::ir::{Effect, Geometry, Kernel, Op, Operand, StmtKind, retain};
use crate::request::Blocks;
use crate::target::Target;

pub fn run(kernel: &mut Kernel, blocks: Blocks, target: &Target) {
    let (block, mut known) = (blocks.shape(), kernel.per_value(None));
    let live = block.map(|block| all_live(kernel, block)).unwrap_or_default();
    (kernel.block, kernel.most_threads) = (block, blocks.most_threads());
    retain(&mut kernel.body, &mut |stmt| {
        let result = stmt.kind.results().first().copied();
        let constant = match (&stmt.kind, block) {
            (&StmtKind::Let(_, Op::Geometry(Geometry::BlockDim, axis)), Some(block)) => {
                Operand::usize(block[axis as usize].into())
            }
            (&StmtKind::Let(_, Op::Geometry(Geometry::ThreadIdx, axis)), Some(block)) if block[axis as usize] == 1 => {
                Operand::usize(0)
            }
            (StmtKind::Effect { effect: Effect::AllLive(_), .. }, _) => {
                Operand::bool(result.is_some_and(|value| live.contains(&value)))
            }
            (StmtKind::Effect { effect: Effect::RunsPtx, .. }, _) => Operand::bool(target.runs_ptx),
            (StmtKind::Effect { effect: Effect::Uniform, .. }, _) => return false,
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
