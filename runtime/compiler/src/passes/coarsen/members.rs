//! Which of the user's threads a thread of a coarsened kernel runs.

use std::sync::Arc;

use crate::ir::*;

/// The indices along the coarsened axis, all `U32`s. Along the others, the members have the thread's own.
pub struct Members {
    pub coarsening: Coarsening,
    /// Those of the first member.
    pub block: Operand,
    pub thread: Operand,
    /// How many blocks the user launched.
    pub blocks: Operand,
}

pub fn index(value: u32) -> Operand {
    Operand::integer(Scalar::U32, value.into())
}

impl Members {
    /// Adds the statements that find the first member, and that end a thread which has none.
    pub fn new(builder: &mut Builder, coarsening: Coarsening) -> Self {
        let Coarsening { axis, factor, are_neighbours } = coarsening;
        let formula = Arc::new(Formula::Cast(Scalar::U32, Arc::new(Formula::GridDim(axis))));
        let blocks = builder.kernel.derive(Scalar::U32, "launched_blocks", formula).into();
        let [block, mut thread] = [Geometry::BlockIdx, Geometry::ThreadIdx].map(|geometry| {
            let wide = builder.op(Op::Geometry(geometry, axis));
            builder.cast(Scalar::U32, wide)
        });
        let mut block = builder.binary(Binary::Mul, block, index(factor));
        if let Some(sides) = builder.kernel.block.filter(|_| are_neighbours) {
            let per_block = index(sides[axis as usize] / factor);
            let (whole, rest) =
                (builder.binary(Binary::Div, thread, per_block), builder.binary(Binary::Rem, thread, per_block));
            (block, thread) =
                (builder.binary(Binary::Add, block, whole), builder.binary(Binary::Mul, rest, index(factor)));
            let is_past_end = builder.binary(Binary::Ge, block, blocks);
            builder.jump_if(is_past_end, StmtKind::Return);
        }
        for (operand, name) in [(block, "first_block"), (thread, "first_thread")] {
            operand.value().into_iter().for_each(|value| builder.kernel[value].name = Some(name.to_owned()));
        }
        Self { coarsening, block, thread, blocks }
    }

    /// The index that differs between the members, which rises by one from each to the next.
    pub fn varying(&self) -> Geometry {
        if self.coarsening.are_neighbours { Geometry::ThreadIdx } else { Geometry::BlockIdx }
    }

    /// What `op` gives for the first member, if the thread's own geometry would not be right.
    pub fn first(&self, op: &Op) -> Option<Operand> {
        match *op {
            Op::Geometry(geometry, axis) if axis == self.coarsening.axis => match geometry {
                Geometry::BlockIdx => Some(self.block),
                Geometry::ThreadIdx => Some(self.thread),
                Geometry::GridDim => Some(self.blocks),
                Geometry::BlockDim => None,
            },
            _ => None,
        }
    }
}
