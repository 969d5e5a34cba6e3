//! `gallery::scan`.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_examples::gallery::addend::Narrow;
use warpsmith_examples::gallery::scan::{Slot, TILE, inclusive_scan, look_back, scratch_len};
use warpsmith_tests::stream;

fn check<T: Narrow>(len: usize, offset: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Result<()> {
    let (stream, mut rng, range) = (stream(), fastrand::Rng::with_seed(len as u64), offset..offset + len);
    let values: Vec<T> = (0..=range.end).map(|_| draw(&mut rng)).collect();
    let mut expected = vec![T::LOWEST; values.len()];
    let (buffer, mut sums) = (stream.upload(&values)?, stream.upload(&expected)?);
    let mut scratch = stream.upload(&vec![[u64::MAX; 4]; scratch_len(len)])?;
    inclusive_scan(&stream, &buffer.slice(range.clone()), &mut sums.slice_mut(range.clone()), &mut scratch)?;
    let mut running = T::ZERO;
    for i in range {
        running = running.plus(values[i]);
        expected[i] = running;
    }
    let wrong = stream.download(&sums)?.iter().zip(&expected).position(|(found, expected)| found != expected);
    assert_eq!(wrong, None, "{len} values from {offset}");
    Ok(())
}

#[test]
fn scans_any_length_at_any_offset() -> Result<()> {
    for len in [0, 1, 3, 4, 129, TILE - 1, TILE, TILE + 2, 3 * TILE + 1029] {
        check(len, 0, |rng| rng.u32(..))?;
        check(len, 1, |rng| rng.u32(..))?;
    }
    Ok(())
}

#[test]
fn scans_other_types() -> Result<()> {
    check(TILE + 777, 0, |rng| rng.i32(..))?;
    // Sums of small whole numbers are exact in any order.
    check(TILE + 777, 2, |rng| f32::from(rng.i8(..)))
}

#[test]
fn an_infinity_leaves_earlier_sums_alone() -> Result<()> {
    check(TILE + 5, 0, |rng| if rng.u32(..1000) == 0 { f32::INFINITY } else { 1.0 })
}

#[kernel]
fn look_back_from(slots: &mut [Slot], tile: usize, before: &mut [u32]) {
    before[thread_idx().x] = look_back(slots, tile, 1000);
}

/// How far a real scan looks back depends on timing, so this sets out the slots itself.
#[test]
fn looks_back_to_the_nearest_running_total() -> Result<()> {
    let (stream, tile) = (stream(), 100);
    let slot = |state: u64, value: usize| [state << 32 | value as u64, 0, 0, 0];
    for nearest in [None, Some(0), Some(35), Some(36), Some(67), Some(68), Some(99)] {
        let state_of = |other| match nearest {
            Some(nearest) if other == nearest => slot(2, 50_000),
            Some(nearest) if other < nearest => slot(0, 0),
            _ => slot(1, other),
        };
        let mut slots = stream.upload(&(0..=tile).map(state_of).collect::<Vec<_>>())?;
        let mut before = stream.zeros(warp::SIZE)?;
        stream.launch(1, warp::SIZE, look_back_from(&mut slots, tile, &mut before))?;
        let expected = nearest.map_or((0..tile).sum(), |nearest| 50_000 + (nearest + 1..tile).sum::<usize>());
        assert_eq!(stream.download(&before)?, [expected as u32; warp::SIZE], "{nearest:?}");
        assert_eq!(stream.download(&slots)?[tile], slot(2, expected + 1000));
    }
    Ok(())
}

#[test]
fn refuses_short_scratch() -> Result<()> {
    let stream = stream();
    let (values, mut sums) = (stream.zeros::<u32>(TILE + 1)?, stream.zeros(TILE + 1)?);
    let result = inclusive_scan(&stream, &values, &mut sums, &mut stream.zeros(scratch_len(TILE))?);
    assert!(matches!(result, Err(Error::InvalidRange { .. })));
    Ok(())
}

mod gpu {
    #[test]
    #[ignore = "needs a GPU"]
    fn at_scale_more_tiles_than_are_resident() -> warpsmith::Result<()> {
        super::check(20_000_003, 0, |rng| rng.u32(..))?;
        super::check(20_000_003, 1, |rng| rng.u32(..))
    }
}
