//! What a device or machine cannot do is a typed error that names the limit, and harms nothing.

use std::env;
use std::process::Command;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

#[kernel]
fn count(threads: &mut u32) {
    atomic::add(threads, 1);
}

#[kernel]
fn increment(bytes: &mut [u8]) {
    let i = global_idx().x;
    if i < bytes.len() {
        bytes[i] += 1;
    }
}

/// Checks that `launch` is refused in words that include `parts`, and that its buffer and stream are as they were.
#[track_caller]
fn refused(parts: &[&str], launch: impl FnOnce(&Stream, &mut Buffer<u32>) -> Result<()>) -> Result<()> {
    let stream = stream();
    let mut buffer = stream.upload(&[70, 80])?;
    let error = launch(&stream, &mut buffer).unwrap_err();
    assert!(matches!(error, Error::InvalidLaunch { .. }), "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part} is missing from: {error}");
    }
    stream.launch(1, 3, count(&mut buffer.slice_mut(..1)))?;
    assert_eq!(stream.download(&buffer)?, [73, 80]);
    Ok(())
}

#[test]
fn empty_buffers_and_grids_launch() -> Result<()> {
    let stream = stream();
    let (mut empty, mut threads) = (stream.zeros(0)?, stream.zeros(1)?);
    stream.launch(2, 32, increment(&mut empty))?;
    stream.launch_over(0, increment(&mut empty))?;
    for grid in [(0, 1, 1), (1, 0, 1), (1, 1, 0)] {
        stream.launch(grid, 32, count(&mut threads))?;
    }
    assert_eq!(stream.download(&threads)?, [0]);
    Ok(())
}

#[test]
fn a_shape_past_a_limit_is_refused() -> Result<()> {
    const ONE: (usize, usize, usize) = (1, 1, 1);
    for (grid, block, parts) in [
        (ONE, (1025, 1, 1), ["1025 threads", "1024"]),
        (ONE, (1, 1025, 1), ["1025 threads", "1024"]),
        (ONE, (33, 32, 1), ["1056 threads", "1024 threads per block"]),
        (ONE, (1, 1, 65), ["65 threads along z", "is 64"]),
        (ONE, (32, 0, 1), ["(32, 0, 1)", "no threads"]),
        (ONE, ((1 << 32) + 1, 1, 1), ["4294967297 threads", "1024"]),
        (ONE, (usize::MAX, usize::MAX, usize::MAX), ["threads", "1024"]),
        ((1 << 31, 1, 1), ONE, ["2147483648 blocks along x", "2147483647"]),
        (((1 << 32) + 1, 1, 1), ONE, ["4294967297 blocks along x", "2147483647"]),
        ((1, 65_536, 1), ONE, ["65536 blocks along y", "65535"]),
        ((1, 1, 65_536), ONE, ["65536 blocks along z", "65535"]),
    ] {
        refused(&parts, |stream, buffer| stream.launch(grid, block, count(&mut buffer.slice_mut(..1))))?;
    }
    refused(&["along x", "2147483647"], |stream, buffer| {
        stream.launch_over(usize::MAX, count(&mut buffer.slice_mut(..1)))
    })
}

#[test]
fn a_shape_at_a_limit_runs() -> Result<()> {
    let stream = stream();
    let mut threads = stream.zeros(1)?;
    for block in [(1024, 1, 1), (1, 1024, 1), (4, 4, 64)] {
        stream.launch(1, block, count(&mut threads))?;
    }
    stream.launch((1, 65_535), 1, count(&mut threads))?;
    assert_eq!(stream.download(&threads)?, [3 * 1024 + 65_535]);
    Ok(())
}

#[kernel]
fn large_parameter(table: [u64; 4096], out: &mut [u32]) {
    out[0] = table[out[1] as usize] as u32;
}

#[kernel]
fn large_local(out: &mut [u32]) {
    let mut table = [0u32; 128 * 1024 + 1];
    table[out[0] as usize] = 1;
    out[0] = table[out[1] as usize];
}

#[test]
fn parameters_and_locals_past_their_limits_are_refused() -> Result<()> {
    let limits = stream().device().info().limits;
    refused(&["parameters", &limits.parameter_bytes.to_string()], |stream, out| {
        stream.launch(1, 1, large_parameter([1; 4096], out))
    })?;
    refused(&["local memory", &limits.local_bytes.to_string()], |stream, out| stream.launch(1, 1, large_local(out)))?;
    refused(&["`threads`", "exactly 1 element", "has 2"], |stream, out| stream.launch(1, 1, count(out)))
}

#[kernel]
fn bytes_then_doubles(out: &mut [f64]) {
    let (bytes, doubles, t) = (shared![u8; 3], shared![f64; 4], thread_idx().x);
    doubles[t] = t as f64 + 0.1;
    sync_threads();
    if t < 3 {
        bytes[t] = 250 + t as u8;
    }
    sync_threads();
    out[t] = doubles[3 - t] + bytes[t % 3] as f64;
}

