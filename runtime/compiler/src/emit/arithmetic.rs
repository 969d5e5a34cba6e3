//! Operations on numbers and `Bool`s, with Rust's meaning.
//!
//! C promotes types narrower than `int`, so a narrow result that may be out of range is cast back. Signed overflow
//! and long shifts are undefined, so those go through unsigned types and masks unless the ranges rule them out.

use super::emitter::Emitter;
use super::expr::{Expr, type_name};
use super::helpers::Helper;
use crate::ir::{Binary, Half, Int128, Math, Operand, Packed, Pairwise, Scalar, Unary};

fn is_narrow(ty: Scalar) -> bool {
    ty.is_integer() && ty.size() < 4
}

/// Whether C's own operators may not be trusted to wrap in `ty`; `wrapping.cuh` gives the reasons.
fn needs_helper_to_wrap(ty: Scalar) -> bool {
    matches!(ty, Scalar::I16 | Scalar::U16 | Scalar::I32 | Scalar::I64)
}

/// Calls the `float` or `double` version of a C math function.
pub fn float_call(function: &str, ty: Scalar, args: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call(&format!("{function}{}", if ty == Scalar::F32 { "f" } else { "" }), args)
}

/// Gives `a` the type `ty` if that is needed for C's usual arithmetic conversions to work in `ty`. A narrow `ty` is
/// always promoted to `int`.
pub fn balanced(ty: Scalar, a: Expr, b: Expr) -> (Expr, Expr) {
    if is_narrow(ty) || b.typed { (a, b) } else { (a.with_type(ty), b) }
}

/// The result of an operator that cannot leave the range of `ty`.
pub fn in_range(ty: Scalar, result: Expr) -> Expr {
    result.typed_if(!is_narrow(ty))
}

/// The result of an operator that C has worked out in `ty`, or in `int` if `ty` is narrow.
fn wrapped(ty: Scalar, result: Expr) -> Expr {
    if is_narrow(ty) { result.cast(type_name(ty)) } else { result }
}

fn int(n: u32) -> Expr {
    Expr::atom(n.to_string())
}

