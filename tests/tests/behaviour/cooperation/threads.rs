//! Thread indices, shared memory, barriers and atomic addition.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[device]
fn linear(at: Dim3, size: Dim3) -> usize {
    (at.z * size.y + at.y) * size.x + at.x
}

#[kernel]
fn positions(out: &mut [[usize; 6]]) {
    let (block, thread) = (block_idx(), thread_idx());
    out[linear(global_idx(), global_dim())] = [block.x, block.y, block.z, thread.x, thread.y, thread.z];
}

#[test]
fn every_thread_knows_its_place_in_three_dimensions() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(2 * 5 * 3 * 4 * 4 * 3)?;
    stream.launch((2, 3, 4), (5, 4, 3), positions(&mut out))?;
    for (i, place) in stream.download(&out)?.into_iter().enumerate() {
        let (x, y, z) = (i % 10, i / 10 % 12, i / 120);
        assert_eq!(place, [x / 5, y / 4, z / 3, x % 5, y % 4, z % 3]);
    }
    Ok(())
}

#[kernel]
fn visit(visits: &mut [u32]) {
    for i in grid_stride(visits.len()) {
        visits[i] += 1;
    }
}

#[test]
fn a_grid_stride_loop_visits_each_index_once() -> Result<()> {
    let stream = stream();
    for len in [0, 1, 95, 96, 97, 1000] {
        let mut visits = stream.zeros(len)?;
        stream.launch(3, 32, visit(&mut visits))?;
        stream.launch_over(len, visit(&mut visits))?;
        assert_eq!(stream.download(&visits)?, vec![2; len]);
    }
    Ok(())
}

#[kernel]
fn transpose_tiles(values: &mut [u16]) {
    let tile = shared![[u16; 9]; 8];
    let Dim3 { x, y, .. } = thread_idx();
    let i = block_idx().x * 64 + y * 8 + x;
    tile[y][x] = values[i];
    sync_threads();
    values[i] = tile[x][y];
}

#[test]
fn each_block_has_its_own_shared_memory() -> Result<()> {
    let stream = stream();
    let mut values = stream.upload(&(0..192).collect::<Vec<u16>>())?;
    stream.launch(3, (8, 8), transpose_tiles(&mut values))?;
    let expected: Vec<_> = (0..192).map(|i| i / 64 * 64 + i % 8 * 8 + i % 64 / 8).collect();
    assert_eq!(stream.download(&values)?, expected);
    Ok(())
}

#[kernel]
fn count_threads<T: atomic::AtomicNumber>(total: &mut T) {
    let in_block = shared![T];
    if thread_idx().x == 0 {
        *in_block = T::ZERO;
    }
    sync_threads();
    atomic::add(in_block, T::ONE);
    sync_threads();
    if thread_idx().x == 0 {
        atomic::add(total, *in_block);
    }
}

#[test]
fn atomic_addition_loses_nothing() -> Result<()> {
    fn count<T: atomic::AtomicNumber>() -> Result<u32> {
        let stream = stream();
        let mut total = stream.zeros::<T>(1)?;
        stream.launch(7, 80, count_threads(&mut total))?;
        Ok(stream.download(&total)?[0].cast())
    }
    let counts = [count::<u32>, count::<i32>, count::<u64>, count::<i64>, count::<usize>, count::<f32>, count::<f64>];
    for count in counts {
        assert_eq!(count()?, 560);
    }
    Ok(())
}

#[test]
#[should_panic = "`thread_idx` works only inside a kernel"]
fn a_thread_has_no_index_on_the_host() {
    let _ = thread_idx();
}

#[kernel]
fn two_tiles(out: &mut [u32]) {
    let (front, back, t) = (shared![u32; 4], shared![u32; 4], thread_idx().x);
    (front[t], back[t]) = (1, 2);
    out[t] = front[t] + back[t];
}

#[test]
fn shared_arrays_keep_their_names_in_the_c() -> Result<()> {
    let source = two_tiles(&mut stream().zeros(1)?).plan(1, 4)?.cuda_source();
    assert!(source.contains("front[t] = 1") && source.contains("back[t] = 2"), "{source}");
    Ok(())
}
