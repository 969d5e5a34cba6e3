//! Hopper's `wgmma` through inline PTX. Other GPUs lack it, so on their machines the simulator runs the Rust bodies.

use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::{Error, Plan, Result};
use warpsmith_tests::{device, stream};

use super::machine_code::{count, instructions};

/// Rows of 64 numbers, in `wgmma`'s 128-byte swizzle.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(1024))]
struct Tile<const ROWS: usize> {
    rows: [[bf16; 64]; ROWS],
}

/// Where column `k` lies in its row.
#[device]
fn swizzled(row: usize, k: usize) -> usize {
    k ^ (row % 8 * 8)
}

/// The row and the column of the product that this thread's sum number `i` is for.
#[device]
fn place(i: usize) -> (usize, usize) {
    let t = thread_idx().x;
    (t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8, i / 4 * 8 + t % 4 * 2 + i % 2)
}

/// Adds the products of the 16 columns from `first` on.
#[device]
fn add_products(sums: &mut [f32], a: &[[bf16; 64]], b: &[[bf16; 64]], first: usize) {
    for (i, sum) in sums.iter_mut().enumerate() {
        let (row, column) = place(i);
        for k in first..first + 16 {
            *sum += a[row][swizzled(row, k)].to_f32() * b[column][swizzled(column, k)].to_f32();
        }
    }
}

/// The tile's address, with 1,024 bytes from one group of eight rows to the next, and the 128-byte swizzle.
#[device(ptx = ".reg .u64 s; cvta.to.shared.u64 s, {tile}; and.b64 s, s, 0x3FFFF; shr.u64 s, s, 4;
    or.b64 {return}, s, 0x4000004000010000;")]
unsafe fn descriptor<const ROWS: usize>(tile: &[[bf16; 64]; ROWS]) -> u64 {
    let _ = tile;
    0
}

/// Lets `wgmma` see what this thread has stored in shared memory.
#[device(ptx = "fence.proxy.async.shared::cta;")]
unsafe fn publish() {}

/// Defines a kernel whose block multiplies 64 rows of `a` by `$columns` rows of `b`, from the functions in scope.
macro_rules! product {
    ($columns:literal, $sums:literal) => {
        #[kernel(block = 128)]
        pub fn product(a: &[[bf16; 64]], b: &[[bf16; 64]], out: &mut [[f32; $columns]; 64]) {
            let (left, right, t) = (shared![Tile<64>], shared![Tile<$columns>], thread_idx().x);
            let mut sums = [0.0; $sums];
            for step in 0..a.len() / 64 {
                sync_threads();
                for i in (t..$columns * 64).step_by(128) {
                    let (row, k) = (i / 64, i % 64);
                    right.rows[row][swizzled(row, k)] = b[step * $columns + row][k];
                    if row < 64 {
                        left.rows[row][swizzled(row, k)] = a[step * 64 + row][k];
                    }
                }
                // SAFETY: the whole block makes these calls, and leaves the tiles and the sums alone until `finish`.
                unsafe {
                    publish();
                    sync_threads();
                    let tiles = (descriptor(&left.rows), descriptor(&right.rows));
                    begin(&mut sums);
                    #[unroll]
                    for j in 0..4 {
                        // An overflow check here would be a branch between two products.
                        let at = (tiles.0.wrapping_add(2 * j), tiles.1.wrapping_add(2 * j));
                        multiply(&mut sums, at, &left.rows, &right.rows, 16 * j as usize);
                    }
                    finish(&mut sums);
                }
            }
            #[unroll]
            for i in 0..$sums {
                let (row, column) = place(i);
                out[row][column] = sums[i];
            }
        }
    };
}

mod narrow {
    use super::*;

    // ANCHOR: listing
    #[device(ptx = "wgmma.fence.sync.aligned;", in_out(_sums))]
    unsafe fn begin(_sums: &mut [f32; 32]) {}

    /// The text finds the tiles by their descriptors, and the body by `a`, `b` and the first column `k`.
    #[device(
        ptx = "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {sums}, {at.0}, {at.1}, 1, 1, 1, 0, 0;",
        in_out(sums)
    )]
    unsafe fn multiply(sums: &mut [f32; 32], at: (u64, u64), a: &[[bf16; 64]; 64], b: &[[bf16; 64]; 64], k: usize) {
        let _ = at;
        add_products(sums, a, b, k);
    }

    #[device(ptx = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", in_out(_sums))]
    unsafe fn finish(_sums: &mut [f32; 32]) {}
    // ANCHOR_END: listing

    product!(64, 32);
}

