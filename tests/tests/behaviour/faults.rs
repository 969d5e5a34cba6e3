//! A failed check comes back as an error that says where and why, and the device goes on working.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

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
