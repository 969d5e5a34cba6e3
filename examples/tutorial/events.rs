//! Streams and events: the host queues work and goes on, and events time that work on the device.

use warpsmith::Result;
use warpsmith::prelude::*;

// ANCHOR: returns_first
#[kernel]
fn greet() {
    println!("device: hello");
}

fn launch_returns_first(stream: &Stream) -> Result<()> {
    stream.launch(1, 1, greet())?;
    println!("host: the launch has returned");
    stream.synchronize()?; // the kernel's message appears here
    println!("host: the stream has finished");
    Ok(())
}
// ANCHOR_END: returns_first

#[kernel]
fn halve(values: &mut [f32]) {
    let i = global_idx().x;
    if i < values.len() {
        values[i] /= 2.0;
    }
}

fn timed_round_trip(device: &Device, stream: &Stream) -> Result<()> {
    const LEN: usize = 10_000;
    // Copies from and to pinned memory are queued like launches, with no waiting.
    let mut host = device.pinned::<f32>(LEN)?;
    for (i, value) in host.write(..)?.iter_mut().enumerate() {
        *value = i as f32;
    }
    let mut values = stream.zeros::<f32>(LEN)?;
    stream.launch_over(LEN, halve(&mut values))?; // the first launch compiles, so keep it out of the timing

    let start = stream.record()?;
    stream.copy(&host, &mut values)?;
    stream.launch_over(LEN, halve(&mut values))?;
    stream.copy(&values, &mut host)?;
    let end = stream.record()?;

    end.synchronize()?;
    println!("Uploading, halving and downloading {LEN} floats took {:?}", end.elapsed_since(&start)?);
    for (i, &value) in host.read(..)?.iter().enumerate() {
        assert_eq!(value, i as f32 / 2.0);
    }
    Ok(())
}

// ANCHOR: reuse
fn reuse_host_memory(device: &Device, stream: &Stream) -> Result<()> {
    let (mut host, mut values) = (device.pinned::<u32>(4)?, stream.zeros::<u32>(4)?);
    host.write(..)?.fill(1);
    stream.copy(&host, &mut values)?; // only queued
    host.write(..)?.fill(2); // waits until the copy has read `host`
    let (copied, kept) = (stream.download(&values)?, host.read(..)?);
    println!("The device has {copied:?} and the host {:?}.", &*kept);
    assert_eq!(copied, [1; 4]);
    Ok(())
}
// ANCHOR_END: reuse

fn main() -> Result<()> {
    let device = Device::auto()?;
    let stream = device.new_stream()?;
    launch_returns_first(&stream)?;
    reuse_host_memory(&device, &stream)?;
    timed_round_trip(&device, &stream)
}
