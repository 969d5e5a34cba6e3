//! Interval analysis of floats, so that an index such as `(x as f32 * scale) as usize` has a range.
//!
//! Rounding is monotonic: a greater exact result never rounds to a smaller float. So an operation on the ends of its
//! operands' intervals, rounded as the kernel rounds it, gives the ends of its own. Where a GPU may fuse or approximate,
//! the interval is widened to cover that. Whether a float may be NaN is kept beside its interval.

use super::budget::Work;
use super::constraints::{Effort, Path};
use super::form::{Form, Symbol};
use super::interpreter::{AbstractInterpreter, Known};
use crate::analysis::interval::Range;
use crate::ir::{Binary, Op, Operand, Options, Scalar, Unary, eval};

/// How many floats away a fused sum or product may be from the rounded one.
const FUSED_ERROR: u32 = 1;

/// The same for a quotient or a root under `fast_math`. This is twice the largest bound in the book.
const APPROXIMATE_ERROR: u32 = 8;

/// A float that lies between two others of its type, or is NaN if `may_be_nan`. Neither end is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    low: f64,
    high: f64,
    may_be_nan: bool,
}

/// A float, with what is known of it on every path. A comparison adds more to one path, as constraints on three symbols.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    span: Span,
    /// The float's [`rank`], or for NaN the highest. It only ever gets lower bounds.
    floor: Symbol,
    /// The float's rank, or for NaN the lowest. It only ever gets upper bounds.
    ceiling: Symbol,
    /// 1 for NaN, and otherwise 0.
    is_nan: Symbol,
}

/// Numbers the floats in their order. Both zeros have rank 0.
fn rank(x: f64) -> i128 {
    i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 }
}

fn of_rank(rank: i128) -> f64 {
    f64::from_bits(rank.unsigned_abs() as u64).copysign(rank.signum() as f64)
}

fn decode(ty: Scalar, word: u64) -> f64 {
    f64::from_bits(eval::cast(ty, Scalar::F64, word))
}

fn encode(ty: Scalar, x: f64) -> u64 {
    eval::cast(Scalar::F64, ty, x.to_bits())
}

fn next_up(ty: Scalar, x: f64) -> f64 {
    if ty == Scalar::F32 { (x as f32).next_up().into() } else { x.next_up() }
}

fn next_down(ty: Scalar, x: f64) -> f64 {
    -next_up(ty, -x)
}

impl Span {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    /// The least span that holds these floats of type `ty`, or any float if one of them is NaN.
    fn around(ty: Scalar, words: impl IntoIterator<Item = u64>, may_be_nan: bool) -> Self {
        let only = |x: f64| if x.is_nan() { Self::ANY } else { Self { low: x, high: x, may_be_nan } };
        words.into_iter().map(|word| only(decode(ty, word))).reduce(Self::hull).unwrap_or(Self::ANY)
    }

    pub fn hull(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), may_be_nan }
    }

    fn ends(self, ty: Scalar) -> [u64; 2] {
        [self.low, self.high].map(|end| encode(ty, end))
    }

    /// Arithmetic on an infinity may give NaN, though it gives none at the ends.
    fn is_finite(self) -> bool {
        !self.may_be_nan && self.low.is_finite() && self.high.is_finite()
    }

    /// Moves each end out by `error` floats. No error changes a sign, so a result that `is_unsigned` stays so.
    fn widened(self, ty: Scalar, error: u32, is_unsigned: bool) -> Self {
        let (low, high) =
            (0..error).fold((self.low, self.high), |(low, high), _| (next_down(ty, low), next_up(ty, high)));
        Self { low: if is_unsigned { low.max(0.0) } else { low }, high, ..self }
    }

    /// `min`, which gives the other operand for a NaN.
    fn min(self, other: Self) -> Self {
        let alone = |own: Self, rival: Self| if rival.may_be_nan { own.high } else { f64::NEG_INFINITY };
        let high = self.high.min(other.high).max(alone(self, other)).max(alone(other, self));
        Self { low: self.low.min(other.low), high, may_be_nan: self.may_be_nan && other.may_be_nan }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }
}

