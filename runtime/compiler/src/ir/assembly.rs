//! The inline PTX of one call of a `#[device(ptx = "..")]` function.

use super::{Stmt, walk};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    pub pieces: &'static [Piece],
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

/// A part of the PTX. Operands are numbered scalar by scalar, through all the parameters or through the result.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    Text(&'static str),
    Input(usize),
    Output(usize),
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

    /// Whether each operand that the text names is among those of a call with this many inputs and outputs.
    pub fn suits(&self, inputs: usize, outputs: usize) -> bool {
        self.pieces.iter().all(|piece| match *piece {
            Piece::Text(_) => true,
            Piece::Input(index) => index < inputs,
            Piece::Output(index) => index < outputs,
        })
    }
}
