//! Block synchronisation: the threads of a block share memory, and a barrier says when it is safe to read.

use warpsmith::prelude::*;

// ANCHOR: kernel
const THREADS: usize = 128;

/// A number below 100, from three steps of a linear congruential generator. The host can call it too.
#[device]
fn random(seed: usize) -> u32 {
    let mut state = seed as u32;
    for _ in 0..3 {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    }
    (state >> 16) % 100
}

#[kernel(block = THREADS)]
fn sum_randoms(sums: &mut [u32]) {
    let numbers = shared![u32; THREADS]; // each block has its own
    numbers[thread_idx().x] = random(global_idx().x);
    sync_threads(); // without this, thread 0 could read a number before it is written
    if thread_idx().x == 0 {
        let sum: u32 = numbers.iter().sum();
        println!("block {}: sum {sum}", block_idx().x);
        sums[block_idx().x] = sum;
    }
}
// ANCHOR_END: kernel

fn main() -> warpsmith::Result<()> {
    const BLOCKS: usize = 3;
    let stream = Device::auto()?.default_stream();
    let mut sums = stream.zeros::<u32>(BLOCKS)?;
    stream.launch(BLOCKS, THREADS, sum_randoms(&mut sums))?;
    for (block, sum) in stream.download(&sums)?.into_iter().enumerate() {
        assert_eq!(sum, (block * THREADS..(block + 1) * THREADS).map(random).sum());
    }
    Ok(())
}
