//! Chooses the float operations that are not printed in their plain form.
//!
//! There are two reasons. [`nan_signs`] replaces some sign operations, and `fast_math` allows the approximations in
//! `fast.cuh`. NVRTC's own `--use_fast_math` is never used, since it flushes subnormal numbers and gives wrong answers
//! outside each function's usual range.

use index_vec::IndexVec;

use super::emitter::Emitter;
use super::expr::Expr;
use super::helpers::Helper;
use super::workarounds::nan_signs;
use crate::ir::{Binary, Effect, Kernel, Math, Op, Operand, Scalar, StmtKind, Unary, Value, walk};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// A function of a helper, with the operation's own operands.
    Helper(Helper, &'static str),
    /// One of CUDA's built-in functions, with the operation's own operands.
    BuiltIn(&'static str),
    /// `a / sqrt(b)` as a product. The divisor's own form computes `rsqrt(b)` in place of the root.
    TimesReciprocal,
}

/// What the uses of a value do with it.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// Some use rounds it to an integer, where an error in the last place could change the answer by 1.
    rounded: bool,
    /// Some use is not as the divisor of an approximate division.
    not_divisor: bool,
}

/// A lower bound on a float, which holds unless it is NaN.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Floor {
    Unknown,
    PositiveZero,
    Normal,
}

/// The form of each value that has one, by value.
pub fn forms(kernel: &Kernel) -> IndexVec<Value, Option<Form>> {
    let mut forms = nan_signs::forms(kernel);
    if kernel.options.fast_math {
        approximate(kernel, &mut forms);
    }
    forms
}

fn approximate(kernel: &Kernel, forms: &mut IndexVec<Value, Option<Form>>) {
    let (uses, mut floors) = (uses(kernel), kernel.per_value(Floor::Unknown));
    let mut is_reciprocal = kernel.per_value(false);
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Let(value, ref op) = stmt.kind else { return };
        if kernel[value].ty != Scalar::F32 {
            return;
        }
        floors[value] = floor_of_op(kernel, op, &floors);
        let Uses { rounded, not_divisor } = uses[value];
        let fast = |function| Form::Helper(Helper::Fast, function);
        let rsqrt = |a| match floor(a, &floors) {
            Floor::Normal => fast("rsqrt_of_normal"),
            _ => Form::BuiltIn("rsqrtf"),
        };
        forms[value] = Some(match *op {
            _ if rounded => return,
            Op::Unary(Unary::Sqrt, a) if !not_divisor => {
                is_reciprocal[value] = true;
                rsqrt(a)
            }
            Op::Binary(Binary::Div, _, Operand::Value(by)) if is_reciprocal[by] => Form::TimesReciprocal,
            Op::Binary(Binary::Div, ..) => fast("fast_div"),
            Op::Binary(Binary::Powf, ..) => fast("fast_pow"),
            Op::Unary(Unary::Sqrt, _) => fast("fast_sqrt"),
            Op::Unary(Unary::Math(function), a) => match function {
                Math::Rsqrt => rsqrt(a),
                Math::Exp => Form::BuiltIn("__expf"),
                Math::Ln => fast("fast_ln"),
                Math::Log2 => fast("fast_log2"),
                Math::Log10 => fast("fast_log10"),
                Math::Sin => fast("fast_sin"),
                Math::Cos => fast("fast_cos"),
                _ => return,
            },
            _ => return,
        });
    });
}

fn uses(kernel: &Kernel) -> IndexVec<Value, Uses> {
    let (mut uses, mut stmts) = (kernel.per_value(Uses::default()), Vec::new());
    walk(&kernel.body, &mut |stmt| stmts.push(&stmt.kind));
    // The walk goes backwards, so that a division's own uses have already decided whether it stays exact.
    for kind in stmts.into_iter().rev() {
        use Unary::{Ceil, Floor, Round, RoundTiesEven, Trunc};
        let (rounds, only) = match *kind {
            StmtKind::Let(_, Op::Unary(Floor | Ceil | Trunc | Round | RoundTiesEven, _)) => (true, None),
            // Another body may round it.
            StmtKind::Effect { effect: Effect::Call { .. } | Effect::Results, .. } => (true, None),
            StmtKind::Let(_, Op::Cast(to, _)) => (to.is_integer(), None),
            StmtKind::Let(value, Op::Binary(Binary::Div, a, _)) if !uses[value].rounded => (false, Some(a)),
            _ => (false, None),
        };
        kind.for_each_operand(&mut |operand| {
            if let Operand::Value(value) = operand {
                uses[value].rounded |= rounds;
                uses[value].not_divisor |= only.is_none_or(|dividend| dividend == operand);
            }
        });
    }
    uses
}

/// `operand` is an `F32`.
fn floor(operand: Operand, floors: &IndexVec<Value, Floor>) -> Floor {
    match operand {
        Operand::Value(value) => floors[value],
        Operand::Const(constant) => match f32::from_bits(constant.word as u32) {
            x if x >= f32::MIN_POSITIVE => Floor::Normal,
            x if x >= 0.0 && x.is_sign_positive() => Floor::PositiveZero,
            _ => Floor::Unknown,
        },
    }
}

/// This knows enough for the usual `x * x + y * y + EPSILON`.
fn floor_of_op(kernel: &Kernel, op: &Op, floors: &IndexVec<Value, Floor>) -> Floor {
    let of = |operand| floor(operand, floors);
    let product = |a, b| if a == b { Floor::PositiveZero } else { of(a).min(of(b)).min(Floor::PositiveZero) };
    let sum = |a: Floor, b: Floor| if a.min(b) == Floor::Unknown { Floor::Unknown } else { a.max(b) };
    match *op {
        Op::Binary(Binary::Mul | Binary::Div, a, b) => product(a, b),
        Op::Binary(Binary::Add, a, b) => sum(of(a), of(b)),
        Op::MulAdd(a, b, c) => sum(product(a, b), of(c)),
        Op::Unary(Unary::Abs, a) => of(a).max(Floor::PositiveZero),
        // `max` ignores a NaN operand, so only the bound of a constant, which is known not to be NaN, carries over.
        Op::Binary(Binary::Max, _, limit @ Operand::Const(_))
        | Op::Binary(Binary::Max, limit @ Operand::Const(_), _) => of(limit),
        Op::Cast(_, a) if kernel.type_of(a).is_unsigned() => Floor::PositiveZero,
        _ => Floor::Unknown,
    }
}

impl Emitter<'_> {
    /// The C for `value`, which `op` defines, if it has a form of its own.
    pub fn float_form(&mut self, value: Value, op: &Op) -> Option<Expr> {
        let form = self.float_forms[value]?;
        let mut operands = Vec::new();
        op.for_each_operand(&mut |operand| operands.push(operand));
        let args: Vec<_> = operands.iter().map(|&operand| self.number(operand)).collect();
        Some(match form {
            Form::Helper(helper, function) => self.call(helper, function, args),
            Form::BuiltIn(function) => Expr::call(function, args),
            Form::TimesReciprocal if operands[0].word() == Some(1f32.to_bits().into()) => args[1].clone(),
            Form::TimesReciprocal => args[0].infix("*", &args[1]),
        })
    }
}
