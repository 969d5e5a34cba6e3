//! `gallery::histogram`.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::gallery::histogram::{BINS, BLOCK, count_bytes, histogram};
use warpsmith_tests::stream;

fn random(len: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u8(..)).collect()
}

fn counted(bytes: &[u8]) -> [u32; BINS] {
    let mut bins = [0; BINS];
    bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    bins
}

/// Leaves out the bytes before `offset`, and the last.
fn check(bytes: &[u8], offset: usize) -> Result<()> {
    let (stream, range) = (stream(), offset..bytes.len() - 1);
    let (buffer, mut bins) = (stream.upload(bytes)?, stream.upload(&[u32::MAX; BINS])?);
    histogram(&stream, &buffer.slice(range.clone()), &mut bins)?;
    assert_eq!(stream.download(&bins)?, counted(&bytes[range.clone()]), "bytes {range:?}");
    Ok(())
}

#[test]
fn counts_any_length_at_any_offset() -> Result<()> {
    for len in [0, 1, 15, 16, 16_384, 33_007] {
        check(&random(len + 1), 0)?;
        check(&random(len + 4), 3)?;
    }
    Ok(())
}

#[test]
fn counts_a_run_of_one_value() -> Result<()> {
    check(&vec![255; 20_000], 0)
}

#[test]
fn one_block_takes_many_passes() -> Result<()> {
    let (stream, bytes) = (stream(), random(40_005));
    let (buffer, mut bins) = (stream.upload(&bytes)?, stream.zeros(BINS)?);
    assert!(count_bytes(&buffer, &mut bins).plan(1, BLOCK)?.kept_checks().is_empty());
    stream.launch(1, BLOCK, count_bytes(&buffer, &mut bins))?;
    assert_eq!(stream.download(&bins)?, counted(&bytes));
    Ok(())
}

#[test]
#[should_panic = "`bins` needs an item for each value"]
fn refuses_too_few_bins() {
    let stream = stream();
    histogram(&stream, &stream.upload(b"a").unwrap(), &mut stream.zeros(BINS - 1).unwrap()).unwrap();
}
