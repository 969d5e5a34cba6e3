//! Threads that wait for each other through memory: locks, flags and fences.

use warpsmith::prelude::*;
use warpsmith::{FaultKind, Result};
use warpsmith_tests::stream;

#[kernel]
fn count_under_lock(lock: &mut u32, count: &mut u64) {
    while atomic::compare_and_swap(lock, 0, 1) != 0 {}
    fence::device();
    *count += 1;
    fence::device();
    atomic::exchange(lock, 0);
}

#[kernel]
fn count_under_shared_lock(counts: &mut [u64]) {
    let lock = shared![u32];
    atomic::store_relaxed(lock, 0);
    sync_threads();
    while atomic::compare_and_swap(lock, 0, 1) != 0 {}
    fence::block();
    counts[block_idx().x] += 1;
    fence::block();
    atomic::exchange(lock, 0);
}

#[test]
fn a_lock_lets_in_one_thread_at_a_time() -> Result<()> {
    let stream = stream();
    let (mut lock, mut count, mut counts) = (stream.zeros(1)?, stream.zeros(1)?, stream.zeros(3)?);
    stream.launch(5, 70, count_under_lock(&mut lock, &mut count))?;
    assert_eq!((stream.download(&lock)?, stream.download(&count)?), (vec![0], vec![350]));
    stream.launch(3, 70, count_under_shared_lock(&mut counts))?;
    assert_eq!(stream.download(&counts)?, [70; 3]);
    Ok(())
}

/// Each block waits for the one after it, which starts later.
#[kernel]
fn hand_down(ready: &mut [u8], rows: &mut [[u32; 40]]) {
    let (block, t) = (block_idx().x, thread_idx().x);
    rows[block][t] = if block + 1 == grid_dim().x {
        t as u32
    } else {
        while atomic::load(&ready[block + 1]) == 0 {}
        rows[block + 1][39 - t] + 100
    };
    sync_threads();
    if t == 0 {
        atomic::store(&mut ready[block], 1);
    }
}

#[test]
fn a_flag_publishes_a_blocks_writes_to_another() -> Result<()> {
    let stream = stream();
    let (mut ready, mut rows) = (stream.zeros(6)?, stream.zeros(6)?);
    stream.launch(6, 40, hand_down(&mut ready, &mut rows))?;
    assert!(stream.download(&rows)?[0].into_iter().eq((500..540).rev()));
    Ok(())
}

#[kernel]
fn sum_in_one_launch(values: &[u64], partial: &mut [u64], done: &mut u32, total: &mut u64) {
    let (t, blocks) = (thread_idx().x, grid_dim().x);
    let sum = block::sum(values[global_idx().x]);
    let mut is_last = false;
    if t == 0 {
        partial[block_idx().x] = sum;
        fence::device();
        is_last = atomic::inc(done, blocks as u32 - 1) == blocks as u32 - 1;
        fence::device();
    }
    if sync_threads_any(is_last) {
        let sum = block::sum(if t < blocks { partial[t] } else { 0 });
        if t == 0 {
            *total += sum;
        }
    }
}

#[test]
fn the_last_block_to_finish_sees_every_partial_sum() -> Result<()> {
    let stream = stream();
    let values: Vec<u64> = (0..50 * 96).map(|i| i * i).collect();
    let (sum, values) = (values.iter().sum::<u64>(), stream.upload(&values)?);
    let (mut partial, mut done, mut total) = (stream.zeros(50)?, stream.zeros(1)?, stream.zeros(1)?);
    for launches in 1..=2 {
        stream.launch(50, 96, sum_in_one_launch(&values, &mut partial, &mut done, &mut total))?;
        assert_eq!((stream.download(&total)?, stream.download(&done)?), (vec![launches * sum], vec![0]));
    }
    Ok(())
}

#[kernel]
fn wait_for_quotient(way: u8, divider: usize, divisor: u32, flag: &mut u32, out: &mut [u32]) {
    let i = global_idx().x;
    if i == divider {
        atomic::store(flag, 84 / divisor);
    }
    let mut seen = 0;
    while seen == 0 {
        seen = match way {
            0 => atomic::load(flag),
            1 => atomic::load_relaxed(flag),
            2 => atomic::compare_and_swap(flag, 0, 0),
            _ => atomic::or(flag, 0),
        };
    }
    out[i] = seen;
}

#[test]
fn a_fault_in_a_thread_that_others_spin_on_is_reported_and_no_hang() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(192)?;
    for (way, divider) in (0..4).flat_map(|way| [0, 45, 191].map(|divider| (way, divider))) {
        stream.launch(3, 64, wait_for_quotient(way, divider, 0, &mut stream.zeros(1)?, &mut out))?;
        let error = stream.synchronize().unwrap_err();
        assert_eq!(error.fault().map(|fault| fault.kind()), Some(FaultKind::DivideByZero), "{error}");
        stream.launch(3, 64, wait_for_quotient(way, divider, 2, &mut stream.zeros(1)?, &mut out))?;
        assert_eq!(stream.download(&out)?, [42; 192]);
    }
    Ok(())
}
