use warpsmith::prelude::*;

#[kernel]
fn times_table(table: &mut [usize], rows: usize, cols: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    // `row * cols + col < table.len()` would not do: a thread past the end of a row would write into the next.
    if row < rows && col < cols {
        table[row * cols + col] = (row + 1) * (col + 1);
    }
}

#[test]
fn every_cell_holds_its_product() -> warpsmith::Result<()> {
    let (rows, cols) = (20usize, 50usize);
    let stream = Device::auto()?.default_stream();
    let mut table = stream.zeros(rows * cols)?;
    let grid = (cols.div_ceil(16), rows.div_ceil(16));
    stream.launch(grid, (16, 16), times_table(&mut table, rows, cols))?;

    let expected: Vec<_> = (1..=rows).flat_map(|row| (1..=cols).map(move |col| row * col)).collect();
    assert_eq!(stream.download(&table)?, expected);
    Ok(())
}
