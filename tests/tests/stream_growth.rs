//! Ten times the streams take at most fifteen times the memory, and faults that pile up take no more at all.
//!
//! This counts what the simulator's host side allocates, so it has an allocator and a binary of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use warpsmith::Result;
use warpsmith::prelude::*;

/// Bytes that one thread has allocated.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    live: isize,
    peak: isize,
    /// With those that it has freed again, which show work that copies ever longer lists.
    total: isize,
}

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(Usage { live: 0, peak: 0, total: 0 }) });

fn count(bytes: isize) {
    let Usage { live, peak, total } = USAGE.get();
    USAGE.set(Usage { live: live + bytes, peak: peak.max(live + bytes), total: total + bytes.max(0) });
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernel]
fn accumulate(from: &[u32], to: &mut [u32], at: usize) {
    to[at] = to[at].wrapping_add(from[0]);
}

/// What `program` takes on a new simulator, after a small run that lowers its kernels.
fn usage(size: usize, program: &dyn Fn(&Device, usize) -> Result<()>) -> Result<Usage> {
    for size in [2, size] {
        USAGE.take();
        let device = Device::simulator();
        program(&device, size)?;
        while device.synchronize().is_err() {}
    }
    Ok(USAGE.get())
}

#[test]
fn ten_times_the_streams_take_at_most_fifteen_times_the_memory() -> Result<()> {
    type Work = fn(&Stream, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    let cases: [(&str, Work); 6] = [
        ("independent", |s, _, _, _| s.launch(1, 1, accumulate(&s.zeros(1)?, &mut s.zeros(1)?, 0))),
        ("reading one buffer", |s, _, input, _| s.launch(1, 1, accumulate(input, &mut s.zeros(1)?, 0))),
        ("writing one element", |s, _, input, out| s.launch(1, 1, accumulate(input, &mut out.slice_mut(..1), 0))),
        ("writing a slice each", |s, i, input, out| s.launch(1, 1, accumulate(input, &mut out.slice_mut(i..=i), 0))),
        ("faulting in turn", |s, _, input, out| s.launch(1, 1, accumulate(input, &mut out.slice_mut(..1), 1))),
        ("waiting for the device", |s, _, _, out| s.fill(&mut out.slice_mut(..1), 1).and(s.device().synchronize())),
    ];
    for (name, work) in cases {
        let program = |device: &Device, count: usize| {
            let (input, mut out) = (device.default_stream().zeros(1)?, device.default_stream().zeros(count)?);
            let streams = (0..count).map(|_| device.new_stream()).collect::<Result<Vec<_>>>()?;
            streams.iter().enumerate().try_for_each(|(i, stream)| work(stream, i, &input, &mut out))?;
            streams.iter().for_each(|stream| drop(stream.synchronize()));
            Ok(())
        };
        let (few, many) = (usage(300, &program)?, usage(3000, &program)?);
        assert!(many.peak <= 15 * few.peak && many.total <= 15 * few.total, "{name}: {few:?}, then {many:?}");
    }
    Ok(())
}

#[test]
fn faults_that_nothing_waits_for_take_bounded_memory() -> Result<()> {
    for has_new_streams in [false, true] {
        let program = |device: &Device, count: usize| {
            let mut stream = device.default_stream();
            let (input, mut total) = (stream.zeros(1)?, stream.zeros(1)?);
            for _ in 0..count {
                if has_new_streams {
                    stream = device.new_stream()?;
                }
                let mut part = stream.zeros(1)?;
                stream.launch(1, 1, accumulate(&input, &mut part, 1))?;
                stream.launch(1, 1, accumulate(&part, &mut total, 0))?;
            }
            assert!(stream.download(&total).is_err());
            Ok(())
        };
        let (few, many) = (usage(4000, &program)?, usage(16_000, &program)?);
        assert!(many.peak < few.peak * 5 / 4, "{few:?}, then {many:?}");
    }
    Ok(())
}
