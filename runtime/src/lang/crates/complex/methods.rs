//! The twins of the methods of `Complex`. Where a function has several values, each gives the principal one.
//!
//! A `Number` bound does not bring the crate's operators, so these bodies use functions in their place.

use std::f64::consts::{LN_2, LN_10};
use std::ops::Neg;

use num_complex::Complex;
use warpsmith_macros::library;

use super::operators::{product, quotient};
use crate::lang::crates::generic::real;
use crate::lang::mirror::primitives::select;
use crate::{DeviceType, Float, Number};

#[library(twins)]
fn plus<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    Complex { re: z.re + w.re, im: z.im + w.im }
}

#[library(twins)]
fn minus<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    Complex { re: z.re - w.re, im: z.im - w.im }
}

#[library(twins)]
fn whole<T: Number>(re: u8) -> Complex<T> {
    Complex { re: re.cast(), im: T::ZERO }
}

/// -i ln z, which is the angle whose `cis` is `z`.
#[library(twins)]
fn angle_of<T: Float>(z: Complex<T>) -> Complex<T> {
    product(Complex { re: -T::ZERO, im: -T::ONE }, z.ln())
}

/// ln(1 + z) - ln(1 - z).
#[library(twins)]
fn log_ratio<T: Float>(z: Complex<T>) -> Complex<T> {
    minus(plus(whole(1), z).ln(), minus(whole(1), z).ln())
}

