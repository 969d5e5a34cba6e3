//! The softmax of each row of a matrix.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

use super::row::{self, ITEMS, Row, WIDE};

/// Queues writing `exp(x) / sum(exp(x))` for each row of `input`, a row-major matrix, to `output`.
///
/// An item of negative infinity gives 0. A row of nothing else, or with a NaN or positive infinity, gives NaNs.
///
/// # Panics
/// If a length does not match the shape.
pub fn softmax<T: Float>(
    stream: &Stream,
    input: &impl AsView<T>,
    output: &mut impl AsViewMut<T>,
    (rows, columns): (usize, usize),
) -> Result<()> {
    assert_eq!(input.len(), rows.saturating_mul(columns), "`input` needs {rows} rows of {columns} items");
    assert_eq!(output.len(), input.len(), "`output` needs {rows} rows of {columns} items");
    let call = if columns.is_multiple_of(WIDE) {
        softmax_rows::<T, WIDE, { ITEMS / WIDE }>(input, output, columns)
    } else {
        softmax_rows::<T, 1, ITEMS>(input, output, columns)
    };
    stream.launch(rows, row::threads(columns), call)
}

// ANCHOR: kernel
/// A block for each row. `columns` is a multiple of `WIDTH`.
#[kernel]
pub fn softmax_rows<T: Float, const WIDTH: usize, const HELD: usize>(input: &[T], output: &mut [T], columns: usize) {
    let row = Row::<T, WIDTH, HELD>::load(input, columns);
    // With the greatest item taken off, no power overflows.
    let greatest = block::max(row.fold(T::LOWEST, |greatest, x| greatest.max(x)));
    let scale = block::sum(row.fold(T::ZERO, |sum, x| sum + (x - greatest).exp())).recip();
    row.write(output, |_, chunk| chunk.map(|x| (x - greatest).exp() * scale));
}
// ANCHOR_END: kernel