#[test]
fn shared_arrays_of_mixed_alignment_stay_intact() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(4)?;
    stream.launch(1, 4, bytes_then_doubles(&mut out))?;
    assert_eq!(stream.download(&out)?, [3.1 + 250.0, 2.1 + 251.0, 1.1 + 252.0, 0.1 + 250.0]);
    Ok(())
}

/// Numbers the words of both arrays from 0, and adds the first and last of each to `out`.
#[device]
fn number(small: &mut [u32], large: &mut [u32], out: &mut [u32]) {
    for i in grid_stride(small.len() + large.len()) {
        if i < small.len() { small[i] = i as u32 } else { large[i - small.len()] = i as u32 }
    }
    sync_threads();
    if thread_idx().x == 0 {
        out[0] += small[0] + small[small.len() - 1];
        out[1] += large[0] + large[large.len() - 1];
    }
}

#[kernel]
fn shared_fixed<const WORDS: usize>(out: &mut [u32]) {
    number(shared![u32; 4], shared![u32; WORDS], out);
}

#[kernel]
fn shared_sized(words: usize, out: &mut [u32]) {
    number(shared![u32; 4], shared![u32; words], out);
}

#[test]
fn shared_memory_past_48_kib_runs_up_to_the_limit() -> Result<()> {
    const WORDS: usize = 48 * 1024 / 4;
    let stream = stream();
    let expected = |words: usize| [3, 4 + (words as u32 + 3)];
    let mut out = stream.zeros(2)?;
    stream.launch(1, 256, shared_fixed::<WORDS>(&mut out))?;
    assert_eq!(stream.download(&out)?, expected(WORDS));
    for words in [1, WORDS, (stream.device().info().limits.shared_bytes - 16) / 4, 1] {
        stream.fill(&mut out, 0)?;
        stream.launch(1, 256, shared_sized(words, &mut out))?;
        assert_eq!(stream.download(&out)?, expected(words));
    }
    Ok(())
}

#[test]
fn shared_memory_past_the_limit_is_refused() -> Result<()> {
    let limit = stream().device().info().limits.shared_bytes;
    let (needs, has) = (format!("{} bytes of shared memory", limit + 16), format!("the limit is {limit}"));
    refused(&[&needs, &has], |stream, out| stream.launch(1, 256, shared_sized(limit / 4, out)))?;
    refused(&["1048592 bytes", &has], |stream, out| stream.launch(1, 256, shared_fixed::<{ 1 << 18 }>(out)))?;
    // Sizes that wrap to something small in 32 or 64 bits.
    for words in [1 << 30, 1 << 62, usize::MAX] {
        refused(&[&has], |stream, out| stream.launch(1, 256, shared_sized(words, out)))?;
    }
    Ok(())
}

/// Libraries are loaded once in a process, so this runs itself again with NVRTC hidden.
#[test]
fn a_missing_library_names_what_was_tried_and_the_fix() -> Result<()> {
    const ABSENT: &str = "no-such-nvrtc";
    if env::var_os("WARPSMITH_NVRTC").is_none_or(|path| path != ABSENT) {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "launching::limits::a_missing_library_names_what_was_tried_and_the_fix"]);
        // Without NVRTC, the simulator cannot compile the kernel that the child launches.
        child.env("WARPSMITH_NVRTC", ABSENT).env_remove("WARPSMITH_TEST_ARCHS");
        let output = child.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("1 passed"), "{report}");
        return Ok(());
    }
    let error = Device::cuda(0).unwrap_err();
    let parts = match error {
        Error::NoDriver { .. } => ["Tried:\n", "Install NVIDIA's driver"],
        Error::NoGpu { .. } => ["CUDA_VISIBLE_DEVICES", "WARPSMITH_DEVICE=sim"],
        _ => [ABSENT, "pip install"],
    };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");

    let stream = Device::simulator().default_stream();
    let mut threads = stream.zeros(1)?;
    let error = count(&mut threads).plan(1, 5)?.compile("sm_90").unwrap_err();
    assert!(matches!(error, Error::NoNvrtc { .. }), "{error}");
    assert!([ABSENT, "pip install"].iter().all(|part| error.to_string().contains(part)), "{error}");
    stream.launch(1, 5, count(&mut threads))?;
    assert_eq!(stream.download(&threads)?, [5]);
    Ok(())
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn at_scale_each_of_more_than_2_to_the_32_bytes_is_touched_once() -> Result<()> {
        const LEN: usize = (1 << 32) + 5;
        const PIECE: usize = 1 << 26;
        let stream = Device::cuda(0)?.default_stream();
        let mut bytes = stream.zeros::<u8>(LEN + 3)?;
        stream.fill(&mut bytes, 6)?;
        stream.launch_over(LEN, increment(&mut bytes.slice_mut(..LEN)))?;
        let (sevens, mut piece) = (vec![7; PIECE], vec![0; PIECE]);
        for start in (0..1 << 32).step_by(PIECE) {
            stream.download_into(&bytes.slice(start..start + PIECE), &mut piece)?;
            assert!(piece == sevens, "a byte from {start} on was not touched exactly once");
        }
        assert_eq!(stream.download(&bytes.slice(1 << 32..))?, [7, 7, 7, 7, 7, 6, 6, 6]);
        Ok(())
    }
}
