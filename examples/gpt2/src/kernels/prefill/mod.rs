//! The kernels of a prefill, which work on a row for each token. Products and attention run on tensor cores.

mod attention;
mod linear;
mod residual;

use warpsmith::prelude::*;

pub use attention::attend;
pub use linear::{project, widen};
pub use residual::{RUN, add, embed};

/// The tokens in a tile.
pub const ROWS: usize = 64;
/// The threads of a block that works on tiles.
const THREADS: usize = 2 * ROWS;

/// A call, with its grid and block.
pub struct Launch<'a> {
    pub grid: (usize, usize),
    pub block: usize,
    pub call: Call<'a>,
}

impl Launch<'_> {
    pub fn queue(self, stream: &Stream) -> warpsmith::Result<()> {
        stream.launch(self.grid, self.block, self.call)
    }
}
