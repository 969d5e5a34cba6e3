//! Pure operations on whole rows.
//!
//! [`eval`] defines them all. The common ones also have a specialised loop here, which runs over a span of lanes
//! without asking which are active, and so must accept any bits.

use std::ops::Range;

use warpsmith_compiler::ir::{Binary, Int128, Packed, Scalar, Unary, eval};

use super::lanes::{Lanes, Row, for_lanes, for_span};
use super::pointer::Stride;

type RowFn = fn(&mut Row, [&Row; 3], Range<usize>);

#[derive(Clone, Copy, Debug)]
pub enum Pure {
    Specialised(RowFn),
    /// A specialised integer division or remainder, whose divisor must not be zero in an active lane.
    Divide(RowFn),
    /// A pointer and an index.
    Advance(Stride),
    Unary(Unary, Scalar),
    Binary(Binary, Scalar),
    MulAdd(Scalar),
    Packed(Packed, Scalar),
    Cast {
        from: Scalar,
        to: Scalar,
    },
}

/// An operation on up to three words.
macro_rules! words {
    (|$($word:ident),+| $body:expr) => {
        words!(Specialised, |$($word),+| $body)
    };
    ($variant:ident, |$($word:ident),+| $body:expr) => {
        Pure::$variant(|out, [$($word,)+ ..], span| {
            for_span!(lane in span => {
                $(let $word = $word[lane];)+
                out[lane] = $body;
            })
        })
    };
}

/// An operation on two integers, whose result has as many bits as they have or is a `bool`.
macro_rules! integers {
    ($ty:ty, $unsigned:ty, |$a:ident, $b:ident| $body:expr) => {
        words!(|$a, $b| {
            let ($a, $b) = ($a as $ty, $b as $ty);
            ($body) as $unsigned as u64
        })
    };
}

macro_rules! integer_binary {
    ($op:expr, $scalar:expr, $ty:ty, $unsigned:ty) => {
        match $op {
            Binary::Add => integers!($ty, $unsigned, |a, b| a.wrapping_add(b)),
            Binary::Sub => integers!($ty, $unsigned, |a, b| a.wrapping_sub(b)),
            Binary::Mul => integers!($ty, $unsigned, |a, b| a.wrapping_mul(b)),
            Binary::Min => integers!($ty, $unsigned, |a, b| if a < b { a } else { b }),
            Binary::Max => integers!($ty, $unsigned, |a, b| if a > b { a } else { b }),
            Binary::Shl => integers!($ty, $unsigned, |a, b| a << (b as u32 % <$ty>::BITS)),
            Binary::Shr => integers!($ty, $unsigned, |a, b| a >> (b as u32 % <$ty>::BITS)),
            Binary::Lt => integers!($ty, $unsigned, |a, b| a < b),
            Binary::Le => integers!($ty, $unsigned, |a, b| a <= b),
            Binary::Gt => integers!($ty, $unsigned, |a, b| a > b),
            Binary::Ge => integers!($ty, $unsigned, |a, b| a >= b),
            Binary::AddOverflows => integers!($ty, $unsigned, |a, b| a.overflowing_add(b).1),
            Binary::SubOverflows => integers!($ty, $unsigned, |a, b| a.overflowing_sub(b).1),
            Binary::MulOverflows => integers!($ty, $unsigned, |a, b| a.overflowing_mul(b).1),
            op => Pure::Binary(op, $scalar),
        }
    };
}

macro_rules! float_binary {
    ($op:expr, $scalar:expr, $ty:ty, $bits:ty) => {
        match $op {
            Binary::Add => integers!($bits, $bits, |a, b| (<$ty>::from_bits(a) + <$ty>::from_bits(b)).to_bits()),
            Binary::Sub => integers!($bits, $bits, |a, b| (<$ty>::from_bits(a) - <$ty>::from_bits(b)).to_bits()),
            Binary::Mul => integers!($bits, $bits, |a, b| (<$ty>::from_bits(a) * <$ty>::from_bits(b)).to_bits()),
            Binary::Div => integers!($bits, $bits, |a, b| (<$ty>::from_bits(a) / <$ty>::from_bits(b)).to_bits()),
            Binary::Lt => integers!($bits, $bits, |a, b| <$ty>::from_bits(a) < <$ty>::from_bits(b)),
            Binary::Le => integers!($bits, $bits, |a, b| <$ty>::from_bits(a) <= <$ty>::from_bits(b)),
            Binary::Gt => integers!($bits, $bits, |a, b| <$ty>::from_bits(a) > <$ty>::from_bits(b)),
            Binary::Ge => integers!($bits, $bits, |a, b| <$ty>::from_bits(a) >= <$ty>::from_bits(b)),
            op => Pure::Binary(op, $scalar),
        }
    };
}

/// An integer was divided by zero in this lane, which a check in the IR should have prevented.
#[derive(Debug, PartialEq, Eq)]
pub struct ZeroDivisor(pub usize);

