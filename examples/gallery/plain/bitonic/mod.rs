//! A bitonic sort of any number of keys: [`sort_tiles`], and then each launch of [`merges`].
//!
//! Each merge first compares a key with its mirror image in the run, so every comparison puts the smaller key first.
//! Keys past the end then count as the largest, and never move. Every kernel has a thread for each key.

pub mod cases;

use warpsmith::prelude::*;

/// The threads in a block, and the keys that they order in shared memory.
pub const TILE: usize = 512;

/// A launch that follows [`sort_tiles`].
#[derive(Clone, Copy, Debug)]
pub enum Merge {
    /// [`merge_step`], with this mask.
    Step(usize),
    /// [`merge_tiles`].
    Tiles,
}

/// The launches that turn sorted tiles into `n` sorted keys, in order.
pub fn merges(n: usize) -> Vec<Merge> {
    let mut merges = Vec::new();
    let mut sorted = TILE;
    while sorted < n {
        merges.push(Merge::Step(2 * sorted - 1));
        merges.extend((TILE.ilog2()..sorted.ilog2()).rev().map(|bit| Merge::Step(1 << bit)));
        merges.push(Merge::Tiles);
        sorted *= 2;
    }
    merges
}

/// Orders the keys at `i` and `i ^ mask`, if `i` is the first of the two and the second is among the `n`.
#[device]
fn order(keys: &mut [u32], n: usize, i: usize, mask: usize) {
    let partner = i ^ mask;
    if i < partner && partner < n {
        let (first, second) = (keys[i], keys[partner]);
        if first > second {
            keys[i] = second;
            keys[partner] = first;
        }
    }
}

/// Copies `input` to `keys`, with each tile sorted.
#[kernel(block = TILE)]
pub fn sort_tiles(input: &[u32], keys: &mut [u32], n: usize) {
    let tile = shared![u32; TILE];
    let (t, i) = (thread_idx().x, global_idx().x);
    tile[t] = if i < n { input[i] } else { u32::MAX };
    sync_threads();
    let mut run = 2;
    while run <= TILE {
        order(tile, TILE, t, run - 1);
        sync_threads();
        let mut stride = run / 4;
        while stride > 0 {
            order(tile, TILE, t, stride);
            sync_threads();
            stride /= 2;
        }
        run *= 2;
    }
    if i < n {
        keys[i] = tile[t];
    }
}

/// One step of a merge, between keys in different tiles.
#[kernel(block = TILE)]
pub fn merge_step(keys: &mut [u32], n: usize, mask: usize) {
    order(keys, n, global_idx().x, mask);
}

/// The last steps of a merge, which stay within a tile.
#[kernel(block = TILE)]
pub fn merge_tiles(keys: &mut [u32], n: usize) {
    let tile = shared![u32; TILE];
    let (t, i) = (thread_idx().x, global_idx().x);
    tile[t] = if i < n { keys[i] } else { u32::MAX };
    sync_threads();
    let mut stride = TILE / 2;
    while stride > 0 {
        order(tile, TILE, t, stride);
        sync_threads();
        stride /= 2;
    }
    if i < n {
        keys[i] = tile[t];
    }
}
