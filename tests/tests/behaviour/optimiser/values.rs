//! Division by multipliers, atomics that are summed first, and small values as constants.

use std::collections::BTreeSet;

use warpsmith::prelude::*;
use warpsmith::{FaultKind, Result};
use warpsmith_tests::stream;

use super::{MANY, noise, planner};

#[kernel(coarsen = 1)]
fn divide<T: Integer>(dividends: &[T], divisor: T, out: &mut [[T; 2]]) {
    let i = global_idx().x;
    out[i] = [dividends[i] / divisor, dividends[i] % divisor];
}

#[test]
fn a_multiplier_divides_exactly() -> Result<()> {
    let near = |power: u32| [-1, 0, 1].map(|step| (1i128 << power) + step);
    let edges =
        [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64].into_iter().flat_map(near).chain([641, 1_000_003, 6_700_417]);
    let edges = Vec::from_iter(edges.flat_map(|n| [n, -n]));
    macro_rules! check {
        ($($ty:ty)*) => {$({
            let (stream, numbers) = (stream(), BTreeSet::from_iter(edges.iter().map(|&n| n as $ty)));
            for &divisor in numbers.iter().filter(|&&divisor| divisor != 0) {
                let data = Vec::from_iter(numbers.iter().copied().filter(|n| n.checked_div(divisor).is_some()));
                let (dividends, mut out) = (stream.upload(&data)?, stream.zeros(data.len())?);
                stream.launch(data.len(), 1, divide(&dividends, divisor, &mut out))?;
                assert_eq!(stream.download(&out)?, Vec::from_iter(data.iter().map(|n| [n / divisor, n % divisor])));
            }
            let plan = divide::<$ty>(&stream.zeros(1)?, 3, &mut stream.zeros(1)?).plan(1, 1)?;
            assert!(plan.optimisations().iter().any(|line| line.starts_with("2 divisions use")), "{plan:?}");
        })*};
    }
    check!(u8 i16 u32 i32 u64 i64);
    Ok(())
}

#[test]
fn a_divisor_of_zero_is_still_a_fault() -> Result<()> {
    let stream = stream();
    stream.launch(1, 1, divide::<u32>(&stream.zeros(1)?, 0, &mut stream.zeros(1)?))?;
    assert_eq!(stream.synchronize().unwrap_err().fault().map(Fault::kind), Some(FaultKind::DivideByZero));
    Ok(())
}

#[kernel]
fn statistics(values: &[u32], sums: &mut [u32; 2], least: &mut i32) {
    for i in grid_stride(values.len()) {
        if values[i].is_multiple_of(8) {
            return;
        }
        atomic::add(&mut sums[0], values[i]);
        if values[i] % 2 == 1 {
            atomic::add(&mut sums[1], 1);
        }
        atomic::min(least, values[i] as i32);
    }
}

#[test]
fn atomics_to_a_fixed_address_are_combined_first() -> Result<()> {
    let (stream, data) = (stream(), noise(1000));
    for (blocks, factor) in [(2, 1), (16, 4)] {
        let taken =
            (0..blocks * 64).flat_map(|first| data.iter().skip(first).step_by(blocks * 64).take_while(|&n| n % 8 != 0));
        let taken = Vec::from_iter(taken.copied());
        let (values, mut sums, mut least) = (stream.upload(&data)?, stream.zeros(1)?, stream.zeros(1)?);
        let call = statistics(&values, &mut sums, &mut least).coarsened(factor);
        assert_eq!(call.plan(blocks, 64)?.cuda_source().matches("atomicAdd(").count(), 2);
        stream.launch(blocks, 64, call)?;
        let (total, odd) = (taken.iter().fold(0u32, |sum, &n| sum.wrapping_add(n)), taken.iter().map(|n| n % 2).sum());
        assert_eq!(stream.download(&sums)?, [[total, odd]]);
        assert_eq!(stream.download(&least)?, [taken.iter().map(|&n| n as i32).min().unwrap()]);
    }
    Ok(())
}

#[kernel]
fn tickets(counter: &mut u32, out: &mut [u32]) {
    for i in grid_stride(out.len()) {
        atomic::add(counter, 1);
        out[i] = atomic::load_relaxed(counter);
    }
}

#[test]
fn atomics_that_a_thread_can_see_stay_where_they_are() -> Result<()> {
    let stream = stream();
    let (mut counter, mut out) = (stream.zeros(1)?, stream.zeros(3)?);
    stream.launch(1, 1, tickets(&mut counter, &mut out).coarsened(2))?;
    assert_eq!(stream.download(&out)?, [1, 2, 3]);
    Ok(())
}

#[kernel]
fn row_sums(values: &[u32], width: usize, out: &mut [u32]) {
    let row = global_idx().x;
    if row < out.len() {
        out[row] = (0..width).fold(0, |sum, column| sum ^ values[row * width + column]);
    }
}

#[test]
fn a_thousand_sizes_have_few_variants_and_a_small_width_may_earn_its_own() -> Result<()> {
    let (values, mut out, mut sources) = (planner().zeros(MANY)?, planner().zeros(MANY)?, BTreeSet::new());
    for size in 1..=1000 {
        let (width, rows) = (1 + size % 50, size * size / 4 + 1);
        let plan = row_sums(&values, width, &mut out.slice_mut(..rows)).coarsened(1).plan_over(rows)?;
        let earns =
            plan.optimisations().iter().any(|line| line.starts_with(&format!("`width` becomes the constant {width},")));
        assert_eq!(earns, width <= 32, "{plan:?}");
        sources.insert(plan.cuda_source());
    }
    assert!(sources.len() <= 2, "{} variants", sources.len());
    Ok(())
}

/// On a GPU, the later launches of each of the first three widths run the code that it has earned.
#[test]
fn values_that_come_back_give_the_same_results() -> Result<()> {
    let (stream, data) = (stream(), noise(64 * 5));
    let (values, mut out) = (stream.upload(&data)?, stream.zeros(64)?);
    for round in 0..24 {
        for width in 1..=5 {
            let call = row_sums(&values, width, &mut out).coarsened(1);
            if round == 20 {
                stream.device().prepare(1, 64, &call)?;
            }
            stream.launch(1, 64, call)?;
            let sums = data.chunks(width).take(64).map(|row| row.iter().fold(0, |sum, n| sum ^ n));
            assert_eq!(stream.download(&out)?, Vec::from_iter(sums));
        }
    }
    Ok(())
}
