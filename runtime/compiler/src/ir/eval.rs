//! What each pure operation gives, on words. The simulator, constant folding and launch formulas all use this.
//!
//! Operands must have types that the operation accepts, which the verifier ensures.

use super::{Binary, Half, Int128, Math, Packed, Pairwise, Scalar, Unary, special};

/// Evaluates `$body` with `$name`s decoded as the float type `$ty`, and `$encode` bound to the way back to a word.
macro_rules! as_float {
    ($ty:expr, |$($name:ident),*; $encode:ident| $body:expr) => {
        if $ty == Scalar::F32 {
            $(let $name = f32::from_bits($name as u32);)*
            let $encode = |x: f32| u64::from(x.to_bits());
            $body
        } else {
            $(let $name = f64::from_bits($name);)*
            let $encode = f64::to_bits;
            $body
        }
    };
}

#[inline]
pub fn unary(op: Unary, ty: Scalar, a: u64) -> u64 {
    let spare = 64 - ty.bits();
    match op {
        Unary::Neg if !ty.is_float() => a.wrapping_neg() & ty.mask(),
        Unary::Not => !a & ty.mask(),
        Unary::CountOnes => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - spare).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::ReverseBits => a.reverse_bits() >> spare,
        Unary::FromHalf(format) => format.widen(a as u16).to_bits().into(),
        Unary::ToHalf(format) => format.narrow(f32::from_bits(a as u32)).into(),
        Unary::Neg => as_float!(ty, |a; word| word(-a)),
        Unary::Abs => as_float!(ty, |a; word| word(a.abs())),
        Unary::Sqrt => as_float!(ty, |a; word| word(a.sqrt())),
        Unary::Floor => as_float!(ty, |a; word| word(a.floor())),
        Unary::Ceil => as_float!(ty, |a; word| word(a.ceil())),
        Unary::Trunc => as_float!(ty, |a; word| word(a.trunc())),
        Unary::Round => as_float!(ty, |a; word| word(a.round())),
        Unary::RoundTiesEven => as_float!(ty, |a; word| word(a.round_ties_even())),
        Unary::Math(function) => math(function, ty, a),
    }
}

#[inline]
fn math(function: Math, ty: Scalar, a: u64) -> u64 {
    let in_f64 = |f: fn(f64) -> f64| cast(Scalar::F64, ty, f(f64::from_bits(cast(ty, Scalar::F64, a))).to_bits());
    as_float!(ty, |a; word| word(match function {
        Math::Exp | Math::FastExp => a.exp(),
        Math::Exp2 | Math::FastExp2 => a.exp2(),
        Math::ExpM1 => a.exp_m1(),
        Math::Ln | Math::FastLn => a.ln(),
        Math::Ln1p => a.ln_1p(),
        Math::Log2 => a.log2(),
        Math::Log10 => a.log10(),
        Math::Cbrt => a.cbrt(),
        Math::Sin | Math::FastSin => a.sin(),
        Math::Cos | Math::FastCos => a.cos(),
        Math::Tan => a.tan(),
        Math::Asin => a.asin(),
        Math::Acos => a.acos(),
        Math::Atan => a.atan(),
        Math::Sinh => a.sinh(),
        Math::Cosh => a.cosh(),
        Math::Tanh | Math::FastTanh => a.tanh(),
        Math::Asinh => a.asinh(),
        Math::Acosh => a.acosh(),
        Math::Atanh => a.atanh(),
        Math::Rsqrt => return in_f64(special::rsqrt),
        Math::Erf => return in_f64(|x| special::erf(x)),
        Math::Erfc => return in_f64(|x| special::erfc(x)),
    }))
}

/// `ty` is the type of `a`. Gives `None` only for an integer `Div` or `Rem` by zero.
#[inline]
pub fn binary(op: Binary, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    if ty.is_float() { Some(float_binary(op, ty, a, b)) } else { integer_binary(op, ty, a, b) }
}

#[inline]
fn integer_binary(op: Binary, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (ty.integer(a), ty.integer(b));
    let outside = |exact: i128| u64::from(exact < ty.min() || exact > ty.max());
    let shift = b as u32 & (ty.bits() - 1);
    let word = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Rem if b == 0 => return None,
        Binary::Div if ty.is_signed() => (x as i64).wrapping_div(y as i64) as u64,
        Binary::Rem if ty.is_signed() => (x as i64).wrapping_rem(y as i64) as u64,
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::Min => x.min(y) as u64,
        Binary::Max => x.max(y) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift,
        Binary::Shr => (x >> shift) as u64,
        Binary::Eq => u64::from(a == b),
        Binary::Ne => u64::from(a != b),
        Binary::Lt => u64::from(x < y),
        Binary::Le => u64::from(x <= y),
        Binary::Gt => u64::from(x > y),
        Binary::Ge => u64::from(x >= y),
        Binary::AddOverflows => outside(x + y),
        Binary::SubOverflows => outside(x - y),
        Binary::MulOverflows => outside(x.saturating_mul(y)),
        Binary::MulHigh => (x.wrapping_mul(y) >> ty.bits()) as u64,
        Binary::Copysign | Binary::Powf | Binary::Atan2 | Binary::Hypot | Binary::FastDiv => {
            unreachable!("{op:?} on {ty:?}")
        }
    };
    Some(word & ty.mask())
}

