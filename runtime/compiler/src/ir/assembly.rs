//! The inline PTX of one call of a `#[device(ptx = "..")]` function.

use super::{Operand, Stmt, walk};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    pub pieces: &'static [Piece],
    /// How many of the first outputs are in-out: each starts as the input with the same number, in one register.
    pub in_out: usize,
    /// That of the function's body, which stands for the text.
    pub synchronisation: Synchronisation,
}

/// What some code has to do with other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Synchronisation {
    /// Whether it holds a barrier or warp operation.
    pub waits: bool,
    /// Whether it acquires or releases, as a barrier or fence does.
    pub orders_memory: bool,
}

impl Synchronisation {
    pub fn of(body: &[Stmt]) -> Self {
        let mut all = Self::default();
        walk(body, &mut |stmt| {
            let Some(effect) = stmt.kind.properties() else { return };
            all.waits |= effect.meets.is_some();
            all.orders_memory |= effect.acquires || effect.releases;
        });
        all
    }
}

/// A part of the PTX. Operands are numbered scalar by scalar, through all the inputs or through all the outputs.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    Text(&'static str),
    Input(usize),
    Output(usize),
    /// An input that is a constant, and is written into the text.
    Immediate(usize),
}

impl Assembly {
    /// Whether it may wait for other threads. A body can leave that out, so the text is searched too. Every
    /// instruction that waits is a `bar` or a `barrier`, or has the qualifier `.sync`.
    pub(super) fn waits(&self) -> bool {
        let is_wait = |word: &str| word.starts_with("bar.") || word.starts_with("barrier.") || word.contains(".sync");
        let has_wait = |text: &str| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').any(is_wait);
        self.synchronisation.waits
            || self.pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if has_wait(text)))
    }

    /// Whether each operand that the text names is among those of a call with these inputs and this many outputs.
    pub fn suits(&self, inputs: &[Operand], outputs: usize) -> bool {
        self.in_out <= inputs.len().min(outputs)
            && self.pieces.iter().all(|piece| match *piece {
                Piece::Text(_) => true,
                Piece::Input(index) => (self.in_out..inputs.len()).contains(&index),
                Piece::Immediate(index) => matches!(inputs.get(index), Some(Operand::Const(_))),
                Piece::Output(index) => index < outputs,
            })
    }
}
