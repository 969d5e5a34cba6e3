//! A failed check comes back as an error that says where and why, and the device goes on working.

mod flow;
mod lost;

use std::sync::Barrier;
use std::thread;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::{device, stream};

const GATHER_LINE: u32 = line!() + 4;
#[kernel]
fn gather(values: &[u32], indices: &[usize], out: &mut [u32]) {
    let i = global_idx().x;
    out[i] = values[indices[i]];
}

fn fault_of(error: &Error) -> &Fault {
    error.fault().unwrap_or_else(|| panic!("not a fault: {error}"))
}

#[test]
fn a_bad_index_names_the_line_block_thread_index_and_length() -> Result<()> {
    let stream = stream();
    let values = stream.upload(&[7; 11])?;
    let mut indices = vec![0; 128];
    indices[64 + 37] = 1 << 40;
    let mut indices = stream.upload(&indices)?;
    let mut out = stream.zeros(128)?;

    stream.launch(2, 64, gather(&values, &indices, &mut out))?;
    let error = stream.synchronize().unwrap_err();
    assert_eq!((fault_of(&error).kind(), fault_of(&error).line()), (FaultKind::OutOfBounds, GATHER_LINE));
    let place = format!("{}:{GATHER_LINE}", file!());
    for part in ["`gather`", &place, "block (1, 0, 0)", "thread (37, 0, 0)", "len is 11", "index is 1099511627776"] {
        assert!(error.to_string().contains(part), "{part} is missing from: {error}");
    }

    stream.synchronize()?;
    stream.fill(&mut indices, 10)?;
    stream.launch(2, 64, gather(&values, &indices, &mut out))?;
    assert_eq!(stream.download(&out)?, [7; 128]);
    Ok(())
}

#[test]
fn a_view_is_checked_against_its_own_length() -> Result<()> {
    let stream = stream();
    let (values, indices) = (stream.upload(&[7])?, stream.zeros(8)?);
    let mut out = stream.zeros(8)?;
    stream.launch(1, 8, gather(&values, &indices, &mut out.slice_mut(2..5)))?;
    assert_eq!(fault_of(&stream.synchronize().unwrap_err()).kind(), FaultKind::OutOfBounds);
    let out = stream.download(&out)?;
    assert_eq!((&out[..2], &out[5..]), (&[0; 2][..], &[0; 3][..]));
    Ok(())
}

const QUOTIENT_LINE: u32 = line!() + 3;
#[device]
fn quotient(a: i32, b: i32) -> i32 {
    a / b
}

#[kernel]
fn divide_then_wait(a: i32, b: i32, out: &mut [i32]) {
    let t = thread_idx().x;
    let result = quotient(a, if t == 40 { b } else { 1 });
    sync_threads();
    out[t] = result;
}

#[test]
fn a_bad_division_before_a_barrier_is_a_fault_and_no_hang() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(96)?;
    for (a, b, kind) in [(1, 0, FaultKind::DivideByZero), (i32::MIN, -1, FaultKind::Overflow)] {
        stream.launch(1, 96, divide_then_wait(a, b, &mut out))?;
        let error = stream.download(&out).unwrap_err();
        assert_eq!((fault_of(&error).kind(), fault_of(&error).line()), (kind, QUOTIENT_LINE));
        assert!(error.to_string().contains("in `quotient`, called at"), "{error}");
    }
    stream.launch(1, 96, divide_then_wait(-7, 2, &mut out))?;
    assert_eq!(stream.download(&out)?[39..42], [-7, -3, -7]);
    Ok(())
}

/// Queues a launch that writes `out` and divides by zero.
fn fail(stream: &Stream, out: &mut impl AsViewMut<i32>) -> Result<()> {
    stream.launch(1, 64, divide_then_wait(1, 0, out))
}

#[track_caller]
fn assert_delivers<T>(result: Result<T>) {
    assert_eq!(fault_of(&result.err().expect("a fault")).kind(), FaultKind::DivideByZero);
}

#[test]
fn a_fault_comes_back_once_from_whichever_wait_is_first() -> Result<()> {
    // A device of its own, since waiting for a whole device would take the faults of other tests.
    let device = Device::auto()?;
    let (stream, other) = (device.new_stream()?, device.new_stream()?);
    let mut out = device.pinned(64)?;
    for first in 0..5 {
        fail(&stream, &mut out)?;
        let event = stream.record()?;
        let wait = |way| match way {
            0 => stream.synchronize(),
            1 => event.synchronize(),
            2 => device.synchronize(),
            3 => other.download(&out).map(drop),
            _ => out.read(..).map(drop),
        };
        assert_delivers(wait(first));
        (0..5).try_for_each(wait)?;
    }
    Ok(())
}

#[test]
fn a_fault_follows_its_data_across_streams_and_spares_other_work() -> Result<()> {
    let [faulty, copier, reader, bystander] = [(); 4].map(|()| stream());
    let (mut out, mut copy) = (reader.upload(&[5; 128])?, reader.zeros(64)?);
    let earlier = faulty.record()?;
    fail(&faulty, &mut out.slice_mut(..64))?;
    copier.copy(&out.slice(..64), &mut copy)?;

    earlier.synchronize()?;
    assert_eq!(bystander.download(&out.slice(64..))?, [5; 64]);
    bystander.synchronize()?;
    assert_delivers(reader.download(&copy));
    [faulty, copier, reader].iter().try_for_each(|stream| stream.synchronize())
}

#[test]
fn a_stream_gives_its_faults_in_order() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(64)?;
    fail(&stream, &mut out)?;
    stream.launch(1, 64, divide_then_wait(i32::MIN, -1, &mut out))?;
    assert_delivers(stream.synchronize());
    assert_eq!(fault_of(&stream.synchronize().unwrap_err()).kind(), FaultKind::Overflow);
    stream.synchronize()
}

#[test]
fn a_fault_outlives_its_stream_and_no_new_stream_inherits_it() -> Result<()> {
    let faulty = stream();
    let mut out = faulty.zeros(64)?;
    fail(&faulty, &mut out)?;
    drop(faulty);
    (0..8).try_for_each(|_| device().new_stream()?.synchronize())?;
    assert_delivers(stream().download(&out));
    stream().download(&out).map(drop)
}

#[test]
fn of_several_threads_each_reader_gets_the_fault_and_at_most_one_waiter() -> Result<()> {
    let faulty = stream();
    for _ in 0..20 {
        let mut out = faulty.zeros(64)?;
        fail(&faulty, &mut out)?;
        let (event, start) = (faulty.record()?, Barrier::new(4));
        let wait = |way| {
            start.wait();
            match way {
                0 => faulty.synchronize(),
                1 => event.synchronize(),
                _ => stream().download(&out).map(drop),
            }
        };
        let [by_stream, by_event, reads @ ..] = thread::scope(|scope| {
            [0, 1, 2, 3].map(|way| scope.spawn(move || wait(way))).map(|waiter| waiter.join().unwrap())
        });
        assert!(by_stream.is_ok() || by_event.is_ok());
        reads.into_iter().for_each(assert_delivers);
        assert_delivers(faulty.synchronize());
    }
    Ok(())
}