#[inline]
fn float_binary(op: Binary, ty: Scalar, a: u64, b: u64) -> u64 {
    as_float!(ty, |a, b; word| match op {
        Binary::Add => word(a + b),
        Binary::Sub => word(a - b),
        Binary::Mul => word(a * b),
        Binary::Div | Binary::FastDiv => word(a / b),
        Binary::Rem => word(a % b),
        // Rust lets `min` and `max` give either zero. The GPU orders them, so this does too.
        Binary::Min if a == b => word(a) | word(b),
        Binary::Max if a == b => word(a) & word(b),
        Binary::Min => word(if a < b || b.is_nan() { a } else { b }),
        Binary::Max => word(if a > b || b.is_nan() { a } else { b }),
        Binary::Eq => u64::from(a == b),
        Binary::Ne => u64::from(a != b),
        Binary::Lt => u64::from(a < b),
        Binary::Le => u64::from(a <= b),
        Binary::Gt => u64::from(a > b),
        Binary::Ge => u64::from(a >= b),
        Binary::Copysign => word(a.copysign(b)),
        Binary::Powf => word(a.powf(b)),
        Binary::Atan2 => word(a.atan2(b)),
        Binary::Hypot => word(a.hypot(b)),
        _ => unreachable!("{op:?} on {ty:?}"),
    })
}

#[inline]
pub fn mul_add(ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    as_float!(ty, |a, b, c; word| word(a.mul_add(b, c)))
}

#[inline]
pub fn packed(op: Packed, ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    match op {
        Packed::DotBytes => {
            let byte = if ty.is_signed() { Scalar::I8 } else { Scalar::U8 };
            let product = |shift: u32| byte.integer(a >> shift & 0xFF) * byte.integer(b >> shift & 0xFF);
            (i128::from(c) + product(0) + product(8) + product(16) + product(24)) as u64 & ty.mask()
        }
        Packed::Halves(format, op) => {
            let half = |shift: u32| u64::from(pairwise(format, op, [a, b, c].map(|word| (word >> shift) as u16)));
            half(0) | half(16) << 16
        }
    }
}

/// An `f32` has over twice a half's digits, so rounding a sum or product to it first changes nothing.
#[inline]
fn pairwise(format: Half, op: Pairwise, operands: [u16; 3]) -> u16 {
    let [a, b, c] = operands.map(|bits| format.widen(bits));
    let in_f32 = |op| f32::from_bits(float_binary(op, Scalar::F32, a.to_bits().into(), b.to_bits().into()) as u32);
    format.narrow(match op {
        Pairwise::Add => a + b,
        Pairwise::Sub => a - b,
        Pairwise::Mul => a * b,
        Pairwise::MulAdd => sum_rounded_to_odd(f64::from(a) * f64::from(b), c.into()),
        Pairwise::Min => in_f32(Binary::Min),
        Pairwise::Max => in_f32(Binary::Max),
    })
}

/// `a + b` if an `f32` holds it, or else its odd neighbour. That is never a tie, so it rounds on as the exact sum would.
#[inline]
fn sum_rounded_to_odd(a: f64, b: f64) -> f32 {
    // Knuth's two-sum gives what the addition lost.
    let sum = a + b;
    let (nearest, of_b) = (sum as f32, sum - a);
    let lost = (sum - f64::from(nearest)) + ((a - (sum - of_b)) + (b - of_b));
    if lost == 0.0 || !nearest.is_finite() {
        return nearest;
    }
    let is_too_large = (lost < 0.0) == nearest.is_sign_positive();
    f32::from_bits((nearest.to_bits() - u32::from(is_too_large)) | 1)
}

#[inline]
pub fn int128(op: Int128, [a_low, a_high, b_low, b_high]: [u64; 4]) -> u64 {
    let [a, b] = [(a_low, a_high), (b_low, b_high)].map(|(low, high)| u128::from(high) << 64 | u128::from(low));
    (match op {
        Int128::AddLow => a.wrapping_add(b),
        Int128::AddHigh => a.wrapping_add(b) >> 64,
        Int128::SubLow => a.wrapping_sub(b),
        Int128::SubHigh => a.wrapping_sub(b) >> 64,
        Int128::MulLow => a.wrapping_mul(b),
        Int128::MulHigh => a.wrapping_mul(b) >> 64,
    }) as u64
}

#[inline]
pub fn cast(from: Scalar, to: Scalar, a: u64) -> u64 {
    if from.is_float() {
        let x = if from == Scalar::F32 { f64::from(f32::from_bits(a as u32)) } else { f64::from_bits(a) };
        return match to {
            Scalar::F32 => (x as f32).to_bits().into(),
            Scalar::F64 => x.to_bits(),
            Scalar::U64 => x as u64,
            _ => i128::from(x as i64).clamp(to.min(), to.max()) as u64 & to.mask(),
        };
    }
    let x = from.integer(a);
    match to {
        Scalar::F32 => (if from.is_signed() { x as i64 as f32 } else { a as f32 }).to_bits().into(),
        Scalar::F64 => (if from.is_signed() { x as i64 as f64 } else { a as f64 }).to_bits(),
        _ => x as u64 & to.mask(),
    }
}

/// The `m` for which `x / divisor` is `(mul_high(m, x) + x) >> s` for every `x`, where `s` is the base 2 logarithm of the
/// divisor, rounded up, and the sum does not wrap. `ty` is unsigned. The method is Granlund and Montgomery's.
#[inline]
pub fn multiplier(ty: Scalar, divisor: u64) -> Option<u64> {
    let excess = u128::from(divisor).next_power_of_two() - u128::from(divisor);
    Some((excess << ty.bits()).checked_div(divisor.into())? as u64 + 1)
}
