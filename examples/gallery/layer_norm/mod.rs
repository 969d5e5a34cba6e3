//! Layer normalisation of each row of a matrix.

pub mod cases;

use warpsmith::Result;
use warpsmith::prelude::*;

use super::row::{self, ITEMS, Row, WIDE};

/// Queues writing `(x - mean) / sqrt(variance + epsilon) * weight + bias` for each row of `input`, a row-major matrix, to
/// `output`.
///
/// `weight` and `bias` have an item for each column. The variance is the mean of the squared deviations.
///
/// # Panics
/// If a length does not match the shape.
pub fn layer_norm<T: Float>(
    stream: &Stream,
    input: &impl AsView<T>,
    (weight, bias): (&impl AsView<T>, &impl AsView<T>),
    output: &mut impl AsViewMut<T>,
    (rows, columns): (usize, usize),
    epsilon: T,
) -> Result<()> {
    assert_eq!(input.len(), rows.saturating_mul(columns), "`input` needs {rows} rows of {columns} items");
    assert_eq!(output.len(), input.len(), "`output` needs {rows} rows of {columns} items");
    assert_eq!(weight.len(), columns, "`weight` needs an item for each column");
    assert_eq!(bias.len(), columns, "`bias` needs an item for each column");
    let call = if columns.is_multiple_of(WIDE) {
        normalise_rows::<T, WIDE, { ITEMS / WIDE }>(input, weight, bias, output, columns, epsilon)
    } else {
        normalise_rows::<T, 1, ITEMS>(input, weight, bias, output, columns, epsilon)
    };
    stream.launch(rows, row::threads(columns), call)
}

/// A block for each row. `columns` is a multiple of `WIDTH`.
#[kernel]
pub fn normalise_rows<T: Float, const WIDTH: usize, const HELD: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    output: &mut [T],
    columns: usize,
    epsilon: T,
) {
    let row = Row::<T, WIDTH, HELD>::load(input, columns);
    let count = columns.cast::<T>();
    // A large mean is rounded by more than a small spread can bear, so this is only a first guess. The deviations from
    // it are small, and their own mean corrects it.
    let guess = block::sum(row.fold(T::ZERO, |sum, x| sum + x)) / count;
    let sums = row.fold([T::ZERO; 2], |[sum, squares], x| [sum + (x - guess), (x - guess).mul_add(x - guess, squares)]);
    let [correction, mean_square] = block::reduce(sums, |a, b| [a[0] + b[0], a[1] + b[1]]).map(|sum| sum / count);
    let variance = (mean_square - correction * correction).max(T::ZERO);
    let scale = (variance + epsilon).sqrt().recip();

    let (weight, bias) = (weight.as_chunks::<WIDTH>().0, bias.as_chunks::<WIDTH>().0);
    row.write(output, |at, mut chunk| {
        let (weight, bias) = (weight[at], bias[at]);
        #[unroll]
        for i in 0..WIDTH {
            chunk[i] = ((chunk[i] - guess - correction) * scale).mul_add(weight[i], bias[i]);
        }
        chunk
    });
}
