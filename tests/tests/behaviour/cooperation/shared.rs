//! `shared!` arrays whose lengths are worked out at launch.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

/// The block fills `items` with `mark`, and thread 0 gives their total.
#[device]
fn total<T: Number>(items: &mut [T], mark: T) -> u64 {
    for i in (thread_idx().x..items.len()).step_by(block_dim().x) {
        items[i] = mark;
    }
    sync_threads();
    let sum = if thread_idx().x == 0 { sum_of(items) } else { 0 };
    sync_threads();
    sum
}

#[device]
fn sum_of<T: Number>(items: &[T]) -> u64 {
    items.iter().map(|item| item.cast::<u64>()).sum()
}

#[kernel]
fn product(rows: usize, columns: usize, out: &mut u64) {
    let sum = total(shared![u32; rows * columns], 1);
    if thread_idx().x == 0 {
        *out = sum;
    }
}

#[track_caller]
fn assert_refused(launch: Result<()>, part: &str) {
    let error = launch.unwrap_err();
    assert!(matches!(error, Error::InvalidLaunch { .. } | Error::Unsupported { .. }), "{error}");
    assert!(error.to_string().contains(part) && error.to_string().contains("shared.rs:"), "{error}");
}

#[test]
fn lengths_come_from_anything_that_the_launch_knows() -> Result<()> {
    #[derive(Clone, Copy, DeviceType)]
    struct Tile {
        side: u8,
        padded: bool,
    }
    #[kernel]
    fn lengths(n: usize, tile: Tile, out: &mut [u64]) {
        let side = tile.side as usize;
        let sums = [
            total(shared![u8; n], 1),
            total(shared![f64; if tile.padded { side + 1 } else { side }], 1.0),
            total(shared![u16; out.len()], 1),
            total(shared![u32; block_dim().x * grid_dim().y], 1),
            total(shared![u8; n.div_ceil(side)], 1),
            total(shared![u8; n.saturating_sub(side)], 1),
            total(shared![u8; n.next_power_of_two()], 1),
            total(shared![u8; if n > 0 { n - 1 } else { 0 }], 1),
            total(shared![u8; n.next_multiple_of(side).min(1 << side)], 1),
        ];
        if global_idx().x + global_idx().y == 0 {
            out.copy_from_slice(&sums);
        }
    }
    let stream = stream();
    let mut out = stream.zeros(9)?;
    stream.launch((1, 3), 5, lengths(11, Tile { side: 4, padded: true }, &mut out))?;
    assert_eq!(stream.download(&out)?, [11, 5, 9, 15, 3, 7, 16, 10, 12]);
    stream.launch((1, 2), 5, lengths(0, Tile { side: 3, padded: false }, &mut out))?;
    assert_eq!(stream.download(&out)?, [0, 3, 9, 10, 0, 0, 1, 0, 0]);
    Ok(())
}

#[test]
fn arrays_of_mixed_alignment_do_not_overlap() -> Result<()> {
    #[kernel]
    fn mixed(n: usize, out: &mut [u64; 4]) {
        let (a, b, c, d) = (shared![u8; n], shared![f64; n + 1], shared![u8; 3], shared![u16; n]);
        let _ = (total(a, 1), total(b, 2.0), total(c, 3), total(d, 4));
        if thread_idx().x == 0 {
            *out = [sum_of(a), sum_of(b), sum_of(c), sum_of(d)];
        }
    }
    let stream = stream();
    let mut out = stream.zeros(1)?;
    for n in [0, 1, 3, 16, 17] {
        stream.launch(1, 4, mixed(n as usize, &mut out))?;
        assert_eq!(stream.download(&out)?, [[n, 2 * n + 2, 9, 4 * n]]);
    }
    Ok(())
}

#[test]
fn a_function_called_twice_has_room_for_the_longer_call() -> Result<()> {
    #[device]
    fn staged(n: usize) -> u64 {
        total(shared![u32; n], 2)
    }
    #[kernel]
    fn twice(first: usize, second: usize, out: &mut [u64; 3]) {
        let after = shared![u32; first + 1];
        total(after, 5);
        let sums = [staged(first), staged(second)];
        if thread_idx().x == 0 {
            *out = [sums[0], sums[1], sum_of(after)];
        }
    }
    let stream = stream();
    let mut out = stream.zeros(1)?;
    for (first, second) in [(3, 100), (100, 3)] {
        stream.launch(1, 32, twice(first as usize, second as usize, &mut out))?;
        assert_eq!(stream.download(&out)?, [[2 * first, 2 * second, 5 * first + 5]]);
    }
    Ok(())
}

#[test]
fn every_size_up_to_the_limit_runs() -> Result<()> {
    let stream = stream();
    let (mut out, most) = (stream.zeros(1)?, stream.device().info().limits.shared_bytes / 4);
    for len in [0, 12 * 1024 + 4, most, 1] {
        stream.launch(1, 256, product(len, 1, &mut out))?;
        assert_eq!(stream.download(&out)?, [len as u64]);
    }
    assert_refused(stream.launch(1, 256, product(most + 1, 1, &mut out)), "bytes of shared memory");
    Ok(())
}

#[test]
fn a_huge_or_wrapped_length_is_refused() -> Result<()> {
    #[kernel]
    fn narrow(count: i32, extra: u8, shift: u32) {
        total(shared![u8; count as usize], 1);
        total(shared![u8; (extra + 200) as usize], 1);
        total(shared![u8; 4 << shift], 1);
    }
    let stream = stream();
    let mut out = stream.zeros(1)?;
    assert_refused(stream.launch(1, 1, product(1 << 62, 1, &mut out)), "bytes of shared memory");
    assert_refused(stream.launch(1, 1, product((1 << 63) + 1, 2, &mut out)), "overflows");
    assert_refused(stream.launch(1, 1, narrow(-1, 0, 0)), "bytes of shared memory");
    assert_refused(stream.launch(1, 1, narrow(1, 56, 0)), "overflows");
    assert_refused(stream.launch(1, 1, narrow(1, 0, 62)), "overflows");
    assert_refused(stream.launch(1, 1, narrow(1, 0, 64)), "overflows");
    stream.launch(1, 1, narrow(1, 55, 3))?;
    stream.synchronize()
}

#[test]
fn a_length_that_the_launch_cannot_know_is_refused() -> Result<()> {
    #[kernel]
    fn by_block() {
        total(shared![u8; block_idx().x], 1);
    }
    #[kernel]
    fn by_thread() {
        shared![u8; thread_idx().x + 1][0] = 1;
    }
    #[kernel]
    fn by_memory(len: &usize) {
        total(shared![u8; *len], 1);
    }
    let stream = stream();
    for call in [by_block(), by_thread(), by_memory(&stream.upload(&[4])?)] {
        assert_refused(stream.launch(1, 1, call), "not known at launch");
    }
    Ok(())
}
