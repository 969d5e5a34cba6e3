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

use warpsmith_compiler::ir::{Binary, Math, Unary, special};
use warpsmith_macros::library;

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
    fast_tanh(x): f32 = Intrinsic::Unary(Unary::Math(Math::FastTanh));
    fast_div(x, y): f32 = Intrinsic::Binary(Binary::FastDiv);
    mul_high<T: Integer>(a, b): T = Intrinsic::Binary(Binary::MulHigh);
}