impl Emitter<'_> {
    pub fn unary(&mut self, op: Unary, a: Operand) -> Expr {
        let (ty, a) = (self.kernel.type_of(a), self.number(a));
        let function = match op {
            Unary::Not if ty == Scalar::Bool => return a.negated(),
            Unary::Neg if needs_helper_to_wrap(ty) => {
                return self.call(Helper::Wrapping, "wrapping_neg", [a.with_type(ty)]);
            }
            Unary::Neg => return wrapped(ty, a.with_type(ty).prefix("-")),
            Unary::Not => return wrapped(ty, a.with_type(ty).prefix("~")),
            Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros | Unary::ReverseBits => {
                return bit_function(op, ty, a);
            }
            Unary::FromHalf(Half::F16) => return self.call(Helper::Half, "from_f16", [a]),
            Unary::FromHalf(Half::Bf16) => return self.call(Helper::Half, "from_bf16", [a]),
            Unary::ToHalf(Half::F16) => return self.call(Helper::Half, "to_f16", [a]),
            Unary::ToHalf(Half::Bf16) => return self.call(Helper::Half, "to_bf16", [a]),
            Unary::Math(Math::FastExp2) => return self.call(Helper::Fast, "fast_exp2", [a]),
            Unary::Math(Math::FastTanh) => return self.call(Helper::Fast, "fast_tanh", [a]),
            Unary::Abs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Trunc => "trunc",
            Unary::Round => "round",
            Unary::RoundTiesEven => "rint",
            Unary::Math(function) => math_name(function),
        };
        float_call(function, ty, [a])
    }

    pub fn binary(&mut self, op: Binary, left: Operand, right: Operand, is_exact: bool) -> Expr {
        let (ty, a, b) = (self.kernel.type_of(left), self.number(left), self.number(right));
        let is_misjudged = op.is_comparison() && self.related_comparisons.contains(&(left, right));
        let a = if is_misjudged { self.call(Helper::Opaque, "opaque", [a.with_type(ty)]) } else { a };
        let plain = |operator: &str, a, b| {
            let (a, b) = balanced(ty, a, b);
            in_range(ty, a.infix(operator, &b))
        };
        let compare = |operator: &str, opposite: &str, a, b| {
            // Numbers that cannot be negative compare correctly in any types.
            let (a, b) = if ty.is_signed() { balanced(ty, a, b) } else { (a, b) };
            let unordered = ty.is_float() && !matches!(op, Binary::Eq | Binary::Ne);
            if unordered { a.infix(operator, &b) } else { a.compare(operator, opposite, &b) }
        };
        let typed = |a: Expr, b: Expr| [a.with_type(ty), b.with_type(ty)];
        match op {
            Binary::Add | Binary::Sub | Binary::Mul => {
                let (operator, helper) = match op {
                    Binary::Add => ("+", "wrapping_add"),
                    Binary::Sub => ("-", "wrapping_sub"),
                    _ => ("*", "wrapping_mul"),
                };
                if ty.is_float()
                    || is_exact
                    || self.ranges.of_binary(op, left, right).is_some_and(|range| range.fits(ty))
                {
                    plain(operator, a, b)
                } else if needs_helper_to_wrap(ty) {
                    self.call(Helper::Wrapping, helper, typed(a, b))
                } else {
                    wrapped(ty, plain(operator, a, b))
                }
            }
            Binary::Rem if ty.is_float() => float_call("fmod", ty, [a, b]),
            Binary::Min if ty.is_float() => float_call("fmin", ty, [a, b]),
            Binary::Max if ty.is_float() => float_call("fmax", ty, [a, b]),
            Binary::Div => plain("/", a, b),
            Binary::Rem => plain("%", a, b),
            Binary::Min => in_range(ty, Expr::call("min", typed(a, b))),
            Binary::Max => in_range(ty, Expr::call("max", typed(a, b))),
            Binary::And if ty == Scalar::Bool => a.infix("&&", &b),
            Binary::Or if ty == Scalar::Bool => a.infix("||", &b),
            Binary::Xor if ty == Scalar::Bool => compare("!=", "==", a, b),
            Binary::And => plain("&", a, b),
            Binary::Or => plain("|", a, b),
            Binary::Xor => plain("^", a, b),
            Binary::Shl if ty.is_signed() => {
                let unsigned = if ty.size() == 8 { "u64" } else { "u32" };
                a.cast(unsigned).infix("<<", &self.shift_amount(ty, right)).cast(type_name(ty))
            }
            Binary::Shl => wrapped(ty, a.with_type(ty).infix("<<", &self.shift_amount(ty, right))),
            Binary::Shr => in_range(ty, a.with_type(ty).infix(">>", &self.shift_amount(ty, right))),
            Binary::Eq => compare("==", "!=", a, b),
            Binary::Ne => compare("!=", "==", a, b),
            Binary::Lt => compare("<", ">=", a, b),
            Binary::Le => compare("<=", ">", a, b),
            Binary::Gt => compare(">", "<=", a, b),
            Binary::Ge => compare(">=", "<", a, b),
            Binary::AddOverflows => self.call(Helper::Overflow, "add_overflows", typed(a, b)),
            Binary::SubOverflows => self.call(Helper::Overflow, "sub_overflows", typed(a, b)),
            Binary::MulOverflows => self.call(Helper::Overflow, "mul_overflows", typed(a, b)),
            Binary::Copysign => float_call("copysign", ty, [a, b]),
            Binary::Powf => float_call("pow", ty, [a, b]),
            Binary::Atan2 => float_call("atan2", ty, [a, b]),
            Binary::Hypot => float_call("hypot", ty, [a, b]),
            Binary::FastDiv => self.call(Helper::Fast, "fast_div", [a, b]),
            Binary::MulHigh => mul_high(ty, a, b),
        }
    }

    pub fn int128(&mut self, op: Int128, words: [Operand; 4]) -> Expr {
        let function = match op {
            Int128::AddLow => "add128_low",
            Int128::AddHigh => "add128_high",
            Int128::SubLow => "sub128_low",
            Int128::SubHigh => "sub128_high",
            Int128::MulLow => "mul128_low",
            Int128::MulHigh => "mul128_high",
        };
        self.call(Helper::Int128, function, words.map(|word| self.number(word)))
    }

    pub fn packed(&mut self, op: Packed, operands: [Operand; 3]) -> Expr {
        let ty = self.kernel.type_of(operands[0]);
        let [a, b, c] = operands.map(|operand| self.number(operand).with_type(ty));
        let Packed::Halves(format, op) = op else { return self.call(Helper::DotBytes, "dp4a", [a, b, c]) };
        let name = |op: &str| format!("{op}_{}x2", if format == Half::F16 { "f16" } else { "bf16" });
        let op = match op {
            Pairwise::MulAdd => return self.call(Helper::HalfPairs, &name("fma"), [a, b, c]),
            Pairwise::Add => "add",
            Pairwise::Sub => "sub",
            Pairwise::Mul => "mul",
            Pairwise::Min => "min",
            Pairwise::Max => "max",
        };
        self.call(Helper::HalfPairs, &name(op), [a, b])
    }

    fn shift_amount(&self, ty: Scalar, amount: Operand) -> Expr {
        let (range, mask) = (self.ranges.of(amount), ty.bits() - 1);
        match amount.word() {
            Some(word) => int(word as u32 & mask),
            None if range.low >= 0 && range.high <= mask.into() => self.number(amount),
            None => self.number(amount).infix("&", &int(mask)),
        }
    }

    pub fn cast(&mut self, to: Scalar, a: Operand) -> Expr {
        let (from, a) = (self.kernel.type_of(a), self.number(a));
        if from == to {
            a
        } else if from.is_float() && to.is_integer() {
            self.call(Helper::Saturate, &format!("saturate<{}>", type_name(to)), [a])
        } else if from.is_integer() && to.is_integer() && to.min() <= from.min() && from.max() <= to.max() {
            a.typed_if(false)
        } else if from.is_integer() && to.is_integer() && to.size() == 2 && from.size() > 2 {
            self.call(Helper::Wrapping, &format!("wrap<{}>", type_name(to)), [a])
        } else {
            a.cast(type_name(to))
        }
    }

    pub fn bitcast(&mut self, to: Scalar, a: Operand) -> Expr {
        let (from, a) = (self.kernel.type_of(a), self.number(a));
        match (from, to) {
            _ if from == to => a,
            _ if from.is_float() && to.is_signed() => self.call(Helper::Sign, "hidden_bits", [a]).cast(type_name(to)),
            _ if from.is_float() => self.call(Helper::Sign, "hidden_bits", [a]),
            (Scalar::I32, Scalar::F32) => Expr::call("__int_as_float", [a]),
            (_, Scalar::F32) => Expr::call("__uint_as_float", [a]),
            (_, Scalar::F64) => Expr::call("__longlong_as_double", [a]),
            _ => a.cast(type_name(to)),
        }
    }
}

