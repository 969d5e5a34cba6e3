//! The rounds of warp and block sums against the CPU.

use warpsmith_examples::plain::BLOCK;
use warpsmith_examples::plain::collectives::{
    block_sum_f32, block_sum_u32, expected_f32, expected_u32, warp_sum_f32, warp_sum_u32,
};
use warpsmith_tests::stream;

#[test]
fn rounds_of_float_sums() -> warpsmith::Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(4));
    // Small whole numbers, and their means over a power of two, add exactly in any order.
    let host: Vec<f32> = (0..2 * BLOCK).map(|_| rng.i8(..).into()).collect();
    let (inputs, poison) = (stream.upload(&host)?, [f32::NAN; 2 * BLOCK]);
    let (mut warps, mut blocks) = (stream.upload(&poison)?, stream.upload(&poison)?);
    stream.launch(2, BLOCK, warp_sum_f32(&inputs, &mut warps, 3))?;
    stream.launch(2, BLOCK, block_sum_f32(&inputs, &mut blocks, 3))?;
    for (outputs, group) in [(warps, 32), (blocks, BLOCK)] {
        let found: Vec<f64> = stream.download(&outputs)?.into_iter().map(f64::from).collect();
        assert_eq!(found, expected_f32(&host, group, 3), "groups of {group}");
    }
    Ok(())
}

#[test]
fn rounds_of_integer_sums() -> warpsmith::Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(5));
    let host: Vec<u32> = (0..2 * BLOCK).map(|_| rng.u32(..)).collect();
    let (inputs, mut outputs) = (stream.upload(&host)?, stream.zeros::<u32>(2 * BLOCK)?);
    stream.launch(2, BLOCK, warp_sum_u32(&inputs, &mut outputs, 3))?;
    assert_eq!(stream.download(&outputs)?, expected_u32(&host, 32, 3));
    stream.launch(2, BLOCK, block_sum_u32(&inputs, &mut outputs, 3))?;
    assert_eq!(stream.download(&outputs)?, expected_u32(&host, BLOCK, 3));
    Ok(())
}
