//! Each limit, just inside and just outside.

use std::sync::Arc;

use super::*;
use crate::ir::*;
use crate::request::*;
use crate::target::*;

fn builder() -> Builder {
    Builder::new("k", Loc { file: "k.rs", line: 7, column: 1, function: "k", caller: None }, Options::default())
}

fn bytes(len: u64) -> Layout {
    Layout::Array(Layout::Scalar(Scalar::U8).into(), len)
}

fn constant(n: i128) -> Formula {
    Formula::Const(Const::integer(Scalar::U64, n))
}

fn plan(k: &Builder, grid: [usize; 3], block: [usize; 3], words: &[u64], lens: &[u64]) -> Result<Launch, String> {
    let views: Vec<_> = lens.iter().map(|&len| ViewShape { len, address: 0 }).collect();
    let planned = Planner::new(Arc::new(k.kernel.clone()))
        .plan(&Request { config: Config { grid, block }, words, views: &views }, &Target::HOPPER);
    planned.map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(planned: Result<Launch, String>, text: &str) {
    let error = planned.unwrap_err();
    assert!(error.contains(text), "{error}");
}

#[test]
fn grids_and_blocks() {
    let shape = |grid, block| plan(&builder(), grid, block, &[], &[]);
    assert_eq!(
        shape([(1 << 31) - 1, 65_535, 65_535], [16, 1, 64]).unwrap().config.grid,
        [(1 << 31) - 1, 65_535, 65_535]
    );
    assert!(shape([5, 0, 1 << 40], [1; 3]).unwrap().config.is_empty());
    assert_refused(shape([1; 3], [1025, 1, 1]), "1025 threads, and the limit is 1024");
    assert_refused(shape([1; 3], [usize::MAX; 3]), "the limit is 1024");
    assert_refused(shape([1; 3], [1, 1, 65]), "65 threads along z, and the limit along z is 64");
    assert_refused(shape([1; 3], [32, 0, 1]), "has no threads");
    assert_refused(shape([1, 65_536, 1], [1; 3]), "65536 blocks along y, and the limit along y is 65535");
    assert_refused(shape([1 << 32, 1, 1], [1; 3]), "4294967296 blocks along x");
}

#[test]
fn a_cover_is_a_valid_launch_with_no_spare_block() {
    let planner = Planner::new(Arc::new(builder().kernel));
    let sizes = [0, 1, 2, 3, 31, 33, 257, 5000];
    for extent in sizes.map(|x| sizes.map(|y| sizes.map(|z| [x, y, z]))).as_flattened().as_flattened() {
        let Config { grid, block } = planner.cover(*extent);
        let launch =
            planner.plan(&Request { config: Config { grid, block }, words: &[], views: &[] }, &Target::HOPPER).unwrap();
        assert_eq!(launch.config.is_empty(), extent.contains(&0));
        assert_eq!(block.iter().product::<usize>() % 32, 0);
        assert!((0..3).all(|axis| (extent[axis]..extent[axis] + block[axis]).contains(&(grid[axis] * block[axis]))));
    }
}

#[test]
fn an_extent_is_refused_only_if_no_block_covers_it() {
    let planner = Planner::new(Arc::new(builder().kernel));
    let cover = |extent| {
        let Config { grid, block } = planner.cover(extent);
        planner
            .plan(&Request { config: Config { grid, block }, words: &[], views: &[] }, &Target::HOPPER)
            .map(|_| (grid, block))
    };
    assert_eq!(cover([300, 524_280, 1]).unwrap().1, [32, 8, 1]);
    assert_eq!(cover([300, 524_281, 1]).unwrap().1, [16, 16, 1]);
    assert_eq!(cover([1, 65_535 * 300, 65_535 * 3]).unwrap().1, [1, 320, 3]);
    assert!(cover([usize::MAX; 3]).is_err());

    // Each extent needs a block of at least `sides`, either only just or with nothing to spare.
    let sides = [1, 2, 3, 9, 31, 33, 64, 65, 257, 341, 1024, 1025];
    for sides in sides.map(|x| sides.map(|y| sides.map(|z| [x, y, z]))).as_flattened().as_flattened() {
        let full = [0, 1, 2].map(|axis| sides[axis] * Target::HOPPER.limits.grid[axis]);
        for extent in [full, [0, 1, 2].map(|axis| full[axis] - Target::HOPPER.limits.grid[axis] + 1)] {
            let covered = cover(extent);
            assert_eq!(covered.is_ok(), sides.iter().product::<usize>() <= 1024 && sides[2] <= 64, "{extent:?}");
            if let Ok((grid, block)) = covered {
                assert!((0..3).all(|axis| grid[axis] * block[axis] >= extent[axis]), "{extent:?}");
            }
        }
    }
}

#[test]
fn shared_regions_are_aligned_added_and_limited() {
    let mut k = builder();
    let (n, d) = (k.value(Scalar::U64, None), k.value(Scalar::U64, None));
    k.kernel.params.extend([Param::Scalar(n), Param::Scalar(d)]);
    let quotient = Formula::Binary(Binary::Div, Formula::Param(n).into(), Formula::Param(d).into());
    let lens = vec![quotient, Formula::BlockDim(Axis::Y)];
    let doubles = k.region(None, Layout::Scalar(Scalar::F64), RegionKind::Shared { lens });
    let three = k.region(None, Layout::Scalar(Scalar::U8), RegionKind::Shared { lens: vec![constant(3)] });
    let sized = |n, d| plan(&k, [1; 3], [1, 2, 1], &[n, d], &[]);

    let shared = sized(8, 2).unwrap().shared;
    let placed: Vec<_> = shared.regions().iter().map(|placed| (placed.region, placed.offset, placed.len)).collect();
    assert_eq!((placed, shared.bytes), (vec![(three, 0, 3), (doubles, 16, 4)], 48));
    assert_eq!(shared_offsets(&k.kernel), [(three, SharedOffset::Fixed(0)), (doubles, SharedOffset::Fixed(16))]);
    assert_eq!(sized(8, 0).unwrap().shared.bytes, 32);
    assert_eq!(sized(227 * 128 - 2, 1).unwrap().shared.bytes, 227 * 1024);
    assert_refused(sized(227 * 128, 1), "232464 bytes of shared memory per block, and the limit is 232448");
    assert_refused(sized(1 << 61, 1), "at k.rs:7, has 2305843009213693952 elements");
}

#[test]
fn many_regions_and_long_formulas() {
    let mut k = builder();
    let double = |x: Arc<Formula>, _| Arc::new(Formula::Binary(Binary::Add, Arc::clone(&x), x));
    let huge = (0..60).fold(Arc::new(Formula::GridDim(Axis::X)), double);
    let len = Formula::Binary(Binary::Shr, huge, constant(60).into());
    for _ in 0..20 {
        k.region(None, bytes(1), RegionKind::Shared { lens: vec![len.clone()] });
    }
    assert_eq!(plan(&k, [3, 1, 1], [1; 3], &[], &[]).unwrap().shared.bytes, 19 * 16 + 3);
}

#[test]
fn parameters_and_local_memory() {
    let with_array = |len| {
        let mut k = builder();
        let array = k.region(None, bytes(len), RegionKind::Argument);
        k.kernel.params.push(Param::Array(array));
        plan(&k, [1; 3], [1; 3], &vec![0; len as usize], &[])
    };
    assert!(with_array(32_744).is_ok());
    assert_refused(with_array(32_745), "take 32768 bytes, and the limit is 32764");

    let mut k = builder();
    let single = k.region(Some("total".into()), bytes(1), RegionKind::Buffer { writable: true });
    k.kernel.params.push(Param::Single(single));
    let local = k.region(None, bytes(512 * 1024 + 1), RegionKind::Local);
    assert!(plan(&k, [1; 3], [1; 3], &[], &[1]).is_ok(), "a region that nothing uses takes no memory");
    assert_refused(plan(&k, [1; 3], [1; 3], &[], &[0]), "`total` refers to exactly 1 element, and its argument has 0");
    k.op(Op::Address(local));
    assert_refused(plan(&k, [1; 3], [1; 3], &[], &[1]), "524289 bytes of local memory");
}

#[test]
fn an_unchecked_access_is_not_a_kept_check() {
    let mut k = builder();
    for kind in [SiteKind::UncheckedBounds, SiteKind::Bounds] {
        let site = k.site(kind, Arc::new(|_| String::new()));
        let ok = k.load(Scalar::Bool, Operand::Const(Const::zero(Scalar::Ptr)));
        k.push(StmtKind::Check { ok, site, args: Vec::new() });
    }
    let variant = Planner::new(Arc::new(k.kernel)).general([1; 3], &Target::HOPPER);
    let kept: Vec<_> = kept_checks(&variant.code(), variant, None).iter().map(KeptCheck::to_string).collect();
    assert_eq!(kept, ["k.rs:7: the index is not known to be in bounds"]);
}
