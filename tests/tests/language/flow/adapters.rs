//! The iterators that take their items one by one, iterators from both ends, and users' own.

#![allow(clippy::map_flatten, clippy::manual_is_ascii_check, reason = "these forms are what is tested")]

use std::iter::{self, Sum};

use warpsmith::prelude::*;
use warpsmith_tests::agree;

use crate::refusals::refused;

/// A number that tells the items, and their order, from others.
#[device]
fn digest(items: impl IntoIterator<Item = u32>) -> u32 {
    items.into_iter().fold(1, |hash, n| hash.wrapping_mul(31).wrapping_add(n))
}

/// As `digest`, taking items from the two ends in turn.
#[device]
fn zigzag(mut items: impl DoubleEndedIterator<Item = u32>) -> u32 {
    let mut is_back = false;
    digest(iter::from_fn(|| {
        is_back = !is_back;
        if is_back { items.next_back() } else { items.next() }
    }))
}

#[test]
fn adapters_give_stds_items() {
    agree!((step: u32 = 2) -> [[u32; 13]; 4] {
        std::array::from_fn(|n| {
            let (items, mut seen) = (0..n as u32 * step, 0);
            [
                digest(items.clone().chain([7, 8])),
                digest(items.clone().flat_map(|n| 0..n % 3)),
                digest(items.clone().map(|n| n.checked_sub(2)).flatten()),
                digest(items.clone().filter_map(|n| n.checked_sub(3))),
                digest(items.clone().take_while(|n| n % 4 != 3)),
                digest(items.clone().skip_while(|n| n % 3 != 2)),
                digest(items.clone().map_while(|n| 3u32.checked_sub(n))),
                digest(items.clone().scan(1, |total, n| { *total += n; (*total < 9).then_some(*total) })),
                digest(items.clone().inspect(|n| seen += n).skip(1)) ^ seen,
                digest(items.clone().cycle().take(9)),
                digest(items.clone().fuse().step_by(2)),
                digest(iter::zip(items.clone(), iter::repeat(5)).map(|(a, b)| a * b)),
                digest(items.map(|n| [n; 2]).flatten().enumerate().map(|(at, n)| at as u32 * n)),
            ]
        })
    });
}

#[test]
fn sources_give_stds_items() {
    agree!((n: u32 = 40) -> [u32; 6] {
        let mut calls = 0;
        [
            digest(iter::once(n).chain(iter::empty()).chain(iter::once_with(|| n + 1))),
            digest(iter::repeat_n(n, 3)),
            digest(iter::repeat_with(|| { calls += 1; calls }).take(4)),
            digest(iter::successors(Some(n), |n| (*n > 0).then(|| n / 3))),
            digest(Ok::<_, ()>(n)),
            calls,
        ]
    });
}

#[test]
fn iterators_are_taken_from_both_ends() {
    agree!((step: u32 = 2) -> [[u32; 10]; 4] {
        std::array::from_fn(|n| {
            let (end, all) = (n as u32 * step, [3, 1, 4, 1, 5, 9, 2]);
            [
                zigzag(0..end),
                zigzag(0..=end),
                zigzag((u32::MAX - end..=u32::MAX).rev()),
                zigzag(all.iter().copied().skip(n).step_by(2)),
                zigzag(all.into_iter().enumerate().zip(0..end).map(|((at, a), b)| at as u32 * a + b)),
                zigzag((0..end).filter(|n| n % 3 != 0).chain(all).rev()),
                zigzag((0..end).flat_map(|n| n..n + n % 3)),
                (0..end).nth_back(2).unwrap_or(9) + all.iter().rposition(|&item| item == end - n as u32).unwrap_or(9) as u32,
                all.iter().rfold(0, |digits, n| digits * 10 + n) + (0..end).rfind(|n| n % 4 == 0).unwrap_or(7),
                { let mut rest = 0..=end; rest.next_back(); digest(rest.by_ref().rev().take(1)) + rest.count() as u32 },
            ]
        })
    });
}

