use warpsmith::prelude::*;

const LEN: usize = 10_000;
const CHUNK: usize = 1024;

#[kernel]
fn double(values: &mut [usize]) {
    for i in grid_stride(values.len()) {
        values[i] *= 2;
    }
}

#[test]
fn a_long_array_passes_through_two_short_buffers() -> warpsmith::Result<()> {
    let device = Device::auto()?;
    let mut host = device.pinned::<usize>(LEN)?;
    host.write(..)?.copy_from_slice(&Vec::from_iter(0..LEN));
    let streams = [device.new_stream()?, device.new_stream()?];
    let mut slots = [streams[0].zeros(CHUNK)?, streams[1].zeros(CHUNK)?];

    for (turn, start) in (0..LEN).step_by(CHUNK).enumerate() {
        let (stream, len) = (&streams[turn % 2], CHUNK.min(LEN - start));
        let mut staged = host.slice_mut(start..start + len);
        let mut slot = slots[turn % 2].slice_mut(..len);
        stream.copy(&staged, &mut slot)?;
        stream.launch_over(len, double(&mut slot))?;
        stream.copy(&slot, &mut staged)?;
    }
    assert_eq!(*host.read(..)?, Vec::from_iter((0..2 * LEN).step_by(2)));
    Ok(())
}
