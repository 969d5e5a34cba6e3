//! What [`softmax`](super::softmax) and [`layer_norm`](super::layer_norm) share: a block goes over one row of a matrix
//! several times, and reads it from memory once.
//!
//! The row is cut into chunks of `WIDTH` items, which the threads take in turn. Each keeps its first `HELD` chunks in
//! registers. Only what is left of a row too long for that is read again in each pass.

use warpsmith::prelude::*;

/// How many items a thread keeps in registers.
pub const ITEMS: usize = 16;
/// The items in a chunk, where the rows' length is a multiple of it. Other rows have chunks of one.
pub const WIDE: usize = 4;
/// The most threads that a block can have.
const MOST_THREADS: usize = 1024;

/// The fewest whole warps that hold a row of `columns` items.
pub fn threads(columns: usize) -> usize {
    columns.div_ceil(ITEMS).next_multiple_of(warp::SIZE).clamp(warp::SIZE, MOST_THREADS)
}

/// One thread's share of its block's row.
#[derive(DeviceType)]
pub struct Row<'a, T: Float, const WIDTH: usize, const HELD: usize> {
    chunks: &'a [[T; WIDTH]],
    held: [[T; WIDTH]; HELD],
}

#[device]
impl<'a, T: Float, const WIDTH: usize, const HELD: usize> Row<'a, T, WIDTH, HELD> {
    /// Starts all of the thread's loads, before anything waits for one.
    pub fn load(matrix: &'a [T], columns: usize) -> Self {
        let chunks = matrix[block_idx().x * columns..][..columns].as_chunks::<WIDTH>().0;
        let mut held = [[T::ZERO; WIDTH]; HELD];
        #[unroll]
        for turn in 0..HELD {
            if place(turn) < chunks.len() {
                held[turn] = chunks[place(turn)];
            }
        }
        Self { chunks, held }
    }

    /// Combines the thread's items.
    pub fn fold<Total: Copy>(&self, mut total: Total, combine: impl Fn(Total, T) -> Total) -> Total {
        self.for_each(|_, chunk| {
            #[unroll]
            for item in chunk {
                total = combine(total, item);
            }
        });
        total
    }

    /// Writes the same row of `matrix`. `change` is given each chunk's number in the row, and its items.
    pub fn write(&self, matrix: &mut [T], change: impl Fn(usize, [T; WIDTH]) -> [T; WIDTH]) {
        let len = self.chunks.len();
        let chunks = &mut matrix.as_chunks_mut::<WIDTH>().0[block_idx().x * len..][..len];
        self.for_each(|at, chunk| chunks[at] = change(at, chunk));
    }

    fn for_each(&self, mut visit: impl FnMut(usize, [T; WIDTH])) {
        #[unroll]
        for turn in 0..HELD {
            if place(turn) < self.chunks.len() {
                visit(place(turn), self.held[turn]);
            }
        }
        #[unroll(2)]
        for at in (place(HELD)..self.chunks.len()).step_by(block_dim().x) {
            visit(at, self.chunks[at]);
        }
    }
}

/// The number of the chunk that this thread takes in a turn.
#[device]
fn place(turn: usize) -> usize {
    turn * block_dim().x + thread_idx().x
}
