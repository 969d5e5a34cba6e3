//! Operations on several small numbers in one 32-bit word, the first of them in the low bits.

use super::{Half, Scalar};

/// Each takes three words of one type, and gives that type. The host and the GPU give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packed {
    /// `c` plus the dot product of the bytes of `a` and `b`, wrapping. The bytes are signed in an `I32`, and not in a `U32`.
    DotBytes,
    /// The same operation on the low halves and on the high halves of `U32`s.
    Halves(Half, Pairwise),
}

/// Each rounds once, to nearest with ties to even, and gives every NaN as 0x7FFF. Only `MulAdd` reads `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pairwise {
    Add,
    Sub,
    Mul,
    MulAdd,
    // These ignore one NaN, and order -0.0 before 0.0.
    Min,
    Max,
}

impl Packed {
    pub fn accepts(self, ty: Scalar) -> bool {
        ty == Scalar::U32 || ty == Scalar::I32 && self == Self::DotBytes
    }
}
