//! The operators and methods of `Complex`.

use warpsmith::num_complex::Complex;
use warpsmith::prelude::*;

macro_rules! complex {
    (
        $test:ident, $number:ty, $rigour:ident, |$n:ident, $z:ident, $w:ident, $s:ident| $operands:expr,
        [$($exact:tt)*] $close:tt
    ) => {
        compare! {
            $test, $number, $rigour, |$n| { let ($z, $w, $s) = $operands; }
            exact [
                $z + $w, $z - $w, $z * $w, $z / $w, $z % $w, &$z * $w, $z - &$w, &$z / &$w, -$z, -&$z,
                $z + $s, $z - $s, $z * $s, $z / $s, $z % $s, &$z * &$s,
                $s + $z, $s - $z, $s * $z, $s / $w, $s % $w, &$s - &$z,
                { let mut v = $z; v += $w; v *= &$w; v -= $s; v /= $w; v %= $w; v *= $s; v },
                [$z == $w, $z != $w, $z == $z], Complex::from($s), Complex::new($s, $z.re), $z * Complex::i(),
                $z.norm_sqr(), $z.scale($s), $z.unscale($s), $z.conj(), $w.inv(), $z.l1_norm(), $z.powu(0), $z.powu(3),
                [$z, $w].iter().sum::<Complex<_>>(), [$z, $w].into_iter().product::<Complex<_>>(),
                $($exact)*
            ]
            close $close
        }
    };
}

macro_rules! floats {
    ($($test:ident: $number:ty;)*) => {$(
        complex! {
            $test, $number, Everywhere, |n, z, w, s| (Complex { re: n[0], im: n[1] }, Complex::new(n[2], n[3]), n[4]),
            [
                [z.is_nan(), z.is_infinite(), z.is_finite(), z.is_normal()],
                z.powu((s.abs().min(3.0) * 4.0) as u32), z.powi((s.clamp(-3.0, 3.0) * 4.0) as i32),
                2.0 * z + Complex::I,
            ]
            [
                Complex::cis(s), Complex::from_polar(z.re, z.im), z.norm(), z.arg(), z.to_polar(), z.finv(), z.fdiv(w),
                z.ln(), z.log(3.0), z.log2(), z.log10(), z.exp(), z.exp2(), z.expf(1.5), z.powf(s), z.powc(w), z.sqrt(),
                z.cbrt(), z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.asin(), z.acos(), z.atan(),
                z.asinh(), z.acosh(), z.atanh(),
            ]
        }
    )*};
}

floats! { complex32: f32; complex64: f64; }

complex! {
    gaussian_integers, f32, Integers,
    |n, z, w, s| {
        let odd = |i: usize| (n[i] * 10.0) as i32 | 1;
        (Complex::new(odd(0), odd(1)), Complex::new(odd(2), odd(3)), odd(4))
    },
    [z.powi(2)] []
}
