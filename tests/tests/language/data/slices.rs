//! The methods of slices, arrays and ranges, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid;
use warpsmith_tests::grid::{Flat, mix};

const DATA: [u16; 7] = [2, 3, 5, 7, 11, 13, 17];
const PLACES: [usize; 7] = [0, 1, 2, 3, 7, 8, usize::MAX];

#[device]
fn hash(items: &[u16]) -> u64 {
    items.iter().copied().fold(1, mix)
}

/// The hash of `DATA` after a change to its first `len` items.
#[device]
fn changed(len: usize, change: impl FnOnce(&mut [u16])) -> u64 {
    let mut data = DATA;
    change(&mut data[..len]);
    hash(&data)
}

#[test]
fn reading() {
    grid!(PLACES, |a, b: usize| [
        (DATA[..a].len(), DATA[a..].is_empty()),
        (DATA[..a].first().copied(), DATA[..a].last().copied()),
        DATA[..a].split_first().map(|(x, rest)| (*x, hash(rest))),
        DATA[..a].split_last().map(|(x, rest)| (*x, hash(rest))),
        DATA.get(a).copied(),
        DATA.get(a..b).map(hash),
        DATA.get(a..=b).map(hash),
        DATA.get(a..).map(hash),
        DATA.get(..b).map(hash),
        DATA.get(..=b).map(hash),
        DATA.get(..).map(hash),
        {
            let (left, right) = DATA[..a].split_at(b);
            (hash(left), hash(right))
        },
        {
            let (pairs, rest) = DATA[..a].as_chunks::<2>();
            ((pairs.len(), hash(pairs.as_flattened())), hash(rest))
        },
        DATA[..a].contains(&(b as u16)),
        DATA[..a].partition_point(|&x| usize::from(x) < b),
        DATA[..a].chunks(b).map(hash).fold(1, mix),
        DATA[..a].chunks(b).rev().map(hash).fold(1, mix),
        DATA[..a].chunks_exact(b).rev().map(hash).fold(1, mix),
        hash(DATA[..a].chunks_exact(b).remainder()),
        DATA[..a].windows(b).map(hash).fold(1, mix),
        hash(DATA.map(|x| x ^ a as u16).as_slice()),
        // SAFETY: the index is below 7.
        unsafe { *DATA.get_unchecked(a % 7) },
    ]);
}

#[test]
fn writing() {
    grid!(PLACES, |a, b: usize| [
        changed(a, |s| s.swap(b, 1)),
        changed(a, |s| s.fill(b as u16)),
        changed(a, |s| s.reverse()),
        changed(a, |s| s.copy_from_slice(&[8, 9])),
        changed(a, |s| if let Some(x) = s.get_mut(b) {
            *x = 0
        }),
        changed(a, |s| if let Some(x) = s.first_mut() {
            *x = 0
        }),
        changed(a, |s| if let Some(x) = s.last_mut() {
            *x = 0
        }),
        changed(a, |s| if let Some((x, rest)) = s.split_first_mut() {
            rest.fill(*x)
        }),
        changed(a, |s| if let Some((x, rest)) = s.split_last_mut() {
            rest.fill(*x)
        }),
        changed(a, |s| {
            let (left, right) = s.split_at_mut(b);
            left.reverse();
            right.fill(1)
        }),
        changed(a, |s| for pair in s.as_chunks_mut::<2>().0 {
            *pair = [pair[1], pair[0]]
        }),
        changed(a, |s| s.as_chunks_mut::<3>().0.as_flattened_mut().reverse()),
        changed(a, |s| for chunk in s.chunks_mut(b) {
            chunk.reverse()
        }),
        changed(a, |s| s.chunks_exact_mut(b).for_each(|chunk| chunk[0] = 0)),
        changed(a, |s| for (i, x) in s.iter_mut().rev().enumerate() {
            *x += i as u16
        }),
        // SAFETY: the slice has 7 items.
        changed(7, |s| unsafe { s.get_unchecked_mut(a % 7..).fill(0) }),
        {
            let mut data = DATA;
            data.as_mut_slice()[a] = 0;
            hash(&data)
        },
    ]);
}

#[test]
fn ranges() {
    grid!([-128, -1, 0, 1, 2, 127], |a, b: i8| [
        ((a..b).contains(&1), (a..=b).contains(&1)),
        ((a..b).is_empty(), (a..=b).is_empty()),
        ((a..b).len(), (a..=b).len()),
        (0.0..f32::from(b)).contains(&f32::from(a)),
        (f32::from(a)..=f32::from(b)).is_empty(),
        {
            let mut r = a..=b;
            r.next();
            (r.is_empty(), (r.contains(&a), r.contains(&b)))
        },
        {
            let mut r = a..b;
            r.next();
            (r.start, r.end)
        },
    ]);
}
