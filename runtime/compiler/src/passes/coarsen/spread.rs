//! How a value differs between the members of one thread.

use crate::ir::*;

/// Larger strides are not followed, so that every member's offset from the first fits in an `i32`.
const LONGEST_STRIDE: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    Same,
    /// An integer or pointer that grows by this much from each member to the next, modulo 2^64.
    Strided(i64),
    /// An integer that probably rises or falls along the axis. Only speed depends on this, and on the next.
    Monotone,
    /// A condition that changes at only a few places along the whole axis, so that members nearly always agree on it.
    Steady,
    Erratic,
}

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub trend: Trend,
    /// How many low bits are zero in the first member's integer, or in its pointer if every buffer is aligned.
    pub zeros: u32,
    /// Whether it follows the block's index. If not, its trend starts afresh in each block.
    pub spans_blocks: bool,
    /// Whether it comes from memory that differs between the members.
    pub is_data: bool,
    /// Where a pointer leads, if that is known.
    pub region: Option<RegionId>,
}

impl Spread {
    pub const SAME: Self = Self { trend: Trend::Same, zeros: 0, spans_blocks: false, is_data: false, region: None };
    pub const ERRATIC: Self = Self { trend: Trend::Erratic, ..Self::SAME };
    pub const DATA: Self = Self { is_data: true, ..Self::ERRATIC };

    pub fn is_same(self) -> bool {
        self.trend == Trend::Same
    }

    pub fn stride(self) -> Option<i64> {
        match self.trend {
            Trend::Same => Some(0),
            Trend::Strided(stride) => Some(stride),
            _ => None,
        }
    }

    fn is_ordered(self) -> bool {
        matches!(self.trend, Trend::Same | Trend::Strided(_) | Trend::Monotone)
    }

    /// The spread of what a `Let` computes, given that `of` each operand. It reads neither a cell nor a member's index.
    pub fn of_op(kernel: &Kernel, stmt: &Stmt, op: &Op, of: &dyn Fn(Operand) -> Self) -> Self {
        let (ty, mut result, mut is_same) = (kernel[stmt.kind.results()[0]].ty, Self::SAME, true);
        op.for_each_operand(&mut |operand| {
            let part = of(operand);
            (is_same, result.is_data) = (is_same && part.is_same(), result.is_data || part.is_data);
            result.spans_blocks |= part.spans_blocks;
        });
        let is_exact = ty == Scalar::Ptr || ty.is_integer() && (ty.size() == 8 || stmt.is(Fact::Small));
        let (stride, zeros) = linear(kernel, op, of);
        result.zeros = zeros.min(ty.bits());
        result.region = match *op {
            Op::Address(region) => Some(region),
            Op::Element { base, .. } | Op::Field { base, .. } => of(base).region,
            _ => None,
        };
        result.trend = match stride.filter(|stride| is_exact && stride.unsigned_abs() < LONGEST_STRIDE) {
            _ if is_same => Trend::Same,
            Some(stride) => Trend::Strided(stride),
            None => rough_trend(kernel, op, ty, of, result.spans_blocks),
        };
        result
    }
}

/// The stride of the result if `op` does not wrap, and its low zero bits.
fn linear(kernel: &Kernel, op: &Op, of: &dyn Fn(Operand) -> Spread) -> (Option<i64>, u32) {
    let plain = |a: Operand| (of(a).stride(), of(a).zeros);
    let scaled = |a: Operand, by: i64| {
        (of(a).stride().and_then(|stride| stride.checked_mul(by)), of(a).zeros + by.trailing_zeros())
    };
    let sum =
        |a: (Option<i64>, u32), b: (Option<i64>, u32)| (a.0.zip(b.0).and_then(|(a, b)| a.checked_add(b)), a.1.min(b.1));
    match *op {
        Op::Address(region) if matches!(kernel[region].kind, RegionKind::Buffer { .. }) => (None, MAX_ALIGN.ilog2()),
        Op::Element { base, index, ref element } => sum(plain(base), scaled(index, element.size() as i64)),
        Op::Field { base, ref record, field } => {
            sum(plain(base), (Some(0), record.fields[field].offset.trailing_zeros()))
        }
        Op::Cast(to, a) if to.is_integer() && kernel.type_of(a).is_integer() => plain(a),
        Op::Binary(op, a, b) if kernel.type_of(a).is_integer() => match (op, a, b) {
            (Binary::Add, ..) => sum(plain(a), plain(b)),
            (Binary::Sub, ..) => sum(plain(a), scaled(b, -1)),
            (Binary::Mul, other, Operand::Const(by)) | (Binary::Mul, Operand::Const(by), other) => {
                scaled(other, by.ty.integer(by.word) as i64)
            }
            (Binary::Mul, ..) => (None, of(a).zeros + of(b).zeros),
            (Binary::Shl, _, Operand::Const(by)) if by.word < 31 && by.word < kernel.type_of(a).bits().into() => {
                scaled(a, 1 << by.word)
            }
            _ => (None, 0),
        },
        _ => (None, 0),
    }
}

fn rough_trend(kernel: &Kernel, op: &Op, ty: Scalar, of: &dyn Fn(Operand) -> Spread, spans_blocks: bool) -> Trend {
    use Binary::*;
    let is_steady = |a: Operand| matches!(of(a).trend, Trend::Same | Trend::Steady);
    let one_varies =
        |a: Operand, b: Operand| of(a).is_ordered() && of(b).is_same() || of(a).is_same() && of(b).is_ordered();
    let holds = match *op {
        Op::Binary(op, a, b) if op.is_comparison() && kernel.type_of(a).is_integer() => {
            spans_blocks && one_varies(a, b)
        }
        Op::Binary(And | Or, a, b) if ty == Scalar::Bool => is_steady(a) && is_steady(b),
        Op::Unary(Unary::Not, a) if ty == Scalar::Bool => is_steady(a),
        _ if !ty.is_integer() => false,
        Op::Cast(_, a) => ty.size() >= 4 && of(a).is_ordered(),
        Op::Binary(Add | Sub | Mul | Min | Max, a, b) => one_varies(a, b),
        Op::Binary(Div | Shl | Shr, a, b) => of(a).is_ordered() && of(b).is_same(),
        _ => false,
    };
    match (holds, ty) {
        (false, _) => Trend::Erratic,
        (true, Scalar::Bool) => Trend::Steady,
        (true, _) => Trend::Monotone,
    }
}
