//! `gallery::sum`.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::gallery::addend::Addend;
use warpsmith_examples::gallery::sum::{BLOCK, add_all, sum};
use warpsmith_tests::stream;

fn check<T: Addend>(len: usize, offset: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(len as u64));
    let values: Vec<T> = (0..offset + len + 1).map(|_| draw(&mut rng)).collect();
    let (buffer, mut total) = (stream.upload(&values)?, stream.upload(&[T::HIGHEST])?);
    sum(&stream, &buffer.slice(offset..offset + len), &mut total)?;
    let expected = values[offset..offset + len].iter().fold(T::ZERO, |total, &value| total.plus(value));
    assert_eq!(stream.download(&total)?, [expected], "{len} values from {offset}");
    Ok(())
}

#[test]
fn sums_any_length_at_any_offset() -> Result<()> {
    for len in [0, 1, 3, 4, 2047, 8192, 8195, 20_001] {
        check(len, 0, |rng| rng.u32(..))?;
        check(len, 1, |rng| rng.u32(..))?;
    }
    Ok(())
}

#[test]
fn sums_other_types() -> Result<()> {
    check(9001, 0, |rng| rng.i32(..))?;
    check(9001, 0, |rng| rng.u64(..))?;
    check(9001, 1, |rng| rng.i64(..))?;
    // Sums of small whole numbers are exact in any order.
    check(9001, 0, |rng| f32::from(rng.i8(..)))?;
    check(9001, 3, |rng| f64::from(rng.i32(..)))
}

#[test]
fn few_blocks_take_many_passes() -> Result<()> {
    let stream = stream();
    let (values, mut total) = (stream.upload(&(1..=50_001).collect::<Vec<u32>>())?, stream.zeros(1)?);
    assert!(add_all(&values, &mut total).plan(2, BLOCK)?.kept_checks().is_empty());
    stream.launch(2, BLOCK, add_all(&values, &mut total))?;
    assert_eq!(stream.download(&total)?, [50_001 * 25_001]);
    Ok(())
}
