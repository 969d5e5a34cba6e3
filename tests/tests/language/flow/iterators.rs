//! Iterator chains against std's: their items, their side effects, and what they leave unconsumed.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid::{Flat, mix};
use warpsmith_tests::{agree, grid};

const DATA: [usize; 7] = [3, 1, 4, 1, 5, 9, 5];
const SMALL: [usize; 6] = [0, 1, 2, 3, 6, 7];

#[device]
fn pair(hash: u64, (a, b): (usize, usize)) -> u64 {
    mix(mix(hash, a), b)
}

/// Records that it was called, and with what.
#[device]
fn note(log: &mut u64, item: usize) -> usize {
    *log = mix(*log, item);
    item
}

#[test]
fn adapters() {
    grid!(SMALL, |a, b: usize| [
        (a..b).fold(1, mix),
        (a..=b).rev().fold(1, mix),
        (a..9).step_by(b).fold(1, mix),
        (a..10).step_by(b).rev().fold(1, mix),
        (a..9).rev().step_by(b).fold(1, mix),
        (a..).take(b).fold(1, mix),
        (a..).step_by(3).skip(b).take(2).fold(1, mix),
        (0..9).skip(a).take(b).rev().fold(1, mix),
        (0..9).take(a).skip(b).enumerate().rev().fold(1, pair),
        (a..9).zip(0..b).rev().fold(1, pair),
        (a..b).rev().rev().fold(1, mix),
        DATA.into_iter().skip(a).zip(b..).fold(1, pair),
        DATA[a..].iter().cloned().enumerate().skip(b).fold(1, pair),
        DATA.iter().copied().filter(|&x| x > a).rev().fold(1, mix),
        (0..9).filter(|x| x % 2 == a % 2).enumerate().skip(b).fold(1, pair),
        (a..20).filter(|x| x % 3 != 0).step_by(b).take(4).fold(1, mix),
        (0..9).filter(|&x| x != a).zip((0..9).filter(|&x| x != b)).fold(1, pair),
        (a..9).map(|x| x * b).enumerate().rev().fold(1, pair),
        DATA.iter().zip(&DATA[a..]).enumerate().map(|(i, (x, y))| i * x + y).sum::<usize>(),
        DATA.iter().skip(a).step_by(b).len(),
    ]);
}

#[test]
fn consumers() {
    grid!(SMALL, |a, b: usize| [
        (DATA[a..].iter().sum::<usize>(), DATA[a..].iter().product::<usize>()),
        (a..b).filter(|x| x % 2 == 0).count(),
        (DATA[a..].iter().min().copied(), (a..b).max()),
        (a..b).last(),
        (a..b).reduce(|x, y| x * 3 + y),
        DATA[a..].iter().enumerate().min_by(|x, y| x.1.cmp(y.1)).map(|x| x.0),
        (0..a).max_by(|&x, &y| DATA[x].cmp(&DATA[y])),
        (0..a).min_by_key(|&i| DATA[i]),
        (0..a).max_by_key(|&i| DATA[i]),
        (a..9).find_map(|x| x.checked_sub(b)),
        (DATA[a..].iter().any(|&x| x == b), DATA[a..].iter().all(|&x| x > b)),
        DATA.iter().position(|&x| x == a),
    ]);
}

#[test]
fn side_effects_keep_their_order() {
    grid!(SMALL, |a, b: usize| [
        {
            let mut log = 1;
            ((0..a).map(|x| note(&mut log, x)).skip(b).fold(1, mix), log)
        },
        {
            let mut log = 1;
            ((0..a).map(|x| note(&mut log, x)).step_by(b).take(2).fold(1, mix), log)
        },
        {
            let mut log = 1;
            ((0..a).map(|x| note(&mut log, x)).rev().take(b).count(), log)
        },
        {
            let mut log = 1;
            ((0..a).filter(|&x| note(&mut log, x) % 2 == 0).take(b).last(), log)
        },
        {
            let mut log = 1;
            ((0..a).filter(|&x| note(&mut log, x) != 1).zip(0..b).count(), log)
        },
        {
            let mut log = 1;
            ((0..a).zip((0..b).map(|x| note(&mut log, x))).count(), log)
        },
        {
            let mut log = 1;
            ((0..a).any(|x| note(&mut log, x) == b), log)
        },
        {
            let mut log = 1;
            ((0..a).max_by_key(|&x| note(&mut log, x) % 3), log)
        },
        {
            let mut log = 1;
            let _unused = (0..a).map(|x| note(&mut log, x));
            log
        },
        {
            let mut total = b;
            (0..a)
                .map(move |x| {
                    total += x;
                    total
                })
                .enumerate()
                .fold(1, pair)
        },
        (0..a).map(|x| 6 / x).skip(b).fold(1, mix),
    ]);
}

