//! Overloaded operators, comparisons and conversions.
#![allow(clippy::op_ref, reason = "references have impls of their own")]

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub};

use warpsmith::prelude::*;
use warpsmith_tests::agree;

#[derive(Clone, Copy, Debug, Default, DeviceType)]
struct V(f32, f32);

#[device]
impl Add for V {
    type Output = V;

    fn add(self, V(x, y): V) -> Self::Output {
        V(self.0 + x, self.1 + y)
    }
}

#[device]
impl Sub<&V> for &V {
    type Output = V;

    fn sub(self, other: &V) -> V {
        *self + -*other
    }
}

#[device]
impl Neg for V {
    type Output = V;

    fn neg(self) -> V {
        -1.0 * self
    }
}

#[device]
impl Mul<V> for f32 {
    type Output = V;

    fn mul(self, v: V) -> V {
        V(self * v.0, self * v.1)
    }
}

#[device]
impl AddAssign<&V> for V {
    fn add_assign(&mut self, other: &V) {
        *self = self.add(*other);
    }
}

#[device]
impl<T: Into<f32>> MulAssign<T> for V {
    fn mul_assign(&mut self, by: T) {
        *self = by.into() * *self;
    }
}

#[test]
fn arithmetic() {
    agree!((a: V = V(1.0, 2.0)) -> V { &(2.0 * a + V::default()) - &-a } => V(3.0, 6.0));
    agree!((a: V = V(1.0, 2.0)) -> [V; 2] {
        let mut all = [a; 2];
        all[1] += &a;
        all[1] *= 3u8;
        all[0].0 -= &0.5 * &a.1;
        all
    } => [V(0.0, 2.0), V(6.0, 12.0)]);
}

#[device]
impl From<f32> for V {
    fn from(x: f32) -> Self {
        Self(x, x)
    }
}

#[device]
impl From<&V> for [f32; 2] {
    fn from(v: &V) -> Self {
        [v.0, v.1]
    }
}

#[device]
fn sum(a: impl Into<V>, b: impl Into<V>) -> V {
    a.into() + b.into()
}

#[test]
fn conversions() {
    agree!((a: f32 = 2.0) -> [f32; 2] { (&sum(a, V::from(0.5) + V(0.0, 1.0))).into() } => [2.5, 3.5]);
}

/// Ordered backwards.
#[derive(Clone, Copy, DeviceType)]
struct Rank(u32);

#[device]
impl PartialEq for Rank {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
impl PartialEq<u32> for Rank {
    fn eq(&self, other: &u32) -> bool {
        self.0 == *other
    }
}

impl Eq for Rank {}

#[device]
impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Rank {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[device]
fn best<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[test]
fn comparisons() {
    agree!((a: Rank = Rank(1), b: Rank = Rank(2)) -> [u32; 6] {
        [(a > b) as u32, (a != b) as u32, (b == 2) as u32, (Some(a) <= Some(b)) as u32, best(a, b).0, a.min(b).0]
    } => [1, 1, 1, 0, 1, 2]);
}
