//! Maths that std lacks, or that a GPU has a fast form of.
//!
//! These work in kernels and on the host. Each error bound is the one that CUDA documents, in units in the last place
//! (ulp) from the correctly rounded result. The host and the simulator keep within it too, but may not give the bits
//! that a GPU gives.
//!
//! ```
//! use warpsmith::prelude::*;
//!
//! #[device]
//! fn gelu(x: f32) -> f32 {
//!     0.5 * x * (1.0 + math::erf(x * std::f32::consts::FRAC_1_SQRT_2))
//! }
//!
//! assert!((gelu(1.0) - 0.841_344_7).abs() < 1e-6);
//! ```

use warpsmith_compiler::ir::{Binary, Math, Packed, Scalar, Unary, eval, special};
use warpsmith_macros::library;

#[cfg(feature = "half")]
pub use super::halves::pairs::{Bf16x2, F16x2};
use super::mirror::scalars::wide::high_product;
use crate::front::description::Intrinsic;
use crate::{Float, Integer};

/// `1 / x.sqrt()`, within 2 ulp for `f32` and 1 for `f64`: CUDA's `rsqrt`.
#[must_use]
pub fn rsqrt<T: Float>(x: T) -> T {
    T::cast_from_float(special::rsqrt(x.cast()))
}

/// The error function, within 2 ulp.
#[must_use]
pub fn erf<T: Float>(x: T) -> T {
    T::cast_from_float(special::erf(x.cast()))
}

/// `1 - erf(x)` with no cancellation, within 4 ulp for `f32` and 5 for `f64`.
#[must_use]
pub fn erfc<T: Float>(x: T) -> T {
    T::cast_from_float(special::erfc(x.cast()))
}

/// `x.exp()`, within `2 + (1.173 * x).abs().floor()` ulp: CUDA's `__expf`.
#[inline]
#[must_use]
pub fn fast_exp(x: f32) -> f32 {
    x.exp()
}

/// `x.ln()`, within 2<sup>-21.41</sup> for `x` from 0.5 to 2, and within 3 ulp elsewhere: CUDA's `__logf`.
#[inline]
#[must_use]
pub fn fast_ln(x: f32) -> f32 {
    x.ln()
}

/// `x.exp2()` in one instruction, PTX's `ex2.approx.ftz`: within 2 ulp, except that a subnormal result may be zero.
#[inline]
#[must_use]
pub fn fast_exp2(x: f32) -> f32 {
    x.exp2()
}

/// `x.sin()`, within 2<sup>-21.41</sup> for `x` from -π to π: CUDA's `__sinf`. Further out, the error grows with `x`.
#[inline]
#[must_use]
pub fn fast_sin(x: f32) -> f32 {
    x.sin()
}

/// `x.cos()`, within 2<sup>-21.19</sup> for `x` from -π to π: CUDA's `__cosf`. Further out, the error grows with `x`.
#[inline]
#[must_use]
pub fn fast_cos(x: f32) -> f32 {
    x.cos()
}

/// `x.tanh()`, with a relative error of at most 2<sup>-11</sup>: PTX's `tanh.approx`, or `tanhf` before `sm_75`.
#[inline]
#[must_use]
pub fn fast_tanh(x: f32) -> f32 {
    x.tanh()
}

/// `x / y`, within 2 ulp: PTX's `div.full`, which unlike CUDA's `__fdividef` takes a `y` of any size.
#[inline]
#[must_use]
pub fn fast_div(x: f32, y: f32) -> f32 {
    x / y
}

/// The high half of the exact product, which is twice as wide as `T`: CUDA's `__umulhi` and its like.
///
/// ```
/// use warpsmith::math::mul_high;
///
/// assert_eq!(mul_high(1u32 << 31, 6), 3);
/// assert_eq!(mul_high(-1i64, 1), -1);
/// ```
#[must_use]
pub fn mul_high<T: Integer>(a: T, b: T) -> T {
    if T::BITS == 128 {
        return high_product(a, b);
    }
    T::cast_from_integer(a.cast::<i128>().wrapping_mul(b.cast()) >> T::BITS)
}

/// A word that [`dp4a`] takes as four bytes: an `i32` as `i8`s, or a `u32` as `u8`s. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`dp4a` cannot take `{Self}` as four bytes",
    note = "use an `i32` for signed bytes or a `u32` for unsigned ones, and give a generic type the bound `math::PackedBytes`"
)]
pub trait PackedBytes: Integer {}

impl PackedBytes for i32 {}
impl PackedBytes for u32 {}

/// `sum` plus the dot product of the four bytes of `a` and of `b`, wrapping: CUDA's `__dp4a`.
///
/// ```
/// use warpsmith::math::dp4a;
///
/// assert_eq!(dp4a(0x0102_03FF_u32, 0x0101_0102, 100), 100 + 1 + 2 + 3 + 255 * 2);
/// assert_eq!(dp4a(0x0102_03FF_i32, 0x0101_0102, 100), 100 + 1 + 2 + 3 - 2);
/// ```
#[inline]
#[must_use]
pub fn dp4a<T: PackedBytes>(a: T, b: T, sum: T) -> T {
    let ty = if T::LOWEST < T::ZERO { Scalar::I32 } else { Scalar::U32 };
    let [a, b, sum] = [a, b, sum].map(|word| word.cast::<u32>().into());
    T::cast_from_integer(eval::packed(Packed::DotBytes, ty, a, b, sum).into())
}

/// Gives each function above the operation that stands for it in a kernel.
macro_rules! on_device {
    ($($name:ident $(<$ty:ident: $bound:ident>)? ($($param:ident),*): $number:ty = $intrinsic:expr;)*) => {$(
        #[library(twins)]
        pub fn $name $(<$ty: $bound>)? ($($param: $number),*) -> $number {
            intrinsic!($intrinsic)
        }
    )*};
}

on_device! {
    rsqrt<T: Float>(x): T = Intrinsic::Unary(Unary::Math(Math::Rsqrt));
    erf<T: Float>(x): T = Intrinsic::Unary(Unary::Math(Math::Erf));
    erfc<T: Float>(x): T = Intrinsic::Unary(Unary::Math(Math::Erfc));
    fast_exp(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastExp));
    fast_ln(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastLn));
    fast_exp2(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastExp2));
    fast_sin(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastSin));
    fast_cos(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastCos));
    fast_tanh(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastTanh));
    fast_div(x, y): f32 = Intrinsic::Binary(Binary::FastDiv);
    mul_high<T: Integer>(a, b): T = Intrinsic::Binary(Binary::MulHigh);
    dp4a<T: PackedBytes>(a, b, sum): T = Intrinsic::Packed(Packed::DotBytes);
}
