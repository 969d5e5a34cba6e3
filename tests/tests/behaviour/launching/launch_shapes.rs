//! A kernel that declares its block runs with that block, or not at all. For any other, `launch_over` finds one.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

#[device]
fn report(out: &mut [usize]) {
    if global_idx() == (Dim3 { x: 0, y: 0, z: 0 }) {
        let (block, grid) = (block_dim(), grid_dim());
        out.copy_from_slice(&[block.x, block.y, block.z, grid.x, grid.y, grid.z]);
    }
}

#[kernel(block = (32, 8), min_blocks = 2)]
fn tiled(out: &mut [usize]) {
    report(out);
}

#[test]
fn launch_over_uses_the_declared_block() -> Result<()> {
    const CUBE: Dim3 = Dim3 { x: 2, y: 3, z: 4 };
    #[kernel(fast_math, block = CUBE)]
    fn cube(out: &mut [usize]) {
        report(out);
    }
    #[allow(clippy::extra_unused_type_parameters, reason = "the block's shape uses it")]
    #[kernel(block = (N * 2, size_of::<T>(), 1), min_blocks = N / 4)]
    fn generic<T: Element, const N: usize>(out: &mut [usize]) {
        report(out);
    }
    macro_rules! doubled {
        ($threads:expr) => {
            #[kernel(block = $threads * 2)]
            fn doubled(out: &mut [usize]) {
                report(out);
            }
        };
    }
    doubled!(3 + 4);

    let stream = stream();
    let mut out = stream.zeros(6)?;
    stream.launch_over((33, 17), tiled(&mut out))?;
    assert_eq!(stream.download(&out)?, [32, 8, 1, 2, 3, 1]);
    stream.launch_over(5, cube(&mut out))?;
    assert_eq!(stream.download(&out)?, [2, 3, 4, 3, 1, 1]);
    stream.launch_over(20, generic::<u16, 4>(&mut out))?;
    assert_eq!(stream.download(&out)?, [8, 2, 1, 3, 1, 1]);
    stream.launch_over(20, generic::<u32, 8>(&mut out))?;
    assert_eq!(stream.download(&out)?, [16, 4, 1, 2, 1, 1]);
    stream.launch_over(20, doubled(&mut out))?;
    assert_eq!(stream.download(&out)?, [14, 1, 1, 2, 1, 1]);
    Ok(())
}

#[test]
fn an_extent_too_tall_for_the_usual_block_gets_another() -> Result<()> {
    #[kernel]
    fn any_block() {}
    for (extent, block) in [((300, 524_280, 1), "(32, 8, 1)"), ((300, 524_281, 1), "(16, 16, 1)")] {
        assert!(any_block().plan_over(extent)?.cuda_source().contains(&format!("blocks of {block}")));
    }
    any_block().plan_over((300, 300, 4_000_000)).map(drop)
}

#[test]
fn another_block_is_refused() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(6)?;
    for (x, y) in [(256, 1), (8, 32)] {
        let error = stream.launch(1, (x, y), tiled(&mut out)).unwrap_err();
        assert!(matches!(error, Error::InvalidLaunch { .. }), "{error}");
        assert!(error.to_string().contains(&format!("(32, 8, 1), and was given ({x}, {y}, 1)")), "{error}");
        assert!(tiled(&mut out).plan(1, (x, y)).is_err());
    }
    assert_eq!(stream.download(&out)?, [0; 6]);
    stream.launch(1, (32, 8, 1), tiled(&mut out))?;
    assert_eq!(stream.download(&out)?, [32, 8, 1, 1, 1, 1]);
    Ok(())
}

#[test]
fn min_blocks_reaches_the_launch_bounds() -> Result<()> {
    #[kernel(min_blocks = 4)]
    fn any_block() {}
    let source = tiled(&mut stream().zeros(6)?).plan_over(1)?.cuda_source();
    assert!(source.contains("__launch_bounds__(256, 2)"), "{source}");
    assert!(any_block().plan(1, 96)?.cuda_source().contains("__launch_bounds__(96, 4)"));
    Ok(())
}
