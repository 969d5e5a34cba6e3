//! Reports of registers, memory, spills and occupancy.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::{device, stream};

/// Keeps `N` values live through a loop, so that it wants over `N` registers.
#[kernel]
fn hungry<const N: usize>(data: &mut [f32], rounds: u32, shared_len: usize) {
    let staging = shared![f32; shared_len];
    let t = thread_idx().x;
    let mut live = [0.0f32; N];
    #[unroll]
    for i in 0..N {
        live[i] = data[t * N + i];
    }
    for _ in 0..rounds {
        #[unroll]
        for i in 0..N {
            live[i] = live[i].mul_add(live[(i + 7) % N], 1.0);
        }
    }
    #[unroll]
    for i in 0..N {
        data[t * N + i] = live[i];
    }
    if t == 0 {
        staging[0] = live[0];
        data[0] = staging[rounds as usize % shared_len];
    }
}

#[kernel]
fn look_up(data: &mut [u32]) {
    let mut table = [0u32; 100];
    for i in 0..data.len() {
        table[data[i] as usize % 100] += 1;
    }
    data[0] = table[data[1] as usize % 100];
}

fn report<const N: usize>(block: usize, shared_len: usize, architecture: &str) -> Result<ResourceReport> {
    hungry::<N>(&mut stream().zeros(1024 * N)?, 3, shared_len).plan(1, block)?.report(architecture)
}

#[test]
#[ignore = "needs NVRTC"]
fn a_light_kernel_fills_the_multiprocessor() -> Result<()> {
    let stream = stream();
    let mut data = stream.zeros(1024)?;
    // ANCHOR: report
    let report = hungry::<4>(&mut data, 3, 100).plan(1, 256)?.report("sm_90")?;
    println!("{report}");
    assert_eq!(report.spill_store_bytes, 0);
    // ANCHOR_END: report
    assert!((5..=24).contains(&report.registers), "{report}");
    // The book shows NVRTC 13.0's count of registers, and another version's may differ.
    let registers = format!(" {} a thread", report.registers);
    let expected = include_str!("resources.txt").trim_end().replacen(" 13 a thread", &registers, 1);
    assert_eq!(report.to_string(), expected);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn registers_limit_a_small_block_and_spill_in_a_large_one() -> Result<()> {
    let small = report::<80>(128, 1, "sm_90")?;
    assert!(small.registers > 80 && small.spill_store_bytes == 0 && small.local_bytes == 0, "{small}");
    assert_eq!(small.limited_by, [OccupancyLimit::Registers]);
    let large = report::<80>(1024, 1, "sm_90")?;
    assert!(large.registers <= 64 && large.local_bytes >= 4 * (80 - 64), "{large}");
    assert!(large.spill_store_bytes > 0 && large.spill_load_bytes > 0, "{large}");
    assert!(large.to_string().contains(&format!("{} bytes stored", large.spill_store_bytes)), "{large}");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn an_array_indexed_by_data_is_local_memory_but_no_spill() -> Result<()> {
    let report = look_up(&mut stream().zeros(8)?).plan(1, 1)?.report("sm_90")?;
    assert!(report.local_bytes >= 400 && report.spill_store_bytes == 0, "{report}");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn each_architecture_has_its_own_shared_memory() -> Result<()> {
    for (architecture, blocks) in [("sm_90a", 2), ("sm_80", 1), ("sm_86", 0)] {
        let report = report::<4>(32, 100 << 8, architecture)?;
        assert_eq!((report.shared_bytes, report.occupancy.blocks_per_multiprocessor), (100 << 10, blocks));
        assert_eq!(report.limited_by, [OccupancyLimit::SharedMemory]);
        assert_eq!(report.to_string().contains("does not fit"), blocks == 0, "{report}");
    }
    assert!(matches!(report::<4>(32, 1, "hopper"), Err(Error::InvalidTarget { .. })));
    Ok(())
}

/// The cache's folder is chosen once in a process, so this runs another test in new ones.
#[test]
#[ignore = "needs NVRTC"]
fn a_report_survives_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.args(["--ignored", "--exact", "compilation::resources::a_light_kernel_fills_the_multiprocessor"]);
        let output = test.env("WARPSMITH_CACHE", folder.path()).env("WARPSMITH_DEVICE", "sim").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        let paths = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        let entries = paths.filter(|path| path.extension().is_some_and(|extension| extension == "kernel"));
        entries.map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>()
    };
    let first = run();
    assert_eq!(first.len(), 1);
    // The entry holds ptxas's own time, so a second compilation would change it.
    assert_eq!(run(), first);
}

mod gpu {
    use super::*;

    fn agrees<const N: usize>(shapes: &[(usize, usize)]) -> Result<()> {
        let (major, minor) = device().info().compute_capability.expect("a GPU");
        let mut data = stream().zeros(1024 * N)?;
        for &(block, shared_len) in shapes {
            let call = hungry::<N>(&mut data, 3, shared_len);
            let report = call.plan(1, block)?.report(&format!("sm_{major}{minor}"))?;
            assert_eq!(report.occupancy, device().occupancy(1, block, &call)?, "{report}");
        }
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn occupancy_is_the_drivers() -> Result<()> {
        agrees::<4>(&[(32, 1), (65, 1), (768, 1), (32, 2000), (32, 14 << 10), (32, (14 << 10) + 4)])?;
        agrees::<28>(&[(32, 1), (96, 1), (256, 1)])?;
        agrees::<80>(&[(32, 1), (96, 1), (160, 1), (1024, 1)])
    }
}
