//! Which loops are proven to end, and that the others mean the same when they are held.
//!
//! `tests/differential/tests/endless_loops.rs` reads the machine code of loops that really may not end.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

/// Each function gives a number for `x` in `1..=64`, with `n` = 50 and `a` rising. The flags say whether its loop is
/// held in that launch, and in an export.
macro_rules! loops {
    ($($name:ident: $held:expr, |$a:ident, $n:ident, $x:ident| { $($body:tt)* })*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[device]
            fn subject($a: &[usize], $n: usize, mut $x: usize) -> usize {
                let _ = ($a, $n, &mut $x);
                $($body)*
            }

            #[kernel]
            fn probe($a: &[usize], $n: usize, out: &mut [usize]) {
                let t = thread_idx().x;
                out[t] = subject($a, $n, out[t]);
            }

            let (stream, rising, inputs) = (stream(), Vec::from_iter((0..70).map(|i| i * 3 / 2)), Vec::from_iter(1..=64));
            let (a, mut out) = (stream.upload(&rising)?, stream.upload(&inputs)?);
            let call = probe(&a, 50, &mut out);
            let sources = [call.plan(1, 64)?.cuda_source(), call.export(64)?.cuda_source().to_owned()];
            assert_eq!(sources.each_ref().map(|source| source.contains("ws::never()")), $held, "{}", sources.concat());
            // The host goes first, so that a loop that does not end never gets to a GPU.
            let expected = Vec::from_iter(inputs.iter().map(|&x| subject(&rising, 50, x)));
            stream.launch(1, 64, call)?;
            assert_eq!(stream.download(&out)?, expected);
            Ok(())
        }
    )*};
}

loops! {
    counting_up: [false, false], |a, n, x| { while x < a.len() { x += 7; } x }
    counting_down: [false, false], |a, n, x| { while x > n { x -= 1; } x }
    a_step_that_the_launch_knows: [false, true], |a, n, x| { while x < 1000 { x = x.wrapping_add(n); } x }
    a_step_from_memory: [true, true], |a, n, x| { while x < 70 { x = x.wrapping_add(a[x]); } x }
    halving: [false, false], |a, n, x| { let mut sum = 0; while x > 0 { sum ^= x; x /= 2; } sum }
    doubling: [false, false], |a, n, x| { let mut run = 1; while run < 64 { x ^= run; run *= 2; } x }
    doubling_what_may_be_zero: [true, true], |a, n, x| { while x < 1000 { x *= 2; } x }
    clearing_bits: [false, false], |a, n, x| { let mut last = 0; while x != 0 { last = x; x &= x - 1; } last }
    euclid: [false, false], |a, n, x| { let mut y = n; while y != 0 { (x, y) = (y, x % y); } x }
    a_power: [false, false], |a, n, x| { x.wrapping_pow(n as u32) }
    a_binary_search: [false, false], |a, n, x| {
        let (mut low, mut high) = (0, a.len());
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] <= x { low = middle + 1 } else { high = middle }
        }
        low
    }
    a_search_with_three_ways: [false, false], |a, n, x| {
        let (mut low, mut high) = (0, a.len());
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = match a[middle].cmp(&x) {
                std::cmp::Ordering::Less => (middle + 1, high),
                std::cmp::Ordering::Equal => return middle,
                std::cmp::Ordering::Greater => (low, middle),
            };
        }
        1000
    }
    a_search_that_may_stall: [true, true], |a, n, x| {
        let (mut low, mut high) = (0, a.len());
        while low < high && a[low] + 1 < x {
            let middle = (low + high) / 2;
            if a[middle] <= x { low = middle } else { high = middle }
        }
        low
    }
    a_partition_point: [false, false], |a, n, x| { a.partition_point(|item| *item <= x) }
    a_merge: [false, false], |a, n, x| {
        let mut y = 0;
        while x < a.len() && y < a.len() { if a[x] / 2 < a[y] { x += 1 } else { y += 1 } }
        y
    }
    moves_that_may_undo_each_other: [true, true], |a, n, x| {
        let mut y = 0usize;
        while x < 69 && y < 69 { if a[x] > 0 { x += 1; y = y.saturating_sub(1) } else { x = x.saturating_sub(1); y += 1 } }
        x
    }
    a_limit_on_passes: [false, false], |a, n, x| {
        let (mut z, mut passes) = (x as f32, 0);
        while z < 1e6 && passes < n { z = z * z * 0.125; passes += 1; }
        passes
    }
    collatz: [true, true], |a, n, x| {
        let mut steps = 0usize;
        while x != 1 {
            x = if x & 1 == 0 { x / 2 } else { x.wrapping_mul(3).wrapping_add(1) };
            steps = steps.wrapping_add(1);
        }
        steps
    }
    every_kind_of_jump: [true, true], |a, n, x| {
        'outer: loop {
            x = x % 67 * 2 % 67;
            if x % 3 == 2 { continue; }
            for k in 0..3 {
                if a[k + 1] + 60 == x { break 'outer; }
                if x % 7 == k { continue 'outer; }
            }
            if x == 4 { return 1000; }
        }
        x
    }
}
