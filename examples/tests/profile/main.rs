//! `Stream::profile`: its counts, its table, and its place among a stream's other work.

mod cases;
mod gpu;

use std::collections::HashMap;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};

fn simulator() -> Stream {
    Device::simulator().default_stream()
}

fn totals(cases: impl FnOnce(&Stream, cases::Run<'_>) -> Result<()>) -> Result<HashMap<String, ProfileCounts>> {
    let (stream, mut totals) = (simulator(), HashMap::new());
    cases(&stream, &mut |name, grid, block, call| {
        totals.insert(name.to_owned(), stream.profile(grid, block, call)?.total());
        Ok(())
    })?;
    Ok(totals)
}

#[test]
fn the_transposes_are_right_at_ragged_sizes() -> Result<()> {
    let stream = warpsmith_tests::stream();
    [(0, 5), (1, 1), (33, 70)].into_iter().try_for_each(|(rows, cols)| {
        cases::transposes(&stream, rows, cols, &mut |_, grid, block, call| stream.launch(grid, block, call))
    })
}

#[test]
fn tiling_coalesces_and_padding_ends_the_conflicts() -> Result<()> {
    let totals = totals(|stream, run| cases::transposes(stream, 64, 64, run))?;
    for (name, sectors, conflicts) in [("naive", 32.0, 0), ("tiled", 4.0, 128 * 31), ("padded", 4.0, 0)] {
        let total = totals[&format!("{name} 64x64")];
        let (loads, stores) = (total.global_loads, total.global_stores);
        assert_eq!((loads.requests, loads.sectors_per_request()), (128, 4.0), "{name}");
        assert_eq!((stores.sectors_per_request(), stores.fewest_per_request()), (sectors, 4.0), "{name}");
        assert_eq!((total.bank_conflicts(), total.branches.divergent), (conflicts, 0), "{name}");
    }
    Ok(())
}

#[test]
fn banks_broadcast_and_split_wide_loads() -> Result<()> {
    let totals = totals(cases::bank_patterns)?;
    for (name, passes, conflicts) in [
        ("load 1, adjacent", 1, 0),
        ("load 1, stride 32", 8, 7),
        ("load 4, same", 1, 0),
        ("load 4, stride 2", 2, 1),
        ("load 4, stride 32", 32, 31),
        ("load 8, adjacent", 2, 0),
        ("load 8, pairs", 1, 0),
        ("load 8, stride 2", 4, 2),
    ] {
        let loads = totals[name].shared_loads;
        assert_eq!((loads.requests, loads.passes, loads.conflicts), (1, passes, conflicts), "{name}");
    }
    assert_eq!(totals["atomic 4, same"].shared_atomics.passes, 32);
    Ok(())
}

static CALLS: Global<u32> = Global::new(0);

const FIRST: u32 = line!();
#[kernel]
fn mixed(input: &[f32], out: &mut [f32]) {
    let t = thread_idx().x;
    if t < 40 {
        out[2 * t] = input[t];
    }
    atomic::add(CALLS.get(), 1);
}

#[test]
fn each_line_has_its_own_counts_and_text() -> Result<()> {
    let stream = simulator();
    let (input, mut out) = (stream.zeros::<f32>(41)?, stream.zeros::<f32>(80)?);
    // The view starts four bytes into a sector, which costs each warp one more.
    let profile = stream.profile(1, 64, mixed(&input.slice(1..41), &mut out))?;
    let places: Vec<_> = profile.lines().iter().map(|line| (line.file, line.line - FIRST)).collect();
    assert_eq!(places, [4, 5, 7].map(|line| (file!(), line)));
    let [branch, copy, count] = [4, 5, 7].map(|line| FIRST + line);
    let expected = format!(
        "profile of `mixed`
    --> {}
{branch:>5} | if t < 40 {{
      |     branches        2 executed     1 divergent
{copy:>5} | out[2 * t] = input[t];
      |     global loads    2 requests   3.5 sectors each, fewest 2.5  <- 1.4x the least
      |     global stores   2 requests   5.0 sectors each, fewest 2.5  <- 2.0x the least
{count:>5} | atomic::add(CALLS.get(), 1);
      |     global atomics  2 requests   1.0 sectors each, fewest 1.0
total |
",
        file!()
    );
    // A binary that was carried away from its checkout shows the numbers alone.
    let at_hand = std::path::Path::new(env!("CARGO_MANIFEST_PATH")).exists();
    for (line, expected) in profile.to_string().lines().zip(expected.lines()) {
        assert!(line == expected || !at_hand && line.ends_with('|') && expected.starts_with(line), "{profile}");
    }
    assert_eq!(profile.to_string().lines().count(), 14);
    assert_eq!(stream.read_global(&CALLS)?, 64);
    Ok(())
}

#[kernel]
fn quads(input: &[[f32; 4]], out: &mut [[f32; 4]]) {
    out[thread_idx().x] = input[thread_idx().x];
}

#[test]
fn it_runs_in_order_and_counts_an_aligned_array_as_one_access() -> Result<()> {
    let (stream, values) = (simulator(), [[1.0, 2.0, 3.0, 4.0]; 32]);
    let (mut input, mut out) = (stream.zeros(32)?, stream.zeros(32)?);
    stream.device().new_stream()?.launch(1, 32, quads(&stream.upload(&values)?, &mut input))?;
    let loads = stream.profile(1, 32, quads(&input, &mut out))?.total().global_loads;
    assert_eq!((loads.requests, loads.sectors, loads.fewest_sectors), (1, 16, 16));
    assert_eq!(stream.download(&out)?, values);
    Ok(())
}

#[kernel]
fn chunked(input: &[f32], out: &mut [[f32; 4]]) {
    out[thread_idx().x] = input.as_chunks::<4>().0[thread_idx().x];
}

#[test]
fn it_counts_a_misaligned_array_by_its_scalars() -> Result<()> {
    let stream = simulator();
    let (input, mut out) = (stream.zeros::<f32>(129)?, stream.zeros(32)?);
    let mut loads =
        |start| stream.profile(1, 32, chunked(&input.slice(start..), &mut out)).map(|p| p.total().global_loads);
    assert_eq!((loads(0)?.requests, loads(1)?.requests), (1, 4));
    Ok(())
}

#[test]
fn faults_bad_launches_and_captures_are_errors() -> Result<()> {
    let stream = simulator();
    let (input, mut out) = (stream.zeros(32)?, stream.zeros(32)?);
    let error = stream.profile(1, 33, quads(&input, &mut out)).unwrap_err();
    assert_eq!(error.fault().map(Fault::kind), Some(FaultKind::OutOfBounds));
    stream.synchronize()?;
    let error = stream.profile(2, 32, quads(&input, &mut out)).unwrap_err();
    assert_eq!(error.fault().map(Fault::kind), Some(FaultKind::DataRace));
    assert!(matches!(stream.profile(1, 1025, quads(&input, &mut out)), Err(Error::InvalidLaunch { .. })));
    assert!(matches!(simulator().profile(1, 32, quads(&input, &mut out)), Err(Error::WrongDevice { .. })));
    let captured = stream.capture(|s| s.profile(1, 32, quads(&input, &mut out)).map(drop));
    assert!(matches!(captured, Err(Error::NotCapturable { call: "profile", .. })));
    let empty = stream.profile(0, 32, quads(&input, &mut out))?;
    assert_eq!(empty.to_string(), "profile of `quads`: no memory requests and no branches");
    Ok(())
}

#[test]
fn the_counts_are_of_the_code_that_a_gpu_would_run() -> Result<()> {
    #[kernel]
    fn bump(narrow: &[u32], out: &mut [u32]) {
        let t = thread_idx().x;
        // In blocks of 32, a GPU's code has neither the load nor the branch.
        let loaded = narrow[t];
        if block_dim().x < 32 {
            out[t] = loaded;
        }
        out[t] += 1;
    }

    let stream = simulator();
    let (narrow, mut out) = (stream.zeros(32)?, stream.zeros(32)?);
    let total = stream.profile(1, 32, bump(&narrow, &mut out))?.total();
    assert_eq!((total.global_loads.requests, total.branches.executed), (1, 0));
    assert_eq!(stream.download(&out)?, [1; 32], "the launch takes effect once");
    Ok(())
}
