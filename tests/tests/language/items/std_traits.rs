//! Derived impls of std's traits, users' own `Index`, `Deref`, `Clone` and `AsRef`, and functions as values in structs.

#![allow(
    clippy::redundant_iter_cloned,
    clippy::unnecessary_map_on_constructor,
    reason = "these forms are what is tested"
)]

use std::hash::Hasher;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use warpsmith::prelude::*;
use warpsmith_tests::agree;

use crate::refusals::refused;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Version<T> {
    major: T,
    minor: [T; 2],
}

#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
#[repr(u8)]
enum Reading {
    Missing = 7,
    Level(f32) = 2,
    Span { low: i8, high: i8 },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
enum Priority {
    High = 5,
    Low = 1,
}

#[device]
fn relations<T: PartialOrd>(a: &T, b: &T) -> u8 {
    let order = a.partial_cmp(b).map_or(3, |order| (order as i8 + 1) as u8);
    [a == b, a != b, a < b, a <= b, a > b, a >= b].iter().fold(order, |bits, &bit| bits << 1 | bit as u8)
}

#[test]
fn derived_comparisons_go_by_discriminant_and_then_by_field() {
    agree!((n: i8 = 1) -> [[u8; 6]; 6] {
        let all = [
            Reading::Missing,
            Reading::Level(n as f32),
            Reading::Level(f32::NAN),
            Reading::Level(-2.0),
            Reading::Span { low: n, high: 5 },
            Reading::Span { low: n, high: -5 },
        ];
        all.map(|a| all.map(|b| relations(&a, &b)))
    });
    agree!((n: u8 = 1) -> [u8; 5] {
        let (a, b) = (Version { major: n, minor: [2, 9] }, Version { major: 1, minor: [3, 0] });
        let priority = if n > 0 { Priority::Low } else { Priority::High };
        [relations(&a, &b), a.max(b).minor[0], a.cmp(&Version::default()) as u8, priority.max(Priority::High) as u8, priority.cmp(&Priority::High) as u8]
    });
}

#[test]
fn a_derived_comparison_uses_each_fields_own() {
    #[derive(DeviceType)]
    struct Angle(u32);

    #[device]
    impl PartialEq for Angle {
        fn eq(&self, other: &Self) -> bool {
            self.0 % 360 == other.0 % 360
        }
    }

    #[derive(PartialEq, DeviceType)]
    struct Heading<'a>(Angle, &'a [u8]);

    agree!((n: u32 = 370) -> [u8; 2] {
        [&[1u8][..], &[2]].map(|tag| (Heading(Angle(n), tag) == Heading(Angle(10), &[1])) as u8)
    } => [1, 0]);

    #[derive(DeviceType)]
    struct OnHost(u32);

    impl PartialEq for OnHost {
        fn eq(&self, other: &Self) -> bool {
            self.0 / 2 == other.0 / 2
        }
    }

    #[derive(PartialEq, DeviceType)]
    struct Holder {
        inner: OnHost,
    }

    refused!(|x| (Holder { inner: OnHost(x) } == Holder { inner: OnHost(2) }) as u32, "its field `inner`");
}

#[test]
fn a_clone_calls_each_impl_that_was_written_by_hand() {
    #[derive(DeviceType)]
    struct Generation(u32);

    #[device]
    impl Clone for Generation {
        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }

    #[derive(Clone, DeviceType)]
    struct Family {
        elders: [Generation; 2],
        child: Option<Generation>,
    }

    agree!((n: u32 = 3) -> [u32; 4] {
        let family = Family { elders: [Generation(n), Generation(10)], child: Some(Generation(20)) }.clone().clone();
        let mut row = [Generation(0), Generation(0)];
        row.fill(Generation(n));
        [family.elders[1].0, family.child.unwrap().0, row[0].0 * 10 + row[1].0, row.iter().cloned().map(|one| one.0).sum()]
    } => [12, 22, 43, 9]);
}

#[derive(DeviceType)]
struct Grid<T, const W: usize> {
    rows: [[T; W]; 2],
    writes: u32,
}

#[device]
impl<T, const W: usize> Index<(usize, usize)> for Grid<T, W> {
    type Output = T;

    fn index(&self, (y, x): (usize, usize)) -> &T {
        &self.rows[y][x]
    }
}

#[device]
impl<T, const W: usize> IndexMut<(usize, usize)> for Grid<T, W> {
    fn index_mut(&mut self, (y, x): (usize, usize)) -> &mut T {
        self.writes += 1;
        &mut self.rows[y][x]
    }
}

#[device]
impl<T, const W: usize> Index<usize> for Grid<T, W> {
    type Output = [T];

    fn index(&self, y: usize) -> &[T] {
        &self.rows[y]
    }
}

