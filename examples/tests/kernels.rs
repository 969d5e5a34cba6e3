//! The library's kernels against the CPU, at lengths around the edges of a block.

use warpsmith_examples::collectives::{
    block_sum_f32, block_sum_u32, expected_f32, expected_u32, warp_sum_f32, warp_sum_u32,
};
use warpsmith_examples::plain::{BLOCK, histogram, tree_sum, vector_add};
use warpsmith_tests::stream;

const LENGTHS: [usize; 6] = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 5 * BLOCK + 17];

#[test]
fn vector_add_adds() -> warpsmith::Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(1));
    for n in LENGTHS {
        let (a, b): (Vec<f32>, Vec<f32>) = (0..n).map(|_| (rng.f32(), rng.f32())).unzip();
        let mut c = stream.upload(&vec![f32::NAN; n])?;
        stream.launch(n.div_ceil(BLOCK), BLOCK, vector_add(&stream.upload(&a)?, &stream.upload(&b)?, &mut c))?;
        let expected: Vec<f32> = a.iter().zip(&b).map(|(a, b)| a + b).collect();
        assert_eq!(stream.download(&c)?, expected, "length {n}");
    }
    Ok(())
}

#[test]
fn tree_sum_sums_each_block() -> warpsmith::Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(2));
    for n in LENGTHS {
        // Small whole numbers add exactly in any order.
        let values: Vec<f32> = (0..n).map(|_| rng.i16(..).into()).collect();
        let expected: Vec<f32> = values.chunks(BLOCK).map(|run| run.iter().sum()).collect();
        let mut sums = stream.upload(&vec![f32::NAN; expected.len()])?;
        stream.launch(expected.len(), BLOCK, tree_sum(&stream.upload(&values)?, &mut sums))?;
        assert_eq!(stream.download(&sums)?, expected, "length {n}");
    }
    Ok(())
}

#[test]
fn histogram_adds_to_its_bins() -> warpsmith::Result<()> {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(3));
    for n in LENGTHS {
        let bytes: Vec<u8> = (0..n).map(|_| rng.u8(..)).collect();
        let mut expected = vec![7u32; 256];
        let mut bins = stream.upload(&expected)?;
        stream.launch(2, BLOCK, histogram(&stream.upload(&bytes)?, &mut bins))?;
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        assert_eq!(stream.download(&bins)?, expected, "length {n}");
    }
    Ok(())
}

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
