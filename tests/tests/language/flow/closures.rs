//! Closures, and functions as values.
#![allow(clippy::needless_borrows_for_generic_args, reason = "a borrowed closure is a form to test")]

use warpsmith::prelude::*;
use warpsmith_tests::agree;

#[device]
fn twice(f: impl Fn(u32) -> u32, x: u32) -> u32 {
    f(f(x))
}

#[device]
fn repeat<F>(times: u32, mut f: F)
where
    F: FnMut(u32),
{
    for i in 0..times {
        f(i);
    }
}

#[device]
fn pull(f: &mut impl FnMut() -> u32) -> u32 {
    f() * 10 + f()
}

#[device]
fn once<R>(f: impl FnOnce() -> R) -> R {
    f()
}

#[device]
fn increment<T: Number>(x: T) -> T {
    x + T::ONE
}

#[test]
fn captures() {
    agree!((a: u32 = 3) -> [u32; 2] {
        let mut k = a;
        let moved = move |x| x * k;
        k += 1;
        let borrowed = |x| x + k;
        [twice(moved, 1), twice(&borrowed, 1) + borrowed(0)]
    } => [9, 13]);
    agree!((a: u32 = 3) -> [u32; 3] {
        let mut all = [0; 3];
        let view = &mut all;
        repeat(a, |i| view[i as usize] = i + 1);
        repeat(a, |i| repeat(i, |j| all[j as usize] += 10));
        all
    } => [21, 12, 3]);
    agree!((a: u32 = 3) -> [u32; 2] {
        let mut pair = (a, 1);
        let mut left = || pair.0 += 1;
        pair.1 += 5;
        left();
        [pair.0, pair.1]
    } => [4, 6]);
}

#[test]
fn state() {
    agree!((a: u32 = 1) -> [u32; 5] {
        let mut n = a;
        let mut next = move || {
            n += 1;
            n
        };
        let mut copy = next;
        [pull(&mut next), next(), copy(), once(next), n]
    } => [23, 4, 2, 5, 1]);
    agree!((a: u32 = 4) -> u32 {
        let mut sum = 0;
        let mut add = |x| sum += x;
        repeat(a, &mut add);
        add(10);
        sum
    } => 16);
    agree!((a: u32 = 4) -> u32 {
        let (mut seen, mut last) = (0, 0);
        let out = &mut last;
        repeat(a, move |i| {
            seen += i;
            *out = seen;
        });
        seen + last
    } => 6);
}

#[test]
fn nesting_and_early_returns() {
    agree!((a: u32 = 3) -> u32 {
        let adder = |n: u32| move |x: u32| x + n + a;
        let capped = |x: u32| -> u32 {
            if x > 10 {
                return 10;
            }
            x * 4
        };
        let sum = |x: u32| Some(x.checked_sub(5)? + 1);
        twice(adder(1), 0) + twice(capped, a) + sum(a).unwrap_or(100)
    } => 118);
}

#[test]
fn functions_as_values() {
    agree!((a: u32 = 3) -> u32 {
        let f = increment::<u32>;
        twice(increment, a) + f(a) + twice(u32::count_ones, 7) + a.checked_add(0).map(u64::from).unwrap_or(0) as u32
    } => 14);
}

#[derive(Clone, Copy, DeviceType)]
struct Counter(u32);

#[device]
impl Counter {
    fn get(&self) -> u32 {
        self.0
    }

    fn apply<F: Fn(&Self) -> u32 + Copy>(&mut self, f: F, again: bool) {
        repeat(2, |i| self.0 += f(self) + i);
        if again {
            self.0 += f(self);
        }
    }
}

#[test]
fn closures_in_methods_and_methods_as_values() {
    agree!((a: u32 = 1) -> u32 {
        let mut counter = Counter(a);
        counter.apply(Counter::get, true);
        counter.apply(|c| c.0 / 10, false);
        counter.0
    } => 13);
}
