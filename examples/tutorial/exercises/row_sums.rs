// ANCHOR: slow
use warpsmith::prelude::*;

#[kernel]
fn thread_per_row(matrix: &[u32], cols: usize, sums: &mut [u32]) {
    let row = global_idx().x;
    if row < sums.len() {
        let mut sum = 0;
        for col in 0..cols {
            sum += matrix[row * cols + col];
        }
        sums[row] = sum;
    }
}
// ANCHOR_END: slow

// ANCHOR: solution
#[kernel]
fn warp_per_row(matrix: &[u32], cols: usize, sums: &mut [u32]) {
    let row = global_idx().x / warp::SIZE;
    if row < sums.len() {
        let mut part = 0;
        for col in (warp::lane()..cols).step_by(warp::SIZE) {
            part += matrix[row * cols + col];
        }
        let sum = warp::sum(part);
        if warp::lane() == 0 {
            sums[row] = sum;
        }
    }
}

#[test]
fn a_warp_per_row_loads_an_eighth_of_the_sectors() -> warpsmith::Result<()> {
    let stream = Device::simulator().default_stream();
    let values = Vec::from_iter(0..64 * 128);
    let expected: Vec<u32> = values.chunks(128).map(|row| row.iter().sum()).collect();
    let (matrix, mut a, mut b) = (stream.upload(&values)?, stream.zeros(64)?, stream.zeros(64)?);

    // ANCHOR: counts
    let slow = stream.profile(1, 64, thread_per_row(&matrix, 128, &mut a))?.total();
    let fast = stream.profile(8, 256, warp_per_row(&matrix, 128, &mut b))?.total();
    assert_eq!(fast.global_loads.sectors, fast.global_loads.fewest_sectors);
    assert_eq!(slow.global_loads.sectors, 8 * fast.global_loads.sectors);
    // ANCHOR_END: counts
    assert_eq!(stream.download(&a)?, expected);
    assert_eq!(stream.download(&b)?, expected);
    Ok(())
}
// ANCHOR_END: solution
