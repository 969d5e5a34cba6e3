//! `gallery::transpose`.

use std::fmt::Debug;

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::gallery::transpose::{BLOCK, transpose, turn_tiles};
use warpsmith_tests::stream;

/// `item(0)` surrounds the output, and must stay there.
fn check<T: Element + PartialEq + Debug>(rows: usize, cols: usize, offset: usize, item: fn(usize) -> T) -> Result<()> {
    let (stream, range) = (stream(), offset..offset + rows * cols);
    let input: Vec<T> = (1..=range.end).map(item).collect();
    let mut expected = vec![item(0); range.end + 1];
    let (buffer, mut output) = (stream.upload(&input)?, stream.upload(&expected)?);
    transpose(&stream, &buffer.slice(range.clone()), &mut output.slice_mut(range), (rows, cols))?;
    for i in 0..rows * cols {
        expected[offset + i % cols * rows + i / cols] = input[offset + i];
    }
    assert!(stream.download(&output)? == expected, "{rows} by {cols} from {offset}");
    Ok(())
}

#[test]
fn transposes_any_shape_at_any_offset() -> Result<()> {
    for (rows, cols) in [(0, 0), (0, 5), (5, 0), (1, 1), (1, 130), (130, 1), (64, 64), (65, 129), (131, 63)] {
        check(rows, cols, 0, |i| i as f32)?;
        check(rows, cols, 1, |i| i as f32)?;
    }
    Ok(())
}

#[test]
fn transposes_other_types() -> Result<()> {
    check(70, 33, 1, |i| (i % 251) as u8)?;
    check(70, 33, 0, |i| i as f64)?;
    check(33, 70, 1, |i| [i as u16, 1, !(i as u16)])
}

#[test]
fn keeps_no_checks() -> Result<()> {
    let stream = stream();
    let (input, mut output) = (stream.zeros::<f32>(65 * 129)?, stream.zeros(65 * 129)?);
    let plan = turn_tiles(&input, &mut output, 65, 129).plan(6, BLOCK)?;
    assert!(plan.kept_checks().is_empty(), "{}", plan.kept_checks()[0]);
    Ok(())
}

#[test]
#[should_panic = "`input` needs 2 rows of 2 items"]
fn refuses_an_input_of_another_shape() {
    let stream = stream();
    transpose(&stream, &stream.zeros::<f32>(6).unwrap(), &mut stream.zeros(6).unwrap(), (2, 2)).unwrap();
}

mod gpu {
    #[test]
    #[ignore = "needs a GPU"]
    fn at_scale_more_tiles_across_than_a_grid_has_rows() -> warpsmith::Result<()> {
        super::check(3, 5_000_001, 0, |i| i as u32)
    }
}