#[test]
fn a_peeked_item_is_taken_once() {
    agree!((end: u32 = 7) -> [u32; 6] {
        let mut calls = 0;
        let mut items = (0..end).inspect(|_| calls += 1).peekable();
        let first = items.peek().copied().unwrap_or(9) + items.peek().copied().unwrap_or(9);
        let taken = items.next_if(|n| *n > 0).unwrap_or(8) + items.next_if_eq(&0).unwrap_or(9);
        *items.peek_mut().unwrap() += 50;
        [first, taken, items.next_back().unwrap(), items.next().unwrap(), zigzag(items), calls]
    });
}

#[test]
fn an_iterator_that_cannot_be_reversed_can_be_peeked_at() {
    agree!((n: u32 = 1) -> u32 {
        let mut items = (0..5).map(|i| i * i).skip(n as usize).peekable();
        items.next_if(|&i| i == 1);
        items.peek().copied().unwrap_or(0)
    });
}

#[test]
fn iterators_compare_and_stop_early() {
    agree!((n: u32 = 3) -> [i32; 7] {
        let mut rest = 1..9u8;
        [
            (0..n).cmp(0..4) as i32,
            (1..n).lt([1, 3]) as i32 + 2 * (0..n).ge(0..2) as i32 + 4 * (0..n).ne(0..3) as i32,
            [1.0, f32::NAN].into_iter().partial_cmp([1.0, n as f32]).is_none() as i32,
            rest.try_fold(n as u8, |total, n| total.checked_mul(n)).map_or(-1, i32::from),
            rest.len() as i32 + rest.size_hint().1.unwrap() as i32,
            (0..n).try_for_each(|n| if n < 2 { Ok(()) } else { Err(n as i32) }).unwrap_err(),
            (0..n).map(|n| n % 2).is_sorted() as i32,
        ]
    } => [-1, 3, 1, -1, 6, 2, 0]);
}

/// The digits of a number, from the lowest.
#[derive(Clone, DeviceType)]
struct Digits {
    rest: u32,
    count: u32,
}

#[device]
impl Iterator for Digits {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.count = self.count.checked_sub(1)?;
        let digit = self.rest % 10;
        self.rest /= 10;
        Some(digit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count as usize, Some(self.count as usize))
    }
}

#[device]
impl DoubleEndedIterator for Digits {
    fn next_back(&mut self) -> Option<u32> {
        self.count = self.count.checked_sub(1)?;
        Some(self.rest / 10u32.pow(self.count) % 10)
    }
}

#[device]
impl ExactSizeIterator for Digits {}

#[derive(DeviceType)]
struct Pair<T>(T, T);

#[device]
impl<'a, T> IntoIterator for &'a Pair<T> {
    type Item = &'a T;
    type IntoIter = std::array::IntoIter<&'a T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [&self.0, &self.1].into_iter()
    }
}

#[device]
impl<T: Number> Sum<T> for Pair<T> {
    fn sum<I: Iterator<Item = T>>(items: I) -> Self {
        items.fold(Self(T::ZERO, T::ZERO), |Self(a, b), item| Self(b, a + item))
    }
}

#[test]
fn a_users_iterator_works_in_loops_and_adapters() {
    agree!((rest: u32 = 90_417) -> [u32; 7] {
        let mut digits = Digits { rest, count: 5 };
        let mut first = 0;
        for digit in &mut digits {
            first += digit;
            if digit < 2 {
                break;
            }
        }
        let halves: Pair<u32> = digits.clone().sum();
        [
            first,
            digits.len() as u32,
            digest(digits.clone().map(|n| n + 1).rev()),
            zigzag(digits.clone().chain(Digits { rest: 12, count: 2 })),
            digest((0..9).zip(digits.clone()).map(|(a, b)| a * b)),
            digest(IntoIterator::into_iter(&halves).copied()) + { let mut total = 0; for half in &halves { total += half; } total },
            digits.max().unwrap(),
        ]
    });
    refused!(|x| Digits { rest: x, count: 2 }.enumerate().rev().count() as u32, "call `rev` earlier");
}

