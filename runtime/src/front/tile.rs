//! How a thread holds its part of a tile, which follows from the block that the kernel declares.
//!
//! A tile or a column is a struct around one array of pairs. Two 16-bit numbers share a `u32`, as tensor cores take them.

#![cfg_attr(not(feature = "half"), allow(dead_code, reason = "only that feature has types that are described here"))]

use warpsmith_compiler::ir::{Options, SPARE_REGISTERS, STRIP, Scalar, Tiles, WARPGROUP};
use warpsmith_compiler::target::WARP_SIZE;

use super::Types;
use super::ty::{Kind, Ty};

/// The name of an array whose items are whole pairs.
pub const PACKED: &str = "pairs";

const MOST_THREADS: usize = 512;
const MOST_COLUMNS: usize = 256;

/// The threads of a kernel with tiles.
pub fn threads(options: &Options) -> Result<u32, String> {
    match options.block {
        Some([threads @ ..=MOST_THREADS, 1, 1]) if threads.is_multiple_of(WARPGROUP as usize) => Ok(threads as u32),
        _ => Err(
            "a kernel with tiles must declare a block of 128, 256, 384 or 512 threads; write `#[kernel(block = 128)]`"
                .to_owned(),
        ),
    }
}

impl Types {
    /// A `Tile`, or with no `columns` a `Column`. If it is unusable, that is noted for lowering to refuse.
    pub(crate) fn tile(&mut self, element: Ty, rows: usize, columns: Option<usize>) -> Ty {
        self.has_columns |= columns.is_none();
        let pairs = self.pairs(&element, rows, columns).unwrap_or_else(|why| {
            self.bad_tile = Some(why);
            0
        });
        let (name, items) = match element {
            Ty::Scalar(Scalar::U16) => (PACKED, Ty::Array(Ty::Scalar(Scalar::U32).into(), pairs)),
            _ => ("items", Ty::Array(element.into(), 2 * pairs)),
        };
        Ty::structure(if columns.is_some() { "Tile" } else { "Column" }, Kind::Plain, vec![(name.to_owned(), items)])
    }

    fn pairs(&self, element: &Ty, rows: usize, columns: Option<usize>) -> Result<u64, String> {
        let threads = threads(&self.options)?;
        let least = (threads / WARP_SIZE as u32 * STRIP) as usize;
        if rows == 0 || !rows.is_multiple_of(least) {
            return Err(format!(
                "each warp holds {STRIP} rows of a tile, so in a block of {threads} threads its rows are a multiple of {least}, \
                 and this one has {rows}; change the tile or the block"
            ));
        }
        if let Some(columns) =
            columns.filter(|columns| !(1..=MOST_COLUMNS).contains(columns) || !columns.is_multiple_of(16))
        {
            return Err(format!(
                "the columns of a tile are a multiple of 16, up to {MOST_COLUMNS}, and this one has {columns}; round them up, or \
                 use two tiles"
            ));
        }
        let pairs = ((rows / least) as u64).saturating_mul(columns.map_or(1, |columns| columns as u64 / 4));
        let registers = pairs.saturating_mul((2 * element.layout().size()).div_ceil(4).max(1));
        let all = Tiles { threads, ..Tiles::default() }.registers(self.options.min_blocks, false).0;
        let limit = all.saturating_sub(SPARE_REGISTERS);
        if registers > limit.into() {
            return Err(format!(
                "a tile of {rows} x {} takes {registers} registers in each of {threads} threads, and the limit is {limit}; \
                 make it smaller, use a larger block, or lower `min_blocks`",
                columns.unwrap_or(1)
            ));
        }
        Ok(pairs)
    }
}
