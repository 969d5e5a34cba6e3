//! The inline PTX of one call of a `#[device(ptx = "..")]` function.

use super::{Loc, Scalar};

#[derive(Debug, PartialEq)]
pub struct Assembly {
    pub pieces: &'static [Piece],
    /// The types of the result's numbers and `Bool`s.
    pub outputs: Vec<Scalar>,
    /// That of the function.
    pub loc: Loc,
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