#[test]
fn indexing_picks_the_impl_that_rust_does() {
    #[device]
    fn second<C: Index<usize> + ?Sized>(items: &C) -> &C::Output {
        &items[1]
    }

    agree!((x: usize = 2) -> [u32; 5] {
        let mut grid = Grid { rows: [[[1, 2]; 3]; 2], writes: 0 };
        let lent = &mut grid;
        lent[(1, x)][0] += lent[(0, 0)][1];
        lent[(0, x)].reverse();
        let mut fill = || grid[(0, 0)] = [7, 8];
        fill();
        [grid[(1, 2)][0], grid[0][x][0], second(&grid).len() as u32, *second(&grid.index(0)[0]), grid.writes]
    } => [3, 2, 3, 8, 3]);
    agree!((x: usize = 3) -> u8 { Grid { rows: [[0; 3]; 2], writes: 0 }[(0, x)] } => fault OutOfBounds);
}

#[derive(DeviceType)]
struct Stack<T> {
    items: [T; 4],
    len: usize,
}

#[device]
impl<T> Deref for Stack<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

#[device]
impl<T> DerefMut for Stack<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

#[derive(DeviceType)]
struct Named(Stack<u32>);

#[device]
impl Deref for Named {
    type Target = Stack<u32>;

    fn deref(&self) -> &Stack<u32> {
        &self.0
    }
}

#[device]
impl AsRef<[u32]> for Named {
    fn as_ref(&self) -> &[u32] {
        &self.0.items
    }
}

#[test]
fn deref_serves_methods_fields_indices_and_coercions() {
    #[device]
    fn total(items: &[u32]) -> u32 {
        items.iter().sum()
    }

    #[device]
    fn last<S: AsRef<[u32]>>(items: S) -> u32 {
        *items.as_ref().last().unwrap()
    }

    agree!((len: usize = 3) -> [u32; 7] {
        let mut stack = Stack { items: [1, 2, 3, 4], len };
        stack.reverse();
        stack[1] += 10;
        let named = Named(stack);
        let lent: &[u32] = &named;
        [named.len() as u32, named.items[3], named[1], total(&named), lent[0] + (**named)[2], last(&named), last([5, 6])]
    } => [3, 4, 12, 16, 4, 4, 6]);
    agree!((len: usize = 3) -> u32 { Stack { items: [1, 2, 3, 4], len }[3] } => fault OutOfBounds);
}

#[test]
fn constructors_are_functions() {
    #[derive(DeviceType)]
    struct Metres(u32);

    #[derive(DeviceType)]
    enum Step {
        Stay,
        Move(u32, u32),
    }

    use Step::Move as Go;

    agree!((n: u32 = 3) -> [u32; 3] {
        let (go, stay) = (Go, Step::Stay);
        let length = |step| if let Step::Move(a, b) = step { a * b } else { 0 };
        [[n, 4].map(Metres)[1].0, Some(n).map(Ok::<u32, ()>).map_or(0, Result::unwrap), length(go(n, 5)) + length(stay)]
    } => [4, 3, 15]);
}

#[test]
fn structs_hold_closures() {
    #[derive(DeviceType)]
    struct Integrator<F> {
        slope: F,
        step: f32,
    }

    #[device]
    impl<F: FnMut(f32) -> f32> Integrator<F> {
        fn new(slope: F) -> Self {
            Self { slope, step: 0.5 }
        }

        fn advance(&mut self, y: f32) -> f32 {
            y + self.step * (self.slope)(y)
        }
    }

    #[derive(DeviceType)]
    struct Orbit<F: Fn(u32) -> u32>(u32, F);

    #[device]
    impl<F: Fn(u32) -> u32> Iterator for Orbit<F> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            let Self(point, rule) = self;
            *point = rule(*point);
            Some(*point)
        }
    }

    agree!((rate: f32 = 2.0) -> [f32; 3] {
        let mut calls = 0.0;
        let mut integrator = Integrator::new(|y| { calls += 1.0; rate * y });
        integrator.step *= 2.0;
        let halfway = integrator.advance(1.0);
        let end = integrator.advance(halfway);
        [end, calls, Orbit(1, |n| n * 3 + rate as u32).take(2).sum::<u32>() as f32]
    } => [9.0, 2.0, 22.0]);
}

#[test]
fn a_generic_function_may_return_one_of_two_borrows() {
    #[device]
    fn rest<'a, T>(items: &'a [T], skipped: &[T]) -> &'a [T] {
        &items[skipped.len()..]
    }

    agree!((n: u8 = 3) -> u8 { rest(&[1, n], &[0])[0] } => 3);
}

#[test]
fn a_hasher_takes_numbers_as_their_bytes() {
    #[derive(DeviceType)]
    struct Fnv(u64);

    #[device]
    impl Hasher for Fnv {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }

    #[device]
    fn hashed<H: Hasher>(mut hasher: H, n: i16) -> u64 {
        hasher.write_i16(n);
        hasher.write_u128(n as u128);
        hasher.write(b"end");
        hasher.finish()
    }

    agree!((n: i16 = -300) -> u64 { hashed(Fnv(0xcbf2_9ce4_8422_2325), n) });
}
