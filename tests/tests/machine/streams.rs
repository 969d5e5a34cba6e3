//! Thousands of streams, which a real driver would take quadratic time and memory for.

use warpsmith::Result;
use warpsmith::prelude::*;

use super::mock::{get, on_mock};
use super::{Outcome, touch};

/// Makes `count` streams, and launches once on each, so that each waits for the one before.
pub fn chain(device: &Device, x: &mut Buffer<u32>, count: usize) -> Result<Vec<Stream>> {
    let streams = (0..count).map(|_| device.new_stream()).collect::<Result<Vec<_>>>()?;
    streams.iter().try_for_each(|stream| stream.launch(1, 1, touch(x)))?;
    Ok(streams)
}

#[test]
#[ignore = "needs g++"]
fn only_the_first_streams_each_take_one_of_the_drivers() -> Outcome {
    on_mock(|| {
        let device = Device::auto()?;
        let (mut x, mut live) = (device.default_stream().zeros(1)?, Vec::new());
        for (count, created) in [(128, 128), (500, 32), (5000, 0)] {
            let before = get(c"streams");
            live.push(chain(&device, &mut x, count)?);
            assert_eq!(get(c"streams") - before, created, "for {count} more");
        }
        Ok(device.synchronize()?)
    })
}
