// The start of every generated crate.
#![allow(warnings, arithmetic_overflow, unconditional_panic, overflowing_literals)]

use std::num::{NonZero, Saturating, Wrapping};

use warpsmith::prelude::*;
use warpsmith_differential::compare::{Case, Input, Output};

#[derive(Clone, Copy, DeviceType)]
struct Pair<A, B> {
    a: A,
    b: B,
}

#[derive(Clone, Copy, DeviceType)]
enum Shape<A, B> {
    Empty,
    One(A),
    Two { x: A, y: B },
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
