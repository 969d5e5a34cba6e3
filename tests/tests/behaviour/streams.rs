//! Order across streams and host threads, events, and memory that is dropped while in use.

use std::time::Duration;
use std::{mem, thread};

use warpsmith::{AsView, AsViewMut, Buffer, Device, Event, Result, Stream};

/// Enough that a GPU is still busy with one operation when the next is issued.
const LEN: usize = 1 << 20;

#[test]
fn the_default_stream_is_the_same_each_time() -> Result<()> {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Stream, Event, Buffer<f32>)>();
    let device = Device::auto()?;
    assert_eq!(device.default_stream(), device.default_stream());
    assert_ne!(device.default_stream(), device.new_stream()?);
    assert_eq!(device.new_stream()?.device(), &device);
    Ok(())
}

#[test]
fn conflicting_work_runs_in_the_order_it_was_issued() -> Result<()> {
    let device = Device::auto()?;
    let [writer, copier, reader] = [device.new_stream()?, device.new_stream()?, device.new_stream()?];
    let (mut scratch, mut ends) = (writer.zeros::<u8>(LEN)?, reader.zeros::<u8>(50)?);
    for round in 0..50 {
        writer.fill(&mut scratch, round as u8)?;
        copier.copy(&scratch.slice(LEN - 1..), &mut ends.slice_mut(round..=round))?;
    }
    assert_eq!(reader.download(&ends)?, (0..50).collect::<Vec<u8>>());
    Ok(())
}

#[test]
fn queued_work_keeps_its_memory() -> Result<()> {
    let device = Device::auto()?;
    let (maker, reader) = (device.new_stream()?, device.new_stream()?);
    let data: Vec<u8> = (0..LEN).map(|i| (i % 251) as u8).collect();
    for lose in [drop, mem::forget] {
        let (source, mut copy) = (maker.upload(&data)?, reader.zeros(LEN)?);
        (0..20).try_for_each(|_| reader.copy(&source, &mut copy))?;
        lose(source);
        let _overwrites_it = maker.zeros::<u8>(LEN)?;
        assert!(reader.download(&copy)? == data);
    }
    Ok(())
}

#[test]
fn any_thread_may_make_use_and_drop() -> Result<()> {
    fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    }
    let stream = elsewhere(|| Device::auto()?.new_stream())?;
    let mut buffer = elsewhere(|| stream.zeros::<u32>(3))?;
    elsewhere(|| stream.fill(&mut buffer, 7))?;
    let event = elsewhere(|| stream.record())?;
    elsewhere(|| drop(stream));
    assert_eq!(elsewhere(|| buffer.device().default_stream().download(&buffer))?, [7; 3]);
    elsewhere(|| drop((buffer, event)));
    Ok(())
}

#[test]
fn threads_may_write_separate_parts_at_once() -> Result<()> {
    let device = Device::auto()?;
    let mut buffer = device.default_stream().zeros::<u64>(200)?;
    let (low, high) = buffer.split_at_mut(100);
    thread::scope(|scope| {
        for (mut half, first) in [(low, 0), (high, 100)] {
            let device = &device;
            let mut set = move |i: usize| device.new_stream()?.fill(&mut half.slice_mut(i..), first + i as u64);
            scope.spawn(move || (0..100).try_for_each(&mut set).unwrap());
        }
    });
    assert_eq!(device.default_stream().download(&buffer)?, (0..200).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn events_time_the_work_between_them() -> Result<()> {
    let device = Device::auto()?;
    let (first, second) = (device.new_stream()?, device.new_stream()?);
    let start = first.record()?;
    let _work = first.zeros::<u32>(LEN)?;
    second.wait(&first.record()?)?;
    let end = second.record()?;
    assert!(end.elapsed_since(&start)? > Duration::ZERO);
    assert_eq!([start.elapsed_since(&end)?, end.elapsed_since(&end)?], [Duration::ZERO; 2]);
    Ok(())
}
