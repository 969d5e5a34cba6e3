//! The methods and constants of floats, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid;
use warpsmith_tests::grid::Flat;

/// std's inverse hyperbolic functions overflow near `MAX`, so this leaves it out.
fn moderate<T: Float>() -> Vec<T> {
    let plain = [0.0, -0.0, 0.1, 0.5, -0.75, 1.0, -1.0, 2.5, -3.5, 7.0, 80.0, 12345.678].map(Number::cast);
    plain.into_iter().chain([T::NAN, T::INFINITY, T::NEG_INFINITY]).collect()
}

fn edges<T: Float>() -> Vec<T> {
    let below_half = 0.5.cast::<T>() - T::EPSILON / 4.cast();
    [moderate(), vec![T::MAX, T::MIN, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON, below_half]].concat()
}

/// Adding zero hides the sign of a zero, which `min` and `max` leave open; `abs` hides that of a NaN.
macro_rules! exact_methods {
    ($a:ident $b:ident $ty:ident: $($head:tt)*) => {
        grid!($($head)* [
            $a.abs(), $a.signum(), $a.sqrt(), $a.recip(), $a.floor(), $a.ceil(), $a.trunc(), $a.round(), $a.fract(),
            $a.round_ties_even(), $a.to_degrees(), $a.to_radians(), $a.copysign($b), $a.mul_add($b, -$a), $a * $b - $a,
            $a.min($b) + $ty::ZERO, $a.max($b) + $ty::ZERO, $a.clamp($b, $ty::ONE), $a.midpoint($b),
            $a.div_euclid($b), $a.rem_euclid($b), $a % $b, $a.total_cmp(&$b) as i8, ($a.to_bits(), $ty::from_bits($b.to_bits())),
            (($a.is_nan(), $a.is_finite()), ($a.is_infinite(), ($a.is_normal(), $a.is_subnormal()))),
            ($a.is_sign_negative(), $a.is_sign_positive()), [$a, $b].iter().sum::<$ty>(), [$a, $b].iter().product::<$ty>(),
            [$a].iter().skip(1).sum::<$ty>(), [$a, $b].into_iter().map($ty::abs).fold($ty::LOWEST, $ty::max),
            [$a, $b].iter().zip(&[$b, $a]).map(|(x, y)| x.abs().max(y.abs())).sum::<$ty>(),
            [$a, $b].into_iter().max_by($ty::total_cmp),
            (($ty::NAN, $ty::INFINITY), (($ty::NEG_INFINITY, $ty::EPSILON), ($ty::MIN, ($ty::MAX, $ty::MIN_POSITIVE)))),
        ])
    };
}

#[test]
fn exact_methods_through_the_float_bound() {
    exact_methods!(a b T: for T: Float = f32, f64; edges, |a, b|);
}

#[test]
fn exact_methods_of_a_named_type() {
    exact_methods!(a b f32: edges::<f32>(), |a, b: f32|);
}

#[test]
fn the_number_bound_keeps_the_meaning_for_floats() {
    grid!(for T: Number = f32, f64; edges, |a, b| [
        a.div_euclid(b), a.rem_euclid(b), a.midpoint(b), T::min(a, b) + T::ZERO, a.clamp(T::ZERO, b),
        (a.cast::<u8>(), (a.cast::<i64>(), a.cast::<f32>())),
    ]);
}

/// The floats whose bits a GPU's arithmetic does not keep, and a few that it does.
fn signed_nans<T: Float>() -> Vec<T> {
    let with_payload = T::from_bits(T::NAN.to_bits() | 5u8.cast());
    [T::NAN, with_payload, T::ZERO, T::ONE, T::INFINITY].into_iter().flat_map(|x| [x, -x]).collect()
}

#[test]
fn sign_operations_keep_the_other_bits_of_a_nan() {
    grid!(for T: Float = f32, f64; signed_nans, |a, b| [
        (-a).to_bits(), a.abs().to_bits(), (-a.abs()).to_bits(), a.copysign(b).to_bits(), a.copysign(-T::ONE).to_bits(),
        a.copysign(b.abs()).to_bits(), T::ONE.copysign(-a) * b.abs().min(T::ONE), (-a).is_sign_negative(),
        (if b > T::ZERO { -a } else { a.abs() }).to_bits(), a.total_cmp(&b) as i8, (-a).total_cmp(&b) as i8,
        a.total_cmp(&T::NAN) as i8, a.total_cmp(&-T::NAN) as i8, [-a, -b][usize::from(b > T::ZERO)].to_bits(),
        (0..b.cast::<u8>().min(3)).fold(a, |x, _| -x).to_bits(),
        (a.to_bits() | (-T::ZERO).to_bits()), (a.to_bits() ^ (-T::ZERO).to_bits()), (a.to_bits() & !(-T::ZERO).to_bits()),
    ]);
}

/// CUDA allows these up to 4 ulps, and the host's have errors of their own.
#[test]
fn transcendentals() {
    grid!(for T: Float = f32, f64; moderate, within 6 ulps, |a, b| [
        a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.ln_1p(), a.log2(), a.log10(), a.cbrt(), a.sin(), a.cos(), a.tan(),
        a.asin(), a.acos(), a.atan(), a.sinh(), a.cosh(), a.tanh(), a.asinh(), a.acosh(), a.atanh(), a.powf(b),
        a.atan2(b), a.hypot(b), a.log(b), a.sin_cos().0, a.sin_cos().1, a.powi(b.cast()),
    ]);
}

#[test]
fn constants_and_paths() {
    grid!(moderate::<f64>(), |a, b: f64| [
        a * std::f64::consts::PI,
        a as f32 * core::f32::consts::FRAC_1_SQRT_2,
        f64::from(a as f32),
        f64::sqrt(a),
        f32::max(a as f32, 1.0),
        f64::mul_add(a, b, 1.0),
        (f32::MANTISSA_DIGITS, f64::MAX_EXP),
        2.0f64.copysign(a),
    ]);
}
