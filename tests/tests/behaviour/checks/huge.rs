//! Indices beyond 32 bits. One kernel runs at rising sizes, so a variant that suits only a smaller one would show.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

/// The untouched bytes on each side of those that a kernel is given.
const MARGIN: usize = 16;

#[kernel]
fn one_each(bytes: &mut [u8]) {
    let i = global_idx().x;
    if i < bytes.len() {
        bytes[i] += 1;
    }
}

#[kernel]
fn strided(bytes: &mut [u8]) {
    for i in grid_stride(bytes.len()) {
        bytes[i] += 1;
    }
}

#[kernel]
fn by_row(bytes: &mut [u8], rows: usize, cols: usize) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        bytes[row * cols + col] += 1;
    }
}

#[kernel]
fn count_ones(bytes: &[u8], total: &mut u64) {
    let mut ones = 0;
    for i in grid_stride(bytes.len()) {
        ones += u64::from(bytes[i] == 1);
    }
    atomic::add(total, ones);
}

/// Checks that each kernel adds 1 to each byte of a matrix, and to no other, for each of `shapes` in turn.
fn each_byte_is_touched_once(shapes: &[(usize, usize)]) -> Result<()> {
    let stream = stream();
    let longest = shapes.iter().map(|(rows, cols)| rows * cols).max().unwrap_or(0);
    let mut memory = stream.zeros::<u8>(longest + 2 * MARGIN)?;
    for &(rows, cols) in shapes {
        let len = rows * cols;
        let blocks = len.div_ceil(1024).min(1024);
        for kernel in ["one_each", "strided", "by_row"] {
            stream.fill(&mut memory, 0)?;
            let bytes = &mut memory.slice_mut(MARGIN..MARGIN + len);
            match kernel {
                "one_each" => stream.launch(len.div_ceil(256), 256, one_each(bytes))?,
                "strided" => stream.launch(blocks, 256, strided(bytes))?,
                _ => stream.launch((cols.div_ceil(256), rows), 256, by_row(bytes, rows, cols))?,
            }
            // Counting in pieces keeps the check clear of the large indices that it is there to test.
            let mut total = stream.zeros::<u64>(1)?;
            for start in (0..len).step_by(1 << 30) {
                stream.launch(blocks, 256, count_ones(&bytes.slice(start..len.min(start + (1 << 30))), &mut total))?;
            }
            assert_eq!(stream.download(&total)?, [len as u64], "{kernel} on {len} bytes");
            let first = stream.download(&memory.slice(..2 * MARGIN))?;
            let last = stream.download(&memory.slice(len..len + 2 * MARGIN))?;
            assert_eq!(first, [[0; MARGIN], [1; MARGIN]].concat(), "{kernel} on {len} bytes");
            assert_eq!(last, [[1; MARGIN], [0; MARGIN]].concat(), "{kernel} on {len} bytes");
        }
    }
    Ok(())
}

#[test]
fn each_of_a_few_bytes_is_touched_once() -> Result<()> {
    each_byte_is_touched_once(&[(1, 16), (3, 700)])
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn at_scale_each_byte_is_touched_once_around_2_to_the_31_and_32() -> Result<()> {
        // Each length is a row count times a whole number of columns.
        let lengths: [(usize, usize); 9] = [
            (3, 2100),
            (2, (1 << 31) - 2),
            (1, (1 << 31) - 1),
            (2, 1 << 31),
            (3, (1 << 31) + 1),
            (65_535, (1 << 32) - 1),
            (4, 1 << 32),
            (9, (1 << 32) + 5),
            (3, 2100),
        ];
        assert!(lengths.iter().all(|(rows, len)| len % rows == 0));
        each_byte_is_touched_once(&lengths.map(|(rows, len)| (rows, len / rows)))
    }
}
