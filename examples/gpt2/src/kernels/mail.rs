//! How the blocks of one launch pass numbers to each other.
//!
//! A slot starts each step empty, and is written at most once. The number is its own signal, so neither side needs a
//! fence, and a hand-over costs one store and one load.

use warpsmith::prelude::*;

/// The bits of a slot that nothing has been sent to. As an `f32` they are a NaN.
pub const EMPTY: u32 = u32::MAX;

// ANCHOR: mail
#[device]
pub fn send(mail: &mut [u32], slot: usize, value: f32) {
    // The one NaN that looks like an empty slot becomes another NaN.
    atomic::store_relaxed(&mut mail[slot], value.to_bits().min(EMPTY - 1));
}

/// Waits for the numbers in `slots`, loading all of them at once. Their senders must have started.
#[device]
pub fn receive_groups<const N: usize, const M: usize>(mail: &[u32], slots: [[usize; N]; M]) -> [[f32; N]; M] {
    loop {
        let words = slots.map(|group| group.map(|slot| atomic::load_relaxed(&mail[slot])));
        if words.iter().fold(0, |greatest, group| group.iter().fold(greatest, |a, &b| a.max(b))) != EMPTY {
            return words.map(|group| group.map(f32::from_bits));
        }
    }
}
// ANCHOR_END: mail

#[device]
pub fn receive<const N: usize>(mail: &[u32], slots: [usize; N]) -> [f32; N] {
    receive_groups(mail, [slots])[0]
}

/// Holds the block until the vector that starts at `first` is the next to be computed.
///
/// Vectors lie in the order of their computation, so one thread watches the slot before it. If every waiting thread
/// polled its own slots from the start, they would slow down the blocks that have work.
#[device]
pub fn wait_until_near(mail: &[u32], first: usize) {
    if thread_idx().x == 0 {
        receive(mail, [first.saturating_sub(1)]);
    }
    sync_threads();
}