#[test]
fn partly_consumed_iterators() {
    grid!(SMALL, |a, b: usize| [
        {
            let mut it = a..=b;
            (it.next(), (it.next(), it.rev().fold(1, mix)))
        },
        {
            let mut it = (0..a).rev();
            (it.nth(b), (it.len(), it.fold(1, mix)))
        },
        {
            let mut it = (0..9).step_by(b);
            (it.next(), it.enumerate().fold(1, pair))
        },
        {
            let mut it = DATA.into_iter().enumerate();
            (it.find(|x| x.1 == a), it.rev().fold(1, pair))
        },
        {
            let mut it = DATA.iter().copied();
            (it.by_ref().take(a).fold(1, mix), it.fold(1, mix))
        },
        {
            let (mut it, mut log) = (0..a, 1);
            for x in it.by_ref().zip(0..b) {
                log = pair(log, x);
            }
            (log, it.next())
        },
        {
            let mut it = (0..9).map(|x| x * 2);
            (it.by_ref().skip(a).step_by(b).take(2).last(), it.next())
        },
        {
            let mut it = (0..9).filter(|x| x % 2 == 1).enumerate();
            (it.position(|x| x.1 > a), it.next())
        },
        {
            let mut it = (0..a).skip(1);
            for x in &mut it {
                if x == b {
                    break;
                }
            }
            it.fold(1, mix)
        },
        {
            let (mut it, mut log) = (a.., 1);
            while let Some(x) = it.next() {
                if x > b {
                    break;
                }
                log = mix(log, x);
                it.next();
            }
            log
        },
        {
            let (mut it, mut log) = (DATA[a..].chunks(2), 1);
            while let Some(x) = it.next() {
                log = mix(log, x[0]);
            }
            (log, it.next().is_none())
        },
    ]);
}

#[test]
fn jumps() {
    grid!(SMALL, |a, b: usize| [
        {
            let mut log = 1;
            'rows: for i in (0..7).filter(|&i| i != 2) {
                for (j, &x) in DATA.iter().enumerate().rev() {
                    if x == a {
                        continue 'rows;
                    }
                    if i * j == b + 9 {
                        break 'rows;
                    }
                    if j == b {
                        continue;
                    }
                    if j == i {
                        break;
                    }
                    log = pair(log, (i, j));
                }
            }
            log
        },
        {
            let mut log = 1;
            for x in (0..9).map(|x| x + 1).step_by(2) {
                if x == a {
                    continue;
                }
                if x == b {
                    break;
                }
                log = mix(log, x);
            }
            log
        },
    ]);
}

#[test]
fn ranges_at_the_ends_of_their_types() {
    grid!([i8::MIN, -1, 0, 126, i8::MAX], |a, b: i8| [
        (a..=b).fold(1, mix),
        (a..=b).rev().fold(1, mix),
        (a..b).rev().fold(1, mix),
        (a..=b).step_by(127).fold(1, mix),
        (a..b).step_by(200).fold(1, mix),
        (a..=b).step_by(300).fold(1, mix),
        (a..=b).skip(250).fold(1, mix),
        (a as u8..=b as u8).step_by(85).rev().fold(1, mix),
        (a..).take(2).fold(1, mix),
    ]);
    grid!([0, 1, u64::MAX - 1, u64::MAX], |a, b: u64| [
        (a..=b).take(3).fold(1, mix),
        (a..=b).rev().take(3).fold(1, mix),
        (a..=b).step_by(usize::MAX / 3).fold(1, mix),
        (a..=b).step_by(usize::MAX / 3).take(9).fold(1, mix),
        (a..=b).skip(usize::MAX - 1).fold(1, mix),
        (a..=b).rev().step_by(usize::MAX).fold(1, mix),
        (a as i64 ^ i64::MIN..=b as i64 ^ i64::MIN).skip(usize::MAX).fold(1, mix),
        {
            let mut it = a..=b;
            it.next();
            it.skip(usize::MAX - 2).fold(1, mix)
        },
    ]);
}

/// Any of these would take hours if it visited each item.
#[test]
fn long_ranges_are_passed_over_in_one_step() {
    agree!((end: u64 = u64::MAX, far: usize = 1 << 40) -> [u64; 8] {
        let mut rest = (1..end).take(usize::MAX);
        [
            (0..end).nth(far).unwrap(),
            (5..end).count() as u64,
            (0..=end).last().unwrap(),
            (0..end).rev().skip(1).nth(far).unwrap(),
            (7..end).min().unwrap(),
            (0..=end).max().unwrap(),
            rest.nth(far).unwrap() + rest.next().unwrap(),
            (3u64..).nth(far).unwrap(),
        ]
    } => [1 << 40, u64::MAX - 5, u64::MAX, u64::MAX - 2 - (1 << 40), 7, u64::MAX, (2 << 40) + 3, (1 << 40) + 3]);
}

#[test]
fn jumps_end_where_steps_would() {
    agree!((end: u64 = u64::MAX, n: usize = 3) -> [u64; 7] {
        let (mut all, mut few, mut bytes, items) = (0..=end, 1..=n, 250..=255u8, [4u64, 5, 6, 7]);
        let mut rest = items.iter();
        [
            all.nth(usize::MAX).unwrap(),
            all.next().unwrap_or(1),
            (few.nth(n).is_none() && few.next().is_none() && few.is_empty()) as u64,
            bytes.nth(n + 2).unwrap() as u64 + bytes.count() as u64,
            *rest.nth(1).unwrap() + rest.by_ref().count() as u64 + rest.len() as u64,
            items.chunks(n).last().unwrap()[0],
            (n..n).last().is_none() as u64,
        ]
    } => [u64::MAX, 1, 1, 255, 7, 7, 1]);
    agree!((end: u64 = u64::MAX) -> usize { (0..=end).count() } => fault Panic);
    agree!((n: usize = 300) -> u8 { (0u8..).nth(n).unwrap() } => fault Overflow);
    agree!((n: usize = 2) -> u32 {
        let mut calls = 0;
        (0..9u32).map(|i| { calls += 1; i }).nth(n).unwrap() + calls
    } => 5);
}
