//! An inclusive scan that reads and writes each item once, by Merrill and Garland's decoupled look-back.
//!
//! A block holds one tile in registers and publishes its total. It then adds up the totals of the tiles before it, back
//! to the nearest one that has published a sum from the very start, and publishes such a sum itself.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

use super::addend::Narrow;

pub const BLOCK: usize = 128;
const WARPS: usize = BLOCK / warp::SIZE;
/// A warp's part of a tile is this many rows, each with four items for each lane.
const ROWS: usize = 16;
/// The items that one block scans.
pub const TILE: usize = BLOCK * ROWS * 4;

/// Only the first word is used. The rest keep other tiles out of its 32-byte sector, which many blocks poll.
pub type Slot = [u64; 4];

// The high half of a slot's word says what its low half holds.
const NOTHING: u32 = 0;
const TILE_TOTAL: u32 = 1;
const RUNNING_TOTAL: u32 = 2;

fn tiles(len: usize) -> usize {
    len.div_ceil(TILE).max(1)
}

/// How many slots [`inclusive_scan`] needs for `len` values.
pub fn scratch_len(len: usize) -> usize {
    1 + tiles(len)
}

/// Queues setting each item of `sums` to the sum of `values` up to and including its index.
///
/// `scratch` has at least [`scratch_len`] slots, with any contents. A float's rounding may differ between runs.
///
/// # Panics
/// If `sums` and `values` differ in length.
pub fn inclusive_scan<T: Narrow>(
    stream: &Stream,
    values: &impl AsView<T>,
    sums: &mut impl AsViewMut<T>,
    scratch: &mut impl AsViewMut<Slot>,
) -> Result<()> {
    assert_eq!(sums.len(), values.len(), "`sums` needs as many items as `values`");
    let mut scratch = scratch.slice_mut(..scratch_len(values.len()));
    stream.fill(&mut scratch, [0; 4])?;
    stream.launch(tiles(values.len()), BLOCK, scan_tiles(values, sums, &mut scratch))
}

/// Needs a block for each tile, and zeros in `scratch`: a slot that counts the started tiles, and one for each tile.
#[kernel(block = BLOCK, min_blocks = 5)]
pub fn scan_tiles<T: Narrow>(values: &[T], sums: &mut [T], scratch: &mut [Slot]) {
    let (ticket, warp_totals, warp_starts) = (shared![usize], shared![T; WARPS], shared![T; WARPS + 1]);
    let (lane, own_warp) = (warp::lane(), thread_idx().x / warp::SIZE);
    // Blocks take tiles in the order that they start, so none waits for one that has not.
    if thread_idx().x == 0 {
        *ticket = atomic::add(&mut scratch[0][0], 1) as usize;
    }
    sync_threads();
    // The `min` changes nothing, but lets the launch prove the indices that follow.
    let last_tile = grid_dim().x - 1;
    let tile = (*ticket).min(last_tile);

    let ((quads, rest), (quad_sums, rest_sums)) = (values.as_chunks::<4>(), sums.as_chunks_mut::<4>());
    let first = (tile * WARPS + own_warp) * ROWS * warp::SIZE + lane;
    let mut rows = [[T::ZERO; 4]; ROWS];
    #[unroll]
    for row in 0..ROWS {
        if first + row * warp::SIZE < quads.len() {
            rows[row] = quads[first + row * warp::SIZE];
        }
    }
    let mut own = T::ZERO;
    #[unroll]
    for quad in rows.iter_mut() {
        #[unroll]
        for k in 1..4 {
            quad[k] = quad[k - 1].plus(quad[k]);
        }
        own = own.plus(quad[3]);
    }
    let warp_total = warp::sum(own);
    if lane == 0 {
        warp_totals[own_warp] = warp_total;
    }
    sync_threads();

    if own_warp == 0 {
        let earlier = if (1..=WARPS).contains(&lane) { warp_totals[lane - 1] } else { T::ZERO };
        let within_tile = warp::inclusive_sum(earlier);
        let before_tile = look_back(&mut scratch[1..], tile, warp::shuffle(within_tile, WARPS));
        if lane <= WARPS {
            warp_starts[lane] = before_tile.plus(within_tile);
        }
    }
    sync_threads();

    let mut before_row = warp_starts[own_warp];
    #[unroll]
    for row in 0..ROWS {
        let through_lane = before_row.plus(warp::inclusive_sum(rows[row][3]));
        // Lane 0 gets the last lane's sum, which is where its next row starts.
        let previous = warp::shuffle(through_lane, (lane + warp::SIZE - 1) % warp::SIZE);
        let start = if lane == 0 { before_row } else { previous };
        if first + row * warp::SIZE < quad_sums.len() {
            quad_sums[first + row * warp::SIZE] = rows[row].map(|sum| start.plus(sum));
        }
        before_row = warp::shuffle(previous, 0);
    }
    if tile == last_tile && thread_idx().x == 0 {
        let mut running = warp_starts[WARPS];
        for (sum, value) in rest_sums.iter_mut().zip(rest) {
            running = running.plus(*value);
            *sum = running;
        }
    }
}

// ANCHOR: look_back
/// Publishes the `total` of `tile`, and gives the sum of all earlier tiles. One whole warp calls it.
#[device]
pub fn look_back<T: Narrow>(slots: &mut [Slot], tile: usize, total: T) -> T {
    publish(&mut slots[tile], TILE_TOTAL, total);
    let (mut before, mut unread) = (T::ZERO, tile);
    loop {
        // Lane 0 reads the nearest tile. Before the first tile, the running total is zero.
        let (state, value) = match unread.checked_sub(warp::lane() + 1) {
            Some(other) => read(&slots[other]),
            None => (RUNNING_TOTAL, T::ZERO),
        };
        let running = warp::ballot(state == RUNNING_TOTAL);
        let needed = warp::lane() as u32 <= running.trailing_zeros();
        if warp::any(needed && state == NOTHING) {
            continue;
        }
        before = warp::sum(if needed { value } else { T::ZERO }).plus(before);
        if running != 0 {
            break;
        }
        unread -= warp::SIZE;
    }
    publish(&mut slots[tile], RUNNING_TOTAL, before.plus(total));
    before
}
// ANCHOR_END: look_back

/// A state and its value share a word, so they need no fence to arrive together.
#[device]
fn publish<T: Narrow>(slot: &mut Slot, state: u32, value: T) {
    if warp::lane() == 0 {
        atomic::store_relaxed(&mut slot[0], u64::from(state) << 32 | u64::from(value.to_word()));
    }
}

#[device]
fn read<T: Narrow>(slot: &Slot) -> (u32, T) {
    let word = atomic::load_relaxed(&slot[0]);
    ((word >> 32) as u32, T::from_word(word as u32))
}