#[test]
fn functions_return_iterators_and_closures() {
    #[device]
    fn scaled<'a, T: Number>(items: &'a [T], by: &T) -> impl DoubleEndedIterator<Item = T> + use<'a, T> {
        let by = *by;
        items.iter().map(move |&item| item * by)
    }

    #[device]
    fn counter(mut n: u32) -> impl FnMut() -> u32 {
        move || {
            n += 1;
            n
        }
    }

    #[device]
    fn compose(f: impl Fn(u32) -> u32, g: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
        move |n| g(f(n))
    }

    agree!((n: u32 = 3) -> [u32; 3] {
        let mut count = counter(n);
        [digest(scaled(&[1, 2], &n).rev()), count() * count(), compose(|x| x + n, u32::count_ones)(4)]
    } => [1150, 20, 3]);
}

#[test]
fn iterators_are_kept_in_options_arrays_and_structs() {
    #[derive(DeviceType)]
    struct Doubled<I>(I);

    #[device]
    impl<I: Iterator<Item = u32>> Iterator for Doubled<I> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            Some(self.0.next()? * 2)
        }
    }

    agree!((n: u32 = 3) -> [u32; 3] {
        let (mut kept, mut total) = (None, 0);
        for round in 0..n {
            if let Some(items) = &mut kept {
                total += digest(items);
            }
            kept = Some((0..round).map(move |n| n + round));
        }
        let mut both = [1, n].map(|step| (0..9u32).step_by(step as usize));
        [total, both[1].nth(1).unwrap() + both[0].next().unwrap(), digest(Doubled((0..n).filter(|n| *n != 1)))]
    });
}

#[test]
fn ranges_of_characters_and_wide_integers_are_stepped() {
    agree!((n: u8 = 3) -> [u32; 6] {
        let (mut letters, top) = ('a'..='c', u128::MAX - n as u128);
        letters.by_ref().for_each(|_| ());
        [
            zigzag(('\u{d7fe}'..='\u{e001}').map(u32::from)),
            digest(('x'..).take(n.into()).map(u32::from)),
            zigzag((top..=u128::MAX).map(|n| n as u32)),
            digest((-2..n as i128).rev().map(|n| n as u32)),
            (top..u128::MAX).count() as u32,
            letters.contains(&'c') as u32 + 2 * ('a'..='z').contains(&((b'a' + n) as char)) as u32 + 4 * (..n).contains(&2) as u32,
        ]
    });
    agree!((n: i8 = -3) -> [i8; 3] {
        let mut rest = std::ops::RangeInclusive::new(n, 9);
        rest.nth(1);
        rest.next_back();
        [*rest.start(), *rest.end(), rest.into_inner().0]
    } => [-1, 8, -1]);
}

#[test]
fn generic_adapters_are_written_as_on_the_host() {
    #[derive(DeviceType)]
    enum Either<A, B> {
        Left(A),
        Right(B),
    }

    #[device]
    impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Either<A, B> {
        type Item = A::Item;

        fn next(&mut self) -> Option<A::Item> {
            match self {
                Self::Left(items) => items.next(),
                Self::Right(items) => items.next(),
            }
        }
    }

    #[derive(DeviceType)]
    struct Delayed<I: Iterator>(I, Option<I::Item>);

    #[device]
    impl<I: Iterator> Delayed<I> {
        fn items(mut self) -> impl Iterator<Item = I::Item> {
            iter::from_fn(move || std::mem::replace(&mut self.1, self.0.next()))
        }
    }

    #[device]
    fn sums<I: Iterator<Item = u32>>(mut items: I, mut others: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
        iter::from_fn(move || Some(items.next()? + others.next()?))
    }

    agree!((n: u32 = 3) -> [u32; 2] {
        [n, 9].map(|n| {
            let items = if n > 5 { Either::Left((0..n).step_by(2)) } else { Either::Right(iter::once(n)) };
            digest(sums(Delayed(items, Some(7)).items(), 10..))
        })
    });
}
