//! The thread hierarchy: a launch is a grid of blocks, a block is made of threads, and threads run in warps.

use warpsmith::Result;
use warpsmith::prelude::*;

// ANCHOR: add
#[kernel]
fn add(a: &[u32], b: &[u32], sum: &mut [u32]) {
    let (block, thread) = (block_idx().x, thread_idx().x);
    let i = block * block_dim().x + thread; // `global_idx().x` is short for this
    if thread == 0 || thread == block_dim().x - 1 {
        println!("block {block} of {}, thread {thread:3} of {}: index {i}", grid_dim().x, block_dim().x);
    }
    // The grid is rounded up to whole blocks, so the last few threads have no item.
    if i < sum.len() {
        sum[i] = a[i] + b[i];
    }
}
// ANCHOR_END: add

fn vector_add(stream: &Stream, block: usize) -> Result<()> {
    const LEN: usize = 1000;
    println!("{LEN} items in blocks of {block}; the first and last thread of each:");
    let multiples = |of: u32| (0..LEN as u32).map(|i| i * of).collect::<Vec<_>>();
    let (a, b) = (stream.upload(&multiples(1))?, stream.upload(&multiples(2))?);
    let mut sum = stream.zeros::<u32>(LEN)?;
    // ANCHOR: launch
    stream.launch(LEN.div_ceil(block), block, add(&a, &b, &mut sum))?;
    // ANCHOR_END: launch
    assert_eq!(stream.download(&sum)?, multiples(3));
    Ok(())
}

// ANCHOR: number_threads
/// Numbers the threads block by block. Within the grid and within a block, x counts fastest.
#[kernel]
fn number_threads(visits: &mut [u32]) {
    let (block, thread, size) = (block_idx(), thread_idx(), block_dim());
    let block_number = block.y * grid_dim().x + block.x;
    let number = block_number * size.x * size.y + thread.y * size.x + thread.x;
    println!("block ({}, {}), thread ({}, {}): number {number}", block.x, block.y, thread.x, thread.y);
    visits[number] += 1;
}
// ANCHOR_END: number_threads

fn two_dimensions(stream: &Stream) -> Result<()> {
    println!("A (2, 2) grid of (3, 2) blocks:");
    let mut visits = stream.zeros::<u32>(24)?;
    stream.launch((2, 2), (3, 2), number_threads(&mut visits))?;
    assert_eq!(stream.download(&visits)?, [1; 24]);
    Ok(())
}

// ANCHOR: count_lanes
#[kernel]
fn count_lanes(counts: &mut [u32]) {
    let lanes = warp::ballot(true).count_ones(); // one bit for each thread of this warp
    if warp::lane() == 0 {
        let first = thread_idx().x;
        println!("warp {} starts at thread {first} and has {lanes} lanes", first / warp::SIZE);
        counts[first / warp::SIZE] = lanes;
    }
}
// ANCHOR_END: count_lanes

fn warps(stream: &Stream) -> Result<()> {
    println!("The warp size is {}. A block of 80 threads:", stream.device().info().warp_size);
    let mut counts = stream.zeros::<u32>(3)?;
    stream.launch(1, 80, count_lanes(&mut counts))?;
    assert_eq!(stream.download(&counts)?, [32, 32, 16]);
    Ok(())
}

fn main() -> Result<()> {
    let stream = Device::auto()?.default_stream();
    vector_add(&stream, 256)?;
    vector_add(&stream, 512)?;
    two_dimensions(&stream)?;
    warps(&stream)
}
