//! `gallery::product`.

use fastrand::Rng;
use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::gallery::product::{THREADS, multiply_tiles, product, tiles};
use warpsmith_examples::plain::product::expected;
use warpsmith_tests::stream;

/// The items are small integers, so every sum is exact. NaNs surround each matrix.
fn check((m, n, k): (usize, usize, usize), offset: usize) -> Result<()> {
    let (stream, mut rng) = (stream(), Rng::with_seed(1));
    let mut random = |len| (0..len).map(|_| f32::from(rng.i8(-30..30))).collect::<Vec<_>>();
    let (a, b) = (random(m * k), random(k * n));
    let padded = |items: &[f32]| stream.upload(&[&vec![f32::NAN; offset], items, &[f32::NAN; 4]].concat());
    let (on_a, on_b, mut on_c) = (padded(&a)?, padded(&b)?, padded(&vec![f32::NAN; m * n])?);
    let (on_a, on_b) = (on_a.slice(offset..offset + m * k), on_b.slice(offset..offset + k * n));
    product(&stream, &on_a, &on_b, &mut on_c.slice_mut(offset..offset + m * n), (m, n, k))?;
    for (at, found) in stream.download(&on_c)?.into_iter().enumerate() {
        let right = match at.checked_sub(offset).filter(|&at| at < m * n) {
            Some(at) => f64::from(found) == expected(&a, &b, n, k, at),
            None => found.is_nan(),
        };
        assert!(right, "{m} by {n} by {k} from {offset}: item {at} is {found}");
    }
    Ok(())
}

#[test]
fn multiplies_whole_tiles() -> Result<()> {
    // In the third step, a shared tile is used again.
    check((128, 256, 48), 0)?;
    check((256, 256, 16), 1)
}

#[test]
fn multiplies_across_edges() -> Result<()> {
    check((1, 1, 1), 0)?;
    check((129, 258, 3), 0)?;
    check((5, 12, 36), 0)?;
    check((127, 255, 17), 3)
}

#[test]
fn multiplies_empty_matrices() -> Result<()> {
    [(0, 5, 3), (5, 0, 3), (128, 256, 0)].into_iter().try_for_each(|shape| check(shape, 0))
}

#[test]
fn keeps_no_checks() -> Result<()> {
    let stream = stream();
    let (a, b, mut c) = (stream.zeros(256 * 64)?, stream.zeros(64 * 512)?, stream.zeros(256 * 512)?);
    let plan = multiply_tiles::<true>(&a, &b, &mut c, 256, 512, 64).plan(tiles(256, 512), THREADS)?;
    assert_eq!(plan.kept_checks(), []);
    let (a, b, mut c) = (a.slice(..131 * 33), b.slice(..33 * 301), c.slice_mut(..131 * 301));
    let plan = multiply_tiles::<false>(&a, &b, &mut c, 131, 301, 33).plan(tiles(131, 301), THREADS)?;
    assert_eq!(plan.kept_checks(), []);
    Ok(())
}

#[test]
#[should_panic = "`b` needs 3 rows of 2 items"]
fn refuses_a_matrix_of_another_shape() {
    let stream = stream();
    let zeros = |len| stream.zeros(len).unwrap();
    product(&stream, &zeros(3), &zeros(5), &mut zeros(2), (1, 2, 3)).unwrap();
}

mod gpu {
    #[test]
    #[ignore = "needs a GPU"]
    fn at_scale_many_tiles_and_steps() -> warpsmith::Result<()> {
        super::check((384, 512, 160), 0)?;
        super::check((300, 516, 132), 0)?;
        super::check((301, 515, 131), 1)?;
        // More tiles down than a grid has rows.
        super::check((8_400_000, 1, 1), 0)
    }
}