/// CUDA's bit functions take 32 or 64 bits, and its counts are `int`s.
fn bit_function(op: Unary, ty: Scalar, a: Expr) -> Expr {
    let call = |function: &str, a| Expr::call(&format!("{function}{}", if ty.size() == 8 { "ll" } else { "" }), [a]);
    let spare = 32u32.saturating_sub(ty.bits());
    let a = if ty.is_signed() && spare > 0 { a.cast(type_name(ty.unsigned())) } else { a };
    let count = match (op, spare) {
        (Unary::ReverseBits, 0) if ty.is_unsigned() => return call("__brev", a),
        (Unary::ReverseBits, 0) => return call("__brev", a).cast(type_name(ty)),
        (Unary::ReverseBits, _) => return call("__brev", a).infix(">>", &int(spare)).cast(type_name(ty)),
        (Unary::LeadingZeros, 0) => call("__clz", a),
        (Unary::LeadingZeros, _) => call("__clz", a).infix("-", &int(spare)),
        (Unary::TrailingZeros, 0) => call("__clz", call("__brev", a)),
        (Unary::TrailingZeros, _) => call("__clz", call("__brev", a.infix("|", &int(1 << ty.bits())))),
        _ => call("__popc", a),
    };
    count.typed_if(false)
}

fn mul_high(ty: Scalar, a: Expr, b: Expr) -> Expr {
    let function = match ty {
        Scalar::U32 => "__umulhi",
        Scalar::I32 => "__mulhi",
        Scalar::U64 => "__umul64hi",
        Scalar::I64 => "__mul64hi",
        _ => {
            let whole = if ty.is_signed() { "i32" } else { "u32" };
            return a.cast(whole).infix("*", &b.cast(whole)).infix(">>", &int(ty.bits())).cast(type_name(ty));
        }
    };
    Expr::call(function, [a, b])
}

fn math_name(function: Math) -> &'static str {
    match function {
        Math::Exp => "exp",
        Math::Exp2 | Math::FastExp2 => "exp2",
        Math::ExpM1 => "expm1",
        Math::Ln => "log",
        Math::Ln1p => "log1p",
        Math::Log2 => "log2",
        Math::Log10 => "log10",
        Math::Cbrt => "cbrt",
        Math::Sin => "sin",
        Math::Cos => "cos",
        Math::Tan => "tan",
        Math::Asin => "asin",
        Math::Acos => "acos",
        Math::Atan => "atan",
        Math::Sinh => "sinh",
        Math::Cosh => "cosh",
        Math::Tanh | Math::FastTanh => "tanh",
        Math::Asinh => "asinh",
        Math::Acosh => "acosh",
        Math::Atanh => "atanh",
        Math::Rsqrt => "rsqrt",
        Math::Erf => "erf",
        Math::Erfc => "erfc",
        Math::FastExp => "__exp",
        Math::FastLn => "__log",
        Math::FastSin => "__sin",
        Math::FastCos => "__cos",
    }
}