impl Pure {
    pub const COPY: Self = Self::Specialised(|out, [a, ..], _| *out = *a);
    pub const SELECT: Self = words!(|cond, a, b| if cond != 0 { a } else { b });

    pub fn unary(op: Unary, ty: Scalar) -> Self {
        match (op, ty) {
            (Unary::Not, Scalar::Bool) => words!(|a| a ^ 1),
            _ => Self::Unary(op, ty),
        }
    }

    pub fn binary(op: Binary, ty: Scalar) -> Self {
        match (op, ty) {
            (_, Scalar::F32) => float_binary!(op, ty, f32, u32),
            (_, Scalar::F64) => float_binary!(op, ty, f64, u64),
            (Binary::And, _) => words!(|a, b| a & b),
            (Binary::Or, _) => words!(|a, b| a | b),
            (Binary::Xor, _) => words!(|a, b| a ^ b),
            (Binary::Eq, _) => words!(|a, b| (a == b) as u64),
            (Binary::Ne, _) => words!(|a, b| (a != b) as u64),
            (Binary::Div, _) if ty.is_unsigned() => words!(Divide, |a, b| a / (b | (b == 0) as u64)),
            (Binary::Rem, _) if ty.is_unsigned() => words!(Divide, |a, b| a % (b | (b == 0) as u64)),
            (_, Scalar::U32) => integer_binary!(op, ty, u32, u32),
            (_, Scalar::I32) => integer_binary!(op, ty, i32, u32),
            (_, Scalar::U64) => integer_binary!(op, ty, u64, u64),
            (_, Scalar::I64) => integer_binary!(op, ty, i64, u64),
            _ => Self::Binary(op, ty),
        }
    }

    /// The part of `op` that does not depend on the left side's high word, and how to add the part that does.
    ///
    /// An instruction has only three operands. So the first takes `a_low`, `b_low` and `b_high`, and the second takes
    /// that result, `a_high` and `b_low`.
    pub fn int128(op: Int128) -> (Self, Option<Self>) {
        let add = Some(words!(|partial, a_high| partial.wrapping_add(a_high)));
        match op {
            Int128::AddLow => (Self::binary(Binary::Add, Scalar::U64), None),
            Int128::SubLow => (Self::binary(Binary::Sub, Scalar::U64), None),
            Int128::MulLow => (Self::binary(Binary::Mul, Scalar::U64), None),
            Int128::AddHigh => (words!(|a, b, b_high| b_high.wrapping_add(a.overflowing_add(b).1 as u64)), add),
            Int128::SubHigh => (words!(|a, b, b_high| b_high.wrapping_add((a < b) as u64).wrapping_neg()), add),
            Int128::MulHigh => (
                words!(|a, b, b_high| a.wrapping_mul(b_high).wrapping_add(((a as u128 * b as u128) >> 64) as u64)),
                Some(words!(|partial, a_high, b| partial.wrapping_add(a_high.wrapping_mul(b)))),
            ),
        }
    }

    /// Gives `None` if the cast leaves every word as it is.
    pub fn cast(from: Scalar, to: Scalar) -> Option<Self> {
        if from.is_float() || to.is_float() {
            return Some(Self::Cast { from, to });
        }
        match (from, to.size()) {
            (_, size) if size == from.size() || (size > from.size() && !from.is_signed()) => None,
            (Scalar::I32, 8) => Some(words!(|a| a as i32 as u64)),
            (Scalar::U64 | Scalar::I64, 4) => Some(words!(|a| a as u32 as u64)),
            _ => Some(Self::Cast { from, to }),
        }
    }

    /// Puts the results for `lanes` in `out`, whose other lanes may change too.
    #[inline]
    pub fn apply(self, out: &mut Row, operands: [&Row; 3], lanes: Lanes) -> Result<(), ZeroDivisor> {
        let [a, b, c] = operands;
        match self {
            Self::Specialised(function) => function(out, operands, lanes.span()),
            Self::Divide(function) => {
                for_lanes!(lane in lanes => if b[lane] == 0 {
                    return Err(ZeroDivisor(lane));
                });
                function(out, operands, lanes.span());
            }
            Self::Advance(stride) => for_span!(lane in lanes.span() => out[lane] = stride.advance(a[lane], b[lane])),
            Self::Unary(op, ty) => for_lanes!(lane in lanes => out[lane] = eval::unary(op, ty, a[lane])),
            Self::Binary(op, ty) => for_lanes!(lane in lanes => {
                let Some(word) = eval::binary(op, ty, a[lane], b[lane]) else { return Err(ZeroDivisor(lane)) };
                out[lane] = word;
            }),
            Self::MulAdd(ty) => for_lanes!(lane in lanes => out[lane] = eval::mul_add(ty, a[lane], b[lane], c[lane])),
            Self::Packed(op, ty) => {
                for_lanes!(lane in lanes => out[lane] = eval::packed(op, ty, a[lane], b[lane], c[lane]));
            }
            Self::Cast { from, to } => for_lanes!(lane in lanes => out[lane] = eval::cast(from, to, a[lane])),
        }
        Ok(())
    }
}
