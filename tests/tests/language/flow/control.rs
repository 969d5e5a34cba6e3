//! Blocks, branches, loops and assignment.
#![allow(clippy::all, reason = "the inputs are odd on purpose")]

use warpsmith::prelude::*;
use warpsmith_tests::agree;

#[test]
fn blocks_and_loops_have_values() {
    agree!((n: u32 = 27) -> [u32; 3] {
        let (mut x, mut steps) = (n, 0);
        let peak = {
            let mut peak = x;
            while x != 1 {
                x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
                peak = peak.max(x);
                steps += 1;
            }
            peak
        };
        let root = loop {
            if x * x > n {
                break x - 1;
            }
            x += 1;
        };
        [peak, steps, root]
    } => [9232, 111, 5]);
}

#[test]
fn a_label_carries_a_value_out_of_nested_loops() {
    agree!((wanted: u32 = 12) -> [u32; 2] {
        let (a, b) = 'found: {
            for a in 1..10 {
                let mut b = 1;
                'inner: while b < 5 {
                    if a * b == wanted {
                        break 'found (a, b);
                    }
                    b += 1;
                    if b > a + 1 {
                        break 'inner;
                    }
                }
            }
            (0, 0)
        };
        [a, b]
    } => [3, 4]);
}

#[test]
fn a_local_may_be_assigned_after_its_let() {
    agree!((n: u32 = 4) -> u32 {
        let mut total = 0;
        for i in 0..n {
            let (a, b);
            let mut c: u32;
            if i % 2 == 0 {
                (a, b) = (i, [1, 2]);
                c = 1;
            } else {
                a = 10;
                b = [i, i];
                c = 2;
            }
            c += b[i as usize % 2];
            total += a * c;
        }
        total
    } => 84);
}

#[derive(Clone, Copy, DeviceType)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, DeviceType)]
struct Pair(i32, i32);

#[test]
fn assignment_destructures() {
    agree!((first: i32 = 1, second: i32 = 2) -> [i32; 6] {
        let (mut a, mut b, mut out) = (first, second, [0; 6]);
        (a, b) = (b, a + b);
        [out[0], .., out[1]] = [a, 0, 0, b];
        Point { x: out[2], y: _ } = Point { x: 7, y: 8 };
        Point { y: b, .. } = Point { x: 0, y: 9 };
        (Pair(out[3], _), .., (out[4], out[5])) = (Pair(4, 5), 0, (b, a));
        _ = a;
        out
    } => [2, 3, 7, 4, 9, 2]);
}

#[device]
fn halve(n: u32) -> Option<u32> {
    if n % 2 == 0 { Some(n / 2) } else { None }
}

#[device]
fn quarter(n: u32) -> Option<u32> {
    Some(halve(halve(n)?)?)
}

#[test]
fn conditions_bind() {
    agree!((n: u32 = 40) -> [u32; 4] {
        let (mut rest, mut halvings) = (n, 0);
        while let Some(half) = halve(rest) {
            (rest, halvings) = (half, halvings + 1);
        }
        let Some(tenth) = quarter(n) else { return [0; 4] };
        let chained = if let Some(a) = halve(tenth) && a > 2 && let None = quarter(tenth) { a } else { 0 };
        let fallback = if let Some(a) = halve(rest) { a } else if let Some(b) = halve(rest + 1) { b } else { 0 };
        [halvings, tenth, chained, fallback]
    } => [3, 10, 5, 3]);
    agree!((n: u32 = 6) -> u32 {
        let Some(q) = quarter(n) else { return 99 };
        q
    } => 99);
}

#[test]
fn a_branch_that_leaves_needs_no_value() {
    agree!((n: u32 = 5) -> u32 {
        let mut total = 0;
        for i in 0.. {
            total += match i % 3 {
                0 => continue,
                _ if i > n => break,
                1 => i,
                _ => if total > 100 { return 0 } else { 2 * i },
            };
        }
        total
    } => 19);
}

#[test]
fn items_may_be_declared_in_a_body() {
    agree!((n: u32 = 2) -> u32 {
        use std::cmp::max;
        const BASE: u32 = 10;
        type Wide = u64;
        #[device]
        fn twice(n: Wide) -> Wide {
            2 * n
        }
        let inner = {
            const BASE: u32 = 100;
            BASE
        };
        twice(max(n, 1) as Wide) as u32 + BASE + inner + const { BASE * BASE * BASE }
    } => 1114);
}

#[test]
fn overflow_follows_the_build_profile() {
    macro_rules! overflows {
        ($params:tt -> $result:ty $body:block => $wrapped:expr) => {
            if cfg!(debug_assertions) {
                agree!($params -> $result $body => fault Overflow);
            } else {
                agree!($params -> $result $body => $wrapped);
            }
        };
    }
    overflows!((a: u8 = 200) -> u8 { a + a } => 144);
    overflows!((a: usize = 0) -> usize { a - 1 } => usize::MAX);
    overflows!((a: i64 = i64::MAX) -> i64 { let mut b = a; b *= 2; b } => -2);
    overflows!((a: i16 = i16::MIN) -> i16 { -a } => i16::MIN);
    overflows!((n: i64 = -31) -> u32 { 1 << n } => 2);
    overflows!((n: u8 = 8) -> i8 { -128 >> n } => -128);
    agree!((a: i8 = i8::MIN, b: i8 = -1) -> i8 { a % b } => fault Overflow);
    agree!((b: u64 = 0) -> u64 { 1 % b } => fault DivideByZero);
}