mod wide {
    use super::*;

    #[device(ptx = "wgmma.fence.sync.aligned;", in_out(_sums))]
    unsafe fn begin(_sums: &mut [f32; 128]) {}

    #[device(
        ptx = "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {sums}, {at.0}, {at.1}, 1, 1, 1, 0, 0;",
        in_out(sums)
    )]
    unsafe fn multiply(sums: &mut [f32; 128], at: (u64, u64), a: &[[bf16; 64]; 64], b: &[[bf16; 64]; 256], k: usize) {
        let _ = at;
        add_products(sums, a, b, k);
    }

    #[device(ptx = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", in_out(_sums))]
    unsafe fn finish(_sums: &mut [f32; 128]) {}

    product!(256, 128);
}

/// Launches `$kernel` on small integers, whose sums are exact in any order.
macro_rules! check_product {
    ($kernel:path, $columns:literal, $steps:literal) => {{
        let is_hopper = device().info().compute_capability == Some((9, 0));
        let stream = if is_hopper { stream() } else { Device::simulator().default_stream() };
        let mut random = fastrand::Rng::with_seed(1);
        let mut rows = |count: usize| -> Vec<[bf16; 64]> {
            (0..count * $steps).map(|_| std::array::from_fn(|_| bf16::from(random.i8(-8..=8)))).collect()
        };
        let (a, b, mut out) = (rows(64), rows($columns), stream.zeros(1)?);
        stream.launch(1, 128, $kernel(&stream.upload(&a)?, &stream.upload(&b)?, &mut out))?;
        for (row, found) in stream.download(&out)?[0].iter().enumerate() {
            for (column, &found) in found.iter().enumerate() {
                let pairs = (0..$steps).flat_map(|step| a[step * 64 + row].iter().zip(&b[step * $columns + column]));
                assert_eq!(found, pairs.map(|(a, b)| a.to_f32() * b.to_f32()).sum::<f32>(), "at ({row}, {column})");
            }
        }
        Ok(())
    }};
}

#[test]
fn sums_stay_in_their_registers_from_step_to_step() -> Result<()> {
    check_product!(narrow::product, 64, 2)
}

#[test]
fn the_widest_product_has_128_sums() -> Result<()> {
    check_product!(wide::product, 256, 1)
}

fn plans() -> Result<[Plan; 2]> {
    let stream = Device::simulator().default_stream();
    let (a, b) = (stream.zeros(64 * 8)?, stream.zeros(256 * 8)?);
    let narrow = narrow::product(&a, &b, &mut stream.zeros(1)?).plan(1, 128)?;
    Ok([narrow, wide::product(&a, &b, &mut stream.zeros(1)?).plan(1, 128)?])
}

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn four_products_issue_back_to_back() -> Result<()> {
    for plan in plans()? {
        assert!(plan.cuda_source().contains("__align__(1024)"), "{}", plan.cuda_source());
        assert_eq!(plan.report("sm_90a")?.local_bytes, 0);
        let code = instructions(&plan, "sm_90a")?;
        let listing = code.join("\n");
        // Where ptxas cannot keep products together, each has a fence of its own.
        let fences = count(&code, "WARPGROUP.ARRIVE");
        assert!(fences > 0 && count(&code, "HGMMA") == 4 * fences, "{listing}");
        let from_each_fence = code.split(|instruction| instruction.contains("WARPGROUP.ARRIVE")).skip(1);
        for instructions in from_each_fence {
            let end = instructions.iter().position(|instruction| instruction.contains("WARPGROUP.DEPBAR"));
            let step = &instructions[..end.expect("a wait")];
            let copies = count(step, "MOV R") + count(step, "MOV.U32 R");
            assert_eq!((count(step, "HGMMA"), copies), (4, 0), "{listing}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn another_gpu_lacks_the_instruction() -> Result<()> {
    let error = plans()?[0].compile("sm_80").unwrap_err();
    assert!(matches!(error, Error::InvalidPtx { .. }) && error.to_string().contains("wgmma"), "{error}");
    Ok(())
}
