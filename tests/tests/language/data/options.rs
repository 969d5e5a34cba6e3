//! The methods of `Option`, `bool` and `Ordering`, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid::Flat;
use warpsmith_tests::{agree, grid};

#[device]
fn odd(value: u32) -> Option<u32> {
    (value % 2 == 1).then_some(value)
}

#[test]
fn methods_of_option() {
    grid!([0, 1, 2, 3, 5], |a, b: u32| [
        (odd(a).is_some(), odd(a).is_none()),
        odd(a).is_some_and(|x| x > b),
        odd(a).is_none_or(|x| x > b),
        (odd(a).as_ref().copied(), odd(a).as_ref().cloned()),
        odd(a).unwrap(),
        odd(a).expect("odd"),
        odd(a).unwrap_or(b),
        odd(a).unwrap_or_else(|| 10 / b),
        odd(a).unwrap_or_default(),
        odd(a).map(|x| x / b),
        odd(a).map(f64::from),
        odd(a).map_or(b, |x| x + 1),
        odd(a).map_or_else(|| 10 / b, |x| x + 1),
        odd(a).and(odd(b)),
        odd(a).and_then(|x| odd(x + b)),
        odd(a).filter(|&x| x > b),
        odd(a).or(odd(b)),
        odd(a).or_else(|| odd(10 / b)),
        odd(a).xor(odd(b)),
        odd(a).zip(odd(b)),
        (b != 0).then(|| a / b),
        {
            let mut o = odd(a);
            (o.take(), o)
        },
        {
            let mut o = odd(a);
            (o.replace(b), o)
        },
        {
            let mut o = odd(a);
            if let Some(x) = o.as_mut() {
                *x += b;
            }
            o
        },
    ]);
}

#[test]
fn methods_of_ordering() {
    grid!([0, 1, 2], |a, b: u32| [
        (a.cmp(&b).is_eq(), a.cmp(&b).is_ne()),
        (a.cmp(&b).is_lt(), a.cmp(&b).is_le()),
        (a.cmp(&b).is_gt(), a.cmp(&b).is_ge()),
        a.cmp(&b).reverse() as i8,
        a.cmp(&1).then(b.cmp(&1)) as i8,
        a.cmp(&1).then_with(|| (2 / b).cmp(&1)) as i8,
    ]);
}

#[test]
fn expect_carries_its_message() {
    let fault = agree!((a: u32 = 2) -> u32 { odd(a).expect("an odd number") } => fault Panic);
    assert!(fault.to_string().contains("an odd number"), "{fault}");
}
