//! Elements with padding, large alignment or no size.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    a: u8,
    b: u64,
    c: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(align(512))]
struct Aligned(f32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Empty;

#[kernel]
fn rotate_through_shared<T: Element + Argument>(values: &mut [T], last: T) {
    let staged = shared![T; 4];
    let t = thread_idx().x;
    staged[t] = if t == 0 { last } else { values[t] };
    sync_threads();
    values[t] = staged[(t + 1) % 4];
}

fn round_trip<T: Element + Argument + PartialEq + std::fmt::Debug>(make: fn(u8) -> T) -> Result<()> {
    let stream = stream();
    let mut values = stream.upload(&[0, 1, 2, 3, 4].map(make))?;
    stream.fill(&mut values.slice_mut(4..5), make(8))?;
    stream.launch(1, 4, rotate_through_shared(&mut values, make(9)))?;
    assert_eq!(stream.download(&values)?, [1, 2, 3, 9, 8].map(make));
    Ok(())
}

#[test]
fn every_layout_survives_buffers_shared_memory_and_arguments() -> Result<()> {
    round_trip(|n| Padded { a: n, b: u64::MAX - u64::from(n), c: 300 + u16::from(n) })?;
    round_trip(|n| [Padded { a: 1, b: n.into(), c: 2 }; 7])?;
    round_trip(|n| Aligned(n.into()))?;
    round_trip(|_| Empty)
}
