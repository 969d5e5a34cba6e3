// ANCHOR: broken
use warpsmith::prelude::*;

const LEN: usize = 64;

#[kernel(block = LEN)]
fn running_total(values: &mut [u32]) {
    let t = thread_idx().x;
    let mut distance = 1;
    while distance < LEN {
        if t >= distance {
            values[t] += values[t - distance];
        }
        sync_threads();
        distance *= 2;
    }
}
// ANCHOR_END: broken

// ANCHOR: solution
#[kernel(block = LEN)]
fn running_total_fixed(values: &mut [u32]) {
    let t = thread_idx().x;
    let mut distance = 1;
    while distance < LEN {
        let earlier = if t >= distance { values[t - distance] } else { 0 };
        sync_threads(); // all have read, so all may write
        values[t] += earlier;
        sync_threads(); // all have written, so all may read
        distance *= 2;
    }
}

#[test]
fn the_first_races_and_the_second_is_right() -> warpsmith::Result<()> {
    let stream = Device::simulator().default_stream();
    let mut values = stream.upload(&[1; LEN])?;
    stream.launch(1, LEN, running_total(&mut values))?;
    let error = stream.synchronize().unwrap_err();
    assert_eq!(error.fault().map(Fault::kind), Some(FaultKind::DataRace));

    stream.fill(&mut values, 1)?;
    stream.launch(1, LEN, running_total_fixed(&mut values))?;
    assert_eq!(stream.download(&values)?, Vec::from_iter(1..=LEN as u32));
    Ok(())
}
// ANCHOR_END: solution
