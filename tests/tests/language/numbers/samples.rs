//! Inputs for the tests of integers.

use warpsmith::prelude::*;

/// A number of any magnitude, often with long runs of ones and zeros, which is where carries and estimates go wrong.
pub fn random<T: Integer>(rng: &mut fastrand::Rng) -> T {
    let bits = match rng.u8(..3) {
        0 => rng.u128(..),
        _ => (0..rng.u8(1..5)).fold(u128::from(rng.bool()), |bits, _| bits ^ u128::MAX << rng.u32(..T::BITS)),
    };
    bits.cast::<T>() >> if rng.bool() { 0 } else { rng.u32(..T::BITS) }
}

/// The edges of the type and of its lower half, and a few seeded random numbers.
pub fn samples<T: Integer>() -> Vec<T> {
    let (half, mut rng) = (T::ONE << (T::BITS / 2), fastrand::Rng::with_seed(T::BITS.into()));
    let small = [0, 1, 2, 10, -1, T::BITS as i32 / 2, T::BITS as i32 - 1, T::BITS as i32].map(Number::cast);
    let large = [half - T::ONE, half, T::MIN + T::ONE, T::ONE << (T::BITS - 1), T::MAX];
    small.into_iter().chain(large).chain((0..5).map(|_| random(&mut rng))).collect()
}