#[library(extension)]
impl<T: DeviceType> ComplexTwins<T> for Complex<T> {
    fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: Number> NumberComplexTwins<T> for Complex<T> {
    fn i() -> Self { Complex { re: T::ZERO, im: T::ONE } }
    fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
    fn scale(&self, factor: T) -> Self { Complex { re: self.re * factor, im: self.im * factor } }
    fn unscale(&self, divisor: T) -> Self { Complex { re: self.re / divisor, im: self.im / divisor } }

    /// By repeated squaring. The first factor is not multiplied by one, which would turn an infinity into a NaN.
    fn powu(&self, exponent: u32) -> Self {
        let (mut power, mut square, mut is_first) = (whole::<T>(1), *self, true);
        for bit in 0..u32::BITS - exponent.leading_zeros() {
            if bit > 0 {
                square = product(square, square);
            }
            if exponent.wrapping_shr(bit) & 1 == 1 {
                power = if is_first { square } else { product(power, square) };
                is_first = false;
            }
        }
        power
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: Number + Neg<Output = T>> SignedComplexTwins<T> for Complex<T> {
    fn conj(&self) -> Self { Complex { re: self.re, im: -self.im } }
    fn inv(&self) -> Self { self.conj().unscale(self.norm_sqr()) }
    fn powi(&self, exponent: i32) -> Self {
        (if exponent < 0 { self.inv() } else { *self }).powu(exponent.unsigned_abs())
    }

    fn l1_norm(&self) -> T {
        // Subtracting from zero also clears the sign of -0.0.
        let size = |part: T| if part <= T::ZERO { T::ZERO - part } else { part };
        size(self.re) + size(self.im)
    }
}

#[rustfmt::skip]
#[library(extension)]
impl<T: Float> FloatComplexTwins<T> for Complex<T> {
    fn is_nan(self) -> bool { self.re.is_nan() | self.im.is_nan() }
    fn is_infinite(self) -> bool { !self.is_nan() & !self.is_finite() }
    fn is_finite(self) -> bool { self.re.is_finite() & self.im.is_finite() }
    fn is_normal(self) -> bool { self.re.is_normal() & self.im.is_normal() }

    fn cis(phase: T) -> Self { Self::new(phase.cos(), phase.sin()) }
    fn from_polar(radius: T, phase: T) -> Self { Self::cis(phase).scale(radius) }
    fn norm(self) -> T { self.re.hypot(self.im) }
    fn arg(self) -> T { self.im.atan2(self.re) }
    fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
    fn finv(self) -> Self { self.conj().unscale(self.norm()).unscale(self.norm()) }
    fn fdiv(self, other: Self) -> Self { product(self, other.finv()) }

    fn ln(self) -> Self { Self::new(self.norm().ln(), self.arg()) }
    fn log(self, base: T) -> Self { self.ln().unscale(base.ln()) }
    fn log2(self) -> Self { self.ln().unscale(real(LN_2)) }
    fn log10(self) -> Self { self.ln().unscale(real(LN_10)) }
    fn exp2(self) -> Self { Self::from_polar(self.re.exp2(), self.im * real::<T>(LN_2)) }
    fn expf(self, base: T) -> Self { Self::from_polar(base.powf(self.re), self.im * base.ln()) }

    /// The special cases are C's, for the products in which an infinity or a NaN would meet a zero.
    fn exp(self) -> Self {
        let (is_real, has_phase) = (self.im == T::ZERO, self.im.is_finite());
        if (self.re == T::NEG_INFINITY) & !has_phase {
            whole(0)
        } else if (self.re == T::INFINITY) & !has_phase {
            Self::new(self.re, T::NAN)
        } else if ((self.re == T::INFINITY) | self.re.is_nan()) & is_real {
            self
        } else {
            Self::from_polar(self.re.exp(), self.im)
        }
    }

    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO { whole(1) } else { Self::from_polar(self.norm().powf(exponent), self.arg() * exponent) }
    }

    fn powc(self, exponent: Self) -> Self {
        if exponent == whole::<T>(0) { whole(1) } else { product(exponent, self.ln()).exp() }
    }

    /// A number on an axis has a root at a known angle, which needs no trigonometry.
    fn sqrt(self) -> Self {
        let two = real::<T>(2.0);
        if self.im == T::ZERO {
            let (root, is_left) = (self.re.abs().sqrt(), self.re.is_sign_negative());
            Self::new(select(is_left, T::ZERO, root), select(is_left, root, T::ZERO).copysign(self.im))
        } else if self.re == T::ZERO {
            let side = (self.im.abs() / two).sqrt();
            Self::new(side, side.copysign(self.im))
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() / two)
        }
    }

    /// As `sqrt`. The known angles are 60 and 30 degrees, where the short side is half the radius.
    fn cbrt(self) -> Self {
        let (is_real, three) = (self.im == T::ZERO, real::<T>(3.0));
        if is_real & self.re.is_sign_positive() {
            Self::new(self.re.cbrt(), self.im)
        } else if is_real | (self.re == T::ZERO) {
            let short = select(is_real, self.re, self.im).abs().cbrt() / real::<T>(2.0);
            let long = three.sqrt() * short;
            Self::new(select(is_real, short, long), select(is_real, long, short).copysign(self.im))
        } else {
            Self::from_polar(self.norm().cbrt(), self.arg() / three)
        }
    }

    fn sin(self) -> Self { Self::new(self.re.sin() * self.im.cosh(), self.re.cos() * self.im.sinh()) }
    fn cos(self) -> Self { Self::new(self.re.cos() * self.im.cosh(), -(self.re.sin() * self.im.sinh())) }
    fn sinh(self) -> Self { Self::new(self.re.sinh() * self.im.cos(), self.re.cosh() * self.im.sin()) }
    fn cosh(self) -> Self { Self::new(self.re.cosh() * self.im.cos(), self.re.sinh() * self.im.sin()) }

    fn tan(self) -> Self {
        let Complex { re, im } = plus(self, self);
        Self::new(re.sin(), im.sinh()).unscale(re.cos() + im.cosh())
    }

    /// `tan`, with the axes exchanged.
    fn tanh(self) -> Self {
        let Complex { re, im } = Self::new(self.im, self.re).tan();
        Self::new(im, re)
    }

    fn asin(self) -> Self { angle_of(plus(minus(whole(1), product(self, self)).sqrt(), product(Self::i(), self))) }
    fn acos(self) -> Self { angle_of(plus(self, product(Self::i(), minus(whole(1), product(self, self)).sqrt()))) }
    fn asinh(self) -> Self { plus(self, plus(whole(1), product(self, self)).sqrt()).ln() }

    fn acosh(self) -> Self {
        let root_of_half = |z: Self| quotient(z, whole(2)).sqrt();
        product(whole(2), plus(root_of_half(plus(self, whole(1))), root_of_half(minus(self, whole(1)))).ln())
    }

    fn atan(self) -> Self {
        let is_pole = (self.re == T::ZERO) & (self.im.abs() == T::ONE);
        if is_pole {
            Self::new(T::ZERO, T::INFINITY.copysign(self.im))
        } else {
            quotient(log_ratio(product(Self::i(), self)), Self::i().scale(real(2.0)))
        }
    }

    fn atanh(self) -> Self {
        let is_pole = (self.im == T::ZERO) & (self.re.abs() == T::ONE);
        if is_pole { Self::new(T::INFINITY.copysign(self.re), T::ZERO) } else { quotient(log_ratio(self), whole(2)) }
    }
}
