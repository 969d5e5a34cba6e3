//! The operators, equality and `From` impls of `Complex`.

use num_complex::Complex;
use warpsmith_macros::library;

use crate::Number;
use crate::lang::crates::generic::names::*;
use crate::lang::crates::generic::{Common, Operand, Totals, lend, regroup};

impl<T: DeviceType> Operand for Complex<T> {}
impl<T: DeviceType> Operand for &Complex<T> {}

impl<T: Number> Totals for Complex<T> {
    const EMPTY_PRODUCT: Self = Self::new(T::ONE, T::ZERO);
}

#[library(twins)]
pub fn product<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    Complex { re: z.re * w.re - z.im * w.im, im: z.re * w.im + z.im * w.re }
}

#[library(twins)]
pub fn quotient<T: Number>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    let size = w.re * w.re + w.im * w.im;
    Complex { re: (z.re * w.re + z.im * w.im) / size, im: (z.im * w.re - z.re * w.im) / size }
}

/// Either side may be real. It then takes no part in the terms where its imaginary part would, since a zero there
/// could change a sign or make a NaN.
#[library(twins)]
trait Arithmetic<T: Number, R: Operand, O: DeviceType>: Operand {
    fn add(self, other: R) -> O {
        let ((a, b), (c, d)): ((T, T), (T, T)) = (regroup(self), regroup(other));
        let im = if Self::IS_SCALAR {
            d
        } else if R::IS_SCALAR {
            b
        } else {
            b + d
        };
        regroup((a + c, im))
    }

    fn sub(self, other: R) -> O {
        let ((a, b), (c, d)): ((T, T), (T, T)) = (regroup(self), regroup(other));
        regroup((a - c, if R::IS_SCALAR { b } else { b - d }))
    }

    fn mul(self, other: R) -> O {
        let (z, w): (Complex<T>, Complex<T>) = (regroup(self), regroup(other));
        if Self::IS_SCALAR {
            regroup((z.re * w.re, z.re * w.im))
        } else if R::IS_SCALAR {
            regroup((z.re * w.re, z.im * w.re))
        } else {
            regroup(product(z, w))
        }
    }

    fn div(self, other: R) -> O {
        let (z, w): (Complex<T>, Complex<T>) = (regroup(self), regroup(other));
        if Self::IS_SCALAR {
            let size = w.re * w.re + w.im * w.im;
            regroup((z.re * w.re / size, T::ZERO - z.re * w.im / size))
        } else if R::IS_SCALAR {
            regroup((z.re / w.re, z.im / w.re))
        } else {
            regroup(quotient(z, w))
        }
    }

    /// What is left after taking away the multiple of `other` by a quotient whose parts are rounded towards zero.
    fn rem(self, other: R) -> O {
        let (z, w): (Complex<T>, Complex<T>) = (regroup(self), regroup(other));
        if R::IS_SCALAR {
            regroup((z.re % w.re, z.im % w.re))
        } else {
            let Complex { re, im } = quotient(z, w);
            let taken = product(w, Complex { re: re - re % T::ONE, im: im - im % T::ONE });
            regroup((z.re - taken.re, z.im - taken.im))
        }
    }
}

impl<L: Operand, T: Number, R: Operand, O: DeviceType> Arithmetic<T, R, O> for L {}

macro_rules! arithmetic {
    ($($op:tt)*) => {$(
        lend!([T: Number, R: Operand] Complex<T>, $op R, Arithmetic<T, _, _>);
        lend!([T: Number, R: Operand] &Complex<T>, $op R, Arithmetic<T, _, _>);
        lend!([T: Number, L: Primitive] L, $op Complex<T>, Arithmetic<T, _, _>);
        lend!(['a, T: Number, L: Primitive] L, $op &'a Complex<T>, Arithmetic<T, _, _>);
        lend!([T: Number, R: Operand] Complex<T>, $op = R);
    )*};
}

arithmetic!(+ - * / %);
lend!([T: Number] Complex<T>, ==);
lend!([T: Number] Complex<T>, sum);
lend!([T: Number] Complex<T>, product);
lend!([T: Number] Complex<T>, from T);
lend!(['a, T: Number] Complex<T>, from &'a T);

macro_rules! negations {
    ($($ty:ty),*) => {$(
        #[library(twins)]
        #[diagnostic::do_not_recommend]
        impl<T: Number + Neg<Output = T>> DeviceNeg for $ty where Self: Neg<Output = Complex<T>> {
            fn neg(self) -> Complex<T> { Complex { re: -self.re, im: -self.im } }
        }
    )*};
}

negations!(Complex<T>, &Complex<T>);
