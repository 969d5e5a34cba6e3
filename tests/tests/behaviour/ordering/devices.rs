//! Several devices at once: the one under test, and simulators.

use std::thread;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

#[kernel]
fn divide(values: &mut [u32], by: u32) {
    values[global_idx().x] /= by;
}

#[test]
fn the_count_is_one_past_the_last_gpu() -> Result<()> {
    let count = Device::cuda_count()?;
    assert!(count > 0 || stream().device().is_simulator());
    assert!(matches!(Device::cuda(count), Err(Error::NoGpu { .. } | Error::NoDriver { .. })));
    Ok(())
}

#[test]
fn a_copy_on_either_devices_stream_is_ordered_on_both() -> Result<()> {
    let (here, there) = (stream(), Device::simulator().default_stream());
    let (mut ours, mut theirs) = (here.zeros::<u32>(4)?, there.device().pinned::<u32>(4)?);
    for (copier, value) in [(&stream(), 60), (&there, 120)] {
        here.fill(&mut ours, value)?;
        here.launch(1, 4, divide(&mut ours, 2))?;
        copier.copy(&ours, &mut theirs)?;
        there.launch(1, 4, divide(&mut theirs, 3))?;
        copier.copy(&theirs.slice(..2), &mut ours.slice_mut(2..))?;
        assert_eq!(here.download(&ours)?, [value / 2, value / 2, value / 6, value / 6]);
    }
    Ok(())
}

#[test]
fn a_copy_larger_than_its_staging_memory_is_whole() -> Result<()> {
    let (here, there) = (stream(), Device::simulator().default_stream());
    let data = (0..=250u8).collect::<Vec<_>>().repeat(70_000);
    let mut theirs = there.zeros(data.len())?;
    here.copy(&here.upload(&data)?, &mut theirs)?;
    assert!(there.download(&theirs)? == data);
    Ok(())
}

#[test]
fn threads_may_copy_in_opposite_directions() {
    let (here, there) = (stream(), Device::simulator().default_stream());
    let send = |from: &Stream, to: &Stream| {
        let (mut source, mut destination) = (from.zeros::<u32>(8)?, to.zeros(8)?);
        (0..200).try_for_each(|round| {
            from.fill(&mut source, round)?;
            from.copy(&source, &mut destination)?;
            to.download(&destination).map(|seen| assert_eq!(seen, [round; 8]))
        })
    };
    thread::scope(|scope| {
        scope.spawn(|| send(&here, &there).unwrap());
        send(&there, &here).unwrap();
    });
}

#[test]
fn a_fault_behind_the_source_stops_the_copy() -> Result<()> {
    let (here, there) = (stream(), Device::simulator().default_stream());
    let (mut ours, mut theirs) = (here.zeros::<u32>(1)?, there.upload(&[5])?);
    here.launch(1, 1, divide(&mut ours, 0))?;
    assert_eq!(there.copy(&ours, &mut theirs).unwrap_err().fault().map(Fault::kind), Some(FaultKind::DivideByZero));
    assert_eq!(there.download(&theirs)?, [5]);
    here.synchronize()
}

#[test]
fn only_a_copy_with_one_side_here_may_use_another_devices_buffer() -> Result<()> {
    let (here, second, third) = (stream(), Device::simulator(), Device::simulator());
    let (mut a, b) = (second.managed::<u32>(1)?, third.pinned::<u32>(1)?);
    assert!(matches!(here.launch(1, 1, divide(&mut a, 1)), Err(Error::WrongDevice { .. })));
    assert!(matches!(here.copy(&b, &mut a), Err(Error::WrongDevice { .. })));
    assert!(matches!(here.copy(&here.zeros(2)?, &mut a), Err(Error::LengthMismatch { .. })));
    Ok(())
}