impl AbstractInterpreter<'_> {
    pub fn keep_float(&mut self, span: Span) -> Known {
        self.budget.spend(Work::Form, 2);
        let ranks = Range { low: rank(f64::NEG_INFINITY), high: rank(f64::INFINITY) };
        let [floor, ceiling, is_nan] =
            [ranks, ranks, Range { low: 0, high: 1 }].map(|range| self.constraints.symbol(range));
        self.floats.push(Float { span, floor, ceiling, is_nan });
        Known::Float(self.floats.len() as u32 - 1)
    }

    /// What is known of a float on `path`.
    pub fn span(&self, path: Path, known: Known) -> Span {
        let Float { span, floor, ceiling, is_nan } = match known {
            Known::Constant(constant) => return Span::around(constant.ty, [constant.word], false),
            Known::Float(index) => self.floats[index as usize],
            _ => return Span::ANY,
        };
        let highest =
            |factor, symbol| self.constraints.highest(path, &Form::term(factor, symbol, 0), i128::MIN, Effort::Quick);
        let low = span.low.max(of_rank(-highest(-1, floor)));
        // The ends cross only where the float is NaN or no thread runs, and any interval will do there.
        let high = span.high.min(of_rank(highest(1, ceiling))).max(low);
        Span { low, high, may_be_nan: span.may_be_nan && highest(1, is_nan) > 0 }
    }

    /// The abstract value of an operation whose result is a float of type `ty`.
    pub fn float(&mut self, path: Path, op: &Op, ty: Scalar) -> Known {
        // An option that lets a GPU round differently must be accounted for here.
        let Options { fast_math, fma, block: _, min_blocks: _, coarsen: _ } = self.prover.kernel.options;
        let fused = if fast_math || fma { FUSED_ERROR } else { 0 };
        let approximate = if fast_math { APPROXIMATE_ERROR } else { 0 };
        let of = |this: &Self, operand| this.span(path, this.known(operand));
        let span = match *op {
            Op::Cast(_, a) => match self.prover.kernel.type_of(a) {
                from if from.is_float() => {
                    let a = of(self, a);
                    Span::around(ty, a.ends(ty), a.may_be_nan)
                }
                Scalar::Bool => Span { low: 0.0, high: 1.0, may_be_nan: false },
                from => {
                    let number = self.number(path, a);
                    let Range { low, high } = self.bounds(path, &number);
                    Span::around(ty, [low, high].map(|end| eval::cast(from, ty, end as u64 & from.mask())), false)
                }
            },
            Op::Unary(Unary::Neg, a) => of(self, a).negated(),
            Op::Unary(Unary::Abs, a) => {
                let a = of(self, a);
                Span { low: a.low.max(-a.high).max(0.0), high: a.high.max(-a.low), ..a }
            }
            Op::Unary(Unary::Sqrt, a) => {
                let a = of(self, a);
                let roots = [a.low, a.high].map(|end| eval::unary(Unary::Sqrt, ty, encode(ty, end.max(0.0))));
                Span::around(ty, roots, a.may_be_nan || a.low < 0.0).widened(ty, approximate, true)
            }
            Op::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round | Unary::RoundTiesEven), a) => {
                let a = of(self, a);
                Span::around(ty, a.ends(ty).map(|end| eval::unary(op, ty, end)), a.may_be_nan)
            }
            Op::Binary(Binary::Min, a, b) => of(self, a).min(of(self, b)),
            Op::Binary(Binary::Max, a, b) => of(self, a).negated().min(of(self, b).negated()).negated(),
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div), a, b) => {
                // A comparison bounds a rounded product, but a fused sum takes the exact one.
                let slack = |term: Operand| {
                    if matches!(op, Binary::Add | Binary::Sub) && term.value().is_some() { fused } else { 0 }
                };
                let [a, b] = [a, b].map(|side| {
                    let span = of(self, side);
                    span.widened(ty, slack(side), span.low >= 0.0)
                });
                if op == Binary::Div && b.low <= 0.0 && b.high >= 0.0 {
                    return self.keep_float(Span::ANY);
                }
                let corners = a.ends(ty).map(|a| b.ends(ty).map(|b| eval::binary(op, ty, a, b)));
                let span = Span::around(ty, corners.into_iter().flatten().flatten(), !(a.is_finite() && b.is_finite()));
                let error = if op == Binary::Div { approximate } else { fused };
                span.widened(ty, error, op != Binary::Sub && a.low >= 0.0 && b.low >= 0.0)
            }
            Op::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| of(self, operand));
                let corner = |which: usize| {
                    eval::mul_add(ty, a.ends(ty)[which & 1], b.ends(ty)[which >> 1 & 1], c.ends(ty)[which >> 2])
                };
                Span::around(ty, (0..8).map(corner), !(a.is_finite() && b.is_finite() && c.is_finite()))
            }
            _ => Span::ANY,
        };
        self.keep_float(span)
    }

    /// The range of `float as to`, which saturates, and is 0 for NaN.
    pub fn truncated(&self, path: Path, float: Operand, to: Scalar) -> Range {
        let span = self.span(path, self.known(float));
        let [low, high] = [span.low, span.high].map(|end| to.integer(eval::cast(Scalar::F64, to, end.to_bits())));
        if span.may_be_nan { Range { low, high }.hull(Range::only(0)) } else { Range { low, high } }
    }

    /// Extends `path` with what follows from `a < b`, or from `a <= b` unless `is_strict`, being `wanted`. Gives `None`
    /// if that is impossible.
    pub fn compare_floats(
        &mut self,
        mut path: Path,
        [a, b]: [Known; 2],
        is_strict: bool,
        ty: Scalar,
        wanted: bool,
    ) -> Option<Path> {
        // A comparison is also false if either side is NaN.
        let (lower, upper, is_strict) = if wanted { (a, b, is_strict) } else { (b, a, !is_strict) };
        let (below, above) = (self.span(path, lower), self.span(path, upper));
        let (least, most) =
            if is_strict { (next_up(ty, below.low), next_down(ty, above.high)) } else { (below.low, above.high) };
        if least > above.high && (wanted || !below.may_be_nan && !above.may_be_nan) {
            return None;
        }
        if let Known::Float(index) = lower
            && (wanted || !above.may_be_nan)
        {
            let ceiling = self.floats[index as usize].ceiling;
            path = self.constraints.add(path, Some(Form::term(1, ceiling, -rank(most))));
        }
        if let Known::Float(index) = upper
            && (wanted || !below.may_be_nan)
        {
            let floor = self.floats[index as usize].floor;
            path = self.constraints.add(path, Some(Form::term(-1, floor, rank(least))));
        }
        for (known, span) in [(lower, below), (upper, above)] {
            if let Known::Float(index) = known
                && wanted
                && span.may_be_nan
            {
                path = self.constraints.add(path, Some(Form::term(1, self.floats[index as usize].is_nan, 0)));
            }
        }
        Some(path)
    }
}
