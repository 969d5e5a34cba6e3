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

#[test]
fn methods_named_through_their_traits() {
    agree!((a: V = V(1.0, 2.0)) -> V {
        let mut sum = [a, From::from(1.0)].into_iter().fold(Default::default(), <V as Add>::add);
        AddAssign::add_assign(&mut sum, &Clone::clone(&a));
        std::ops::Neg::neg(sum) + <V as From<f32>>::from(Into::<f32>::into(Ord::max(1u8, 2)))
    } => V(-1.0, -3.0));
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct Lanes<T, const N: usize>([T; N]);

#[device]
impl<T, const N: usize> Mul<T> for Lanes<T, N>
where
    T: Copy + MulAssign,
{
    type Output = Self;

    fn mul(mut self, by: T) -> Self {
        for lane in &mut self.0 {
            *lane *= by;
        }
        self
    }
}

#[device]
impl<'a, T: Number> Add<&'a Lanes<T, 2>> for &'a Lanes<T, 2> {
    type Output = Lanes<T, 2>;

    fn add(self, other: Self) -> Self::Output {
        Lanes([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

#[test]
fn generic_types() {
    agree!((a: Lanes<u8, 2> = Lanes([1, 2])) -> Lanes<u8, 2> { &(a * 3) + &a } => Lanes([4, 8]));
    agree!((a: Lanes<V, 1> = Lanes([V(1.0, 2.0)])) -> V { a.0[0] + a.0[0] } => V(2.0, 4.0));
}

/// A float's wrapper often has a total `cmp` beside a partial `partial_cmp`, and equal keys need not be equal values.
#[test]
fn ordering_calls_the_methods_that_std_calls() {
    use std::cmp::Ordering;

    #[derive(Clone, Copy, DeviceType)]
    struct Keyed(f32, u32);

    #[device]
    impl PartialEq for Keyed {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    impl Eq for Keyed {}

    #[device]
    #[expect(clippy::non_canonical_partial_ord_impl)]
    impl PartialOrd for Keyed {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            self.0.partial_cmp(&other.0)
        }
    }

    #[device]
    impl Ord for Keyed {
        fn cmp(&self, other: &Self) -> Ordering {
            self.0.total_cmp(&other.0)
        }
    }

    agree!((nan: f32 = f32::NAN) -> [u32; 6] {
        let (a, b) = (Keyed(nan, 1), Keyed(2.0, 2));
        [
            [a, b].into_iter().max().unwrap().1,
            [a, b].iter().min().unwrap().1,
            Some(a).cmp(&Some(b)) as u32,
            (0, a).cmp(&(0, b)) as u32,
            Keyed(2.0, 3).clamp(b, Keyed(5.0, 4)).1,
            Keyed(5.0, 3).clamp(b, Keyed(5.0, 4)).1,
        ]
    } => [1, 2, 1, 1, 3, 3]);
}
