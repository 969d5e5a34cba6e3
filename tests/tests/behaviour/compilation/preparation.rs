//! Compiling ahead of a launch, and occupancy.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::{device, stream};

#[kernel]
fn through_shared(bytes: usize, out: &mut [u8]) {
    let staging = shared![u8; bytes];
    if global_idx().x == 0 {
        staging[bytes - 1] = 7;
        out[0] = staging[bytes - 1];
    }
}

#[test]
fn preparing_runs_nothing_and_leaves_the_call_to_launch() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(1)?;
    device().prepare(1, 32, &through_shared(16, &mut out))?;
    device().prepare(0, 32, &through_shared(16, &mut out))?;
    assert_eq!(stream.download(&out)?, [0]);
    let device = device();
    // ANCHOR: prepare
    let call = through_shared(16, &mut out);
    device.prepare(1, 32, &call)?;
    stream.launch(1, 32, call)?; // compiles nothing
    // ANCHOR_END: prepare
    assert_eq!(stream.download(&out)?, [7]);
    Ok(())
}

#[test]
fn what_a_launch_would_refuse_is_refused() -> Result<()> {
    let mut out = stream().zeros(1)?;
    for (block, bytes) in [(0, 16), (1025, 16), (32, device().info().limits.shared_bytes + 16)] {
        let call = through_shared(bytes, &mut out);
        assert!(matches!(device().prepare(1, block, &call), Err(Error::InvalidLaunch { .. })));
        assert!(matches!(device().occupancy(1, block, &call), Err(Error::InvalidLaunch { .. })));
    }
    let elsewhere = Device::simulator().prepare(1, 32, &through_shared(16, &mut out));
    assert!(matches!(elsewhere, Err(Error::WrongDevice { .. })));
    Ok(())
}

#[test]
fn a_block_with_all_the_shared_memory_is_alone() -> Result<()> {
    let mut out = stream().zeros(1)?;
    let found = device().occupancy(1, 65, &through_shared(device().info().limits.shared_bytes, &mut out))?;
    assert_eq!((found.blocks_per_multiprocessor, found.warps_per_multiprocessor), (1, 3));
    Ok(())
}

#[test]
fn occupancy_on_hopper_is_set_by_blocks_warps_or_shared_memory() -> Result<()> {
    let hopper = Some(device().clone()).filter(|gpu| gpu.info().compute_capability == Some((9, 0)));
    for device in [Device::simulator()].into_iter().chain(hopper) {
        let mut out = device.default_stream().zeros(1)?;
        for (block, bytes, expected) in [
            (32, 16, (32, 32, 0.5)),
            (256, 16, (8, 64, 1.0)),
            (65, 16, (21, 63, 63.0 / 64.0)),
            (768, 16, (2, 48, 0.75)),
            (128, 56 << 10, (4, 16, 0.25)),
            (128, (56 << 10) + 16, (3, 12, 0.1875)),
        ] {
            let found = device.occupancy(1000, block, &through_shared(bytes, &mut out))?;
            let found = (found.blocks_per_multiprocessor, found.warps_per_multiprocessor, found.fraction);
            assert_eq!(found, expected, "{block} threads and {bytes} bytes on {device:?}");
        }
    }
    Ok(())
}
