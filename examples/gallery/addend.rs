//! The numbers that [`sum`](super::sum) and [`scan`](super::scan) add.

use warpsmith::prelude::*;

/// A number whose sums never fault: integers wrap, as they do in atomics and collectives.
#[device]
pub trait Addend: atomic::AtomicNumber {
    fn plus(self, other: Self) -> Self;
}

/// An addend of 32 bits, which fits in one atomic word together with a flag.
#[device]
pub trait Narrow: Addend {
    fn to_word(self) -> u32;
    fn from_word(word: u32) -> Self;
}

macro_rules! addends {
    ($($ty:ty: $plus:expr;)*) => {$(
        #[device]
        impl Addend for $ty {
            fn plus(self, other: Self) -> Self {
                let plus = $plus;
                plus(self, other)
            }
        }
    )*};
}

addends! {
    u32: u32::wrapping_add;
    i32: i32::wrapping_add;
    u64: u64::wrapping_add;
    i64: i64::wrapping_add;
    f32: |a: f32, b: f32| a + b;
    f64: |a: f64, b: f64| a + b;
}

#[device]
impl Narrow for u32 {
    fn to_word(self) -> u32 {
        self
    }

    fn from_word(word: u32) -> Self {
        word
    }
}

#[device]
impl Narrow for i32 {
    fn to_word(self) -> u32 {
        self.cast_unsigned()
    }

    fn from_word(word: u32) -> Self {
        word.cast_signed()
    }
}

#[device]
impl Narrow for f32 {
    fn to_word(self) -> u32 {
        self.to_bits()
    }

    fn from_word(word: u32) -> Self {
        f32::from_bits(word)
    }
}
