// The start of every generated crate.
#![allow(warnings, arithmetic_overflow, unconditional_panic, overflowing_literals)]

use std::cell::Cell;
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Deref, DerefMut, Index, IndexMut};

use warpsmith::prelude::*;
use warpsmith_differential::compare::{Case, Input, Output};

#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
struct Pair<A, B> {
    a: A,
    b: B,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
enum Shape<A, B> {
    Empty,
    One(A),
    Two { x: A, y: B },
}

/// An array whose indices wrap round.
#[derive(DeviceType)]
struct Ring<T>([T; 4]);

/// The items of an array, round and round, so many times.
#[derive(DeviceType)]
struct Turns<T>([T; 4], u8);

#[device]
mod impls {
    use super::*;

    impl<T> Index<i64> for Ring<T> {
        type Output = T;

        fn index(&self, at: i64) -> &T {
            &self.0[at.rem_euclid(4) as usize]
        }
    }

    impl<T> IndexMut<i64> for Ring<T> {
        fn index_mut(&mut self, at: i64) -> &mut T {
            &mut self.0[at.rem_euclid(4) as usize]
        }
    }

    impl<T> Deref for Ring<T> {
        type Target = [T];

        fn deref(&self) -> &[T] {
            &self.0
        }
    }

    impl<T> DerefMut for Ring<T> {
        fn deref_mut(&mut self) -> &mut [T] {
            &mut self.0
        }
    }

    impl<T: Copy> Iterator for Turns<T> {
        type Item = T;

        fn next(&mut self) -> Option<T> {
            self.1 = self.1.checked_sub(1)?;
            Some(self.0[usize::from(self.1 % 4)])
        }
    }
}

#[device]
fn repeated<T: Copy>(item: T, count: u8) -> impl DoubleEndedIterator<Item = T> {
    (0..count).map(move |_| item)
}

#[device]
fn both<A, B, E>(first: Result<A, E>, second: Result<B, E>) -> Result<B, E> {
    first?;
    Ok(second?)
}

#[device]
#[inline(never)]
fn apart<T>(a: T, b: T, first: bool) -> T {
    if first { a } else { b }
}

#[device]
fn mix(a: u64, b: u64) -> u64 {
    a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b
}

#[device]
fn float_word(x: f64) -> u64 {
    if x != x { u64::MAX } else { x.to_bits() }
}

/// Hides a NaN, whose sign and payload are unspecified.
#[device]
fn number<T: Float>(x: T) -> T {
    if x.is_nan() { T::ONE } else { x }
}

#[device]
fn letter(code: u32) -> char {
    char::from_u32(code).unwrap_or(code as u8 as char)
}

#[device]
fn twice<T>(start: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(start);
    step(once)
}

#[device]
fn either<'a, T>(first: bool, a: &'a mut T, b: &'a mut T) -> &'a mut T {
    if first { a } else { b }
}
