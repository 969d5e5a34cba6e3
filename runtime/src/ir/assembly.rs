//! The inline PTX of one call of a `#[device(ptx = "..")]` function.

use super::{Effect, Loc, Scalar, Stmt, StmtKind, walk};

#[derive(Debug, PartialEq)]
pub struct Assembly {
    pub pieces: &'static [Piece],
    /// The types of the result's numbers and `Bool`s.
    pub outputs: Vec<Scalar>,
    /// That of the function.
    pub loc: Loc,
    /// That of the function's body, which is all that is known of what the text does.
    pub synchronisation: Synchronisation,
}

/// What some code has to do with other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Synchronisation {
    /// Whether it holds a barrier or warp operation.
    pub waits: bool,
    /// Whether it holds a barrier or fence.
    pub orders_memory: bool,
}

impl Synchronisation {
    pub fn of(body: &[Stmt]) -> Self {
        let mut all = Self::default();
        walk(body, &mut |stmt| {
            use Effect::*;
            let StmtKind::Effect(_, effect) = &stmt.kind else { return };
            let (waits, orders_memory) = match effect {
                Barrier | BarrierCount(_) | WarpSync => (true, true),
                Ballot(_) | Shuffle { .. } | MatchAny(_) | WarpReduce(..) => (true, false),
                Fence(_) => (false, true),
                Ptx { assembly, .. } => (assembly.synchronisation.waits, assembly.synchronisation.orders_memory),
                _ => return,
            };
            all = Self { waits: all.waits || waits, orders_memory: all.orders_memory || orders_memory };
        });
        all
    }
}

/// A part of the PTX. Operands are numbered scalar by scalar, through all the parameters or through the result.
#[derive(Debug, PartialEq)]
pub enum Piece {
    Text(&'static str),
    Input(usize),
    Output(usize),
}

impl Assembly {
    /// Whether each operand that the text names is among those of a call with this many inputs.
    pub fn suits(&self, inputs: usize) -> bool {
        self.pieces.iter().all(|piece| match *piece {
            Piece::Text(_) => true,
            Piece::Input(index) => index < inputs,
            Piece::Output(index) => index < self.outputs.len(),
        })
    }
}
