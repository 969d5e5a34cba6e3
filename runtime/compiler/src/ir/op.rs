//! The table of pure primitives; `effect` has the rest. Each has two implementations: in `emit`, and in `eval` or `sim`.
//!
//! Whatever can be written with these is written as a device function in `lang` instead.

use std::sync::Arc;

use super::{Cell, Half, Layout, Operand, Packed, Record, RegionId, Scalar};

/// A computation with no effect. Only `Read` can give different results when repeated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// What the cell holds now.
    Read(Cell),
    /// A `U64`, or an `I32` once narrowed.
    Geometry(Geometry, Axis),
    Unary(Unary, Operand),
    /// Both operands have the same type, except in shifts.
    Binary(Binary, Operand, Operand),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Operand, Operand, Operand),
    Packed(Packed, Operand, Operand, Operand),
    /// Takes two 128-bit integers as four `U64`s, each one's low word first, and gives a `U64`.
    Int128(Int128, Box<[Operand; 4]>),
    /// `if a { b } else { c }`.
    Select(Operand, Operand, Operand),
    /// Rust's `as`, from a number or `Bool` to a number.
    Cast(Scalar, Operand),
    /// The same bits as another number type of the same size.
    Bitcast(Scalar, Operand),
    /// A pointer to the start of the region.
    Address(RegionId),
    /// `base + index * element.size()`, with a `U64` or `I32` index. The result is in the region or just past its end.
    Element {
        base: Operand,
        index: Operand,
        element: Layout,
    },
    /// `base + record.fields[field].offset`.
    Field {
        base: Operand,
        record: Arc<Record>,
        field: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Geometry {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// Each means what the Rust method or operator of the same name means, and gives the operand's type unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Numbers. Wraps on integers, unsigned ones too.
    Neg,
    /// Integers and `Bool`.
    Not,
    /// Integers; gives a `U32`.
    CountOnes,
    /// Integers; gives a `U32`.
    LeadingZeros,
    /// Integers; gives a `U32`.
    TrailingZeros,
    /// Integers.
    ReverseBits,
    /// The `F32` that a `U16` stands for.
    FromHalf(Half),
    /// The `U16` that stands for the number nearest to an `F32`.
    ToHalf(Half),
    // Floats, exact.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    /// Floats, within CUDA's documented error bounds.
    Math(Math),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Cbrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    // Those of `lang::math`. The fast ones take only `F32`.
    Rsqrt,
    Erf,
    Erfc,
    FastExp,
    FastExp2,
    FastLn,
    FastSin,
    FastCos,
    FastTanh,
}

/// Each means what the Rust method or operator of the same name means, and gives the left type unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    // Numbers. These wrap on integers.
    Add,
    Sub,
    Mul,
    // Numbers. On integers, a zero divisor and `MIN / -1` have been ruled out by an earlier check or branch, so these
    // two must not be moved ahead of one.
    Div,
    Rem,
    // Numbers. On floats these ignore one NaN, and order -0.0 before 0.0.
    Min,
    Max,
    // Integers and `Bool`.
    And,
    Or,
    Xor,
    // Integers. The amount has any integer type, and is taken modulo the width of the left type.
    Shl,
    Shr,
    // Numbers and `Bool`; these give a `Bool`.
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    // Integers; these give a `Bool`.
    AddOverflows,
    SubOverflows,
    MulOverflows,
    /// Floats, exact.
    Copysign,
    // Floats, within CUDA's documented error bounds.
    Powf,
    Atan2,
    Hypot,
    /// `F32`: that of `lang::math`.
    FastDiv,
    /// Integers: the high half of the exact product.
    MulHigh,
}

/// One word of a wrapping sum, difference or product of 128-bit integers.
///
/// Other operations could compute these, but NVIDIA's compilers make carry chains only of C's own 128-bit arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int128 {
    AddLow,
    AddHigh,
    SubLow,
    SubHigh,
    MulLow,
    MulHigh,
}

impl Unary {
    pub fn result(self, operand: Scalar) -> Scalar {
        match self {
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => Scalar::U32,
            Self::FromHalf(_) => Scalar::F32,
            Self::ToHalf(_) => Scalar::U16,
            _ => operand,
        }
    }

    /// Whether the host and the GPU give the same bits.
    #[inline]
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Math(_))
    }
}

impl Binary {
    pub fn result(self, left: Scalar) -> Scalar {
        let overflows = matches!(self, Self::AddOverflows | Self::SubOverflows | Self::MulOverflows);
        if overflows || self.is_comparison() { Scalar::Bool } else { left }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// Whether the host and the GPU give the same bits.
    #[inline]
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Powf | Self::Atan2 | Self::Hypot | Self::FastDiv)
    }
}

impl Op {
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(Operand)) {
        match *self {
            Self::Read(_) | Self::Geometry(..) | Self::Address(_) => {}
            Self::Unary(_, a) | Self::Cast(_, a) | Self::Bitcast(_, a) | Self::Field { base: a, .. } => visit(a),
            Self::Binary(_, a, b) | Self::Element { base: a, index: b, .. } => [a, b].into_iter().for_each(visit),
            Self::MulAdd(a, b, c) | Self::Packed(_, a, b, c) | Self::Select(a, b, c) => {
                [a, b, c].into_iter().for_each(visit)
            }
            Self::Int128(_, ref words) => words.iter().copied().for_each(visit),
        }
    }

    #[inline]
    pub fn for_each_operand_mut(&mut self, visit: &mut dyn FnMut(&mut Operand)) {
        match self {
            Self::Read(_) | Self::Geometry(..) | Self::Address(_) => {}
            Self::Unary(_, a) | Self::Cast(_, a) | Self::Bitcast(_, a) | Self::Field { base: a, .. } => visit(a),
            Self::Binary(_, a, b) | Self::Element { base: a, index: b, .. } => [a, b].into_iter().for_each(visit),
            Self::MulAdd(a, b, c) | Self::Packed(_, a, b, c) | Self::Select(a, b, c) => {
                [a, b, c].into_iter().for_each(visit)
            }
            Self::Int128(_, words) => words.iter_mut().for_each(visit),
        }
    }
}
