//! The profile against Nsight Compute's counters for the same launches.

use std::collections::HashMap;
use std::env;
use std::process::Command;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};

use crate::cases::{self, Run};

const LOADS: [&str; 2] =
    ["l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"];
const STORES: [&str; 2] =
    ["l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"];
/// Worked out from each instruction's addresses. Their difference is the conflicts.
const WAVEFRONTS: [&str; 2] = ["memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"];
/// This also counts waits for other users of the cache, so it is shown but not compared.
const STALLS: &str = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";

fn all_cases(stream: &Stream, run: Run<'_>) -> Result<()> {
    cases::transposes(stream, 1024, 1024, run)?;
    cases::transposes(stream, 250, 333, run)?;
    cases::bank_patterns(stream, run)
}

/// The metrics of each launch of the test below.
fn ncu() -> Vec<HashMap<String, String>> {
    let metrics = [&LOADS[..], &STORES, &WAVEFRONTS, &[STALLS]].concat().join(",");
    let output = Command::new("ncu")
        .args(["--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base", "--metrics", &metrics])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "gpu::the_cases_run"])
        .output()
        .expect("ncu is on PATH");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    let mut rows = text.lines().filter_map(|line| Some(line.strip_prefix('"')?.strip_suffix('"')?.split("\",\"")));
    let names = rows.next().unwrap_or_else(|| panic!("ncu printed no table: {text}"));
    // The second row holds the units.
    rows.skip(1).map(|row| names.clone().map(str::to_owned).zip(row.map(|v| v.replace(',', ""))).collect()).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn the_cases_run() -> Result<()> {
    let stream = Device::cuda(0)?.default_stream();
    all_cases(&stream, &mut |_, grid, block, call| stream.launch(grid, block, call))
}

#[test]
#[ignore = "needs a GPU and ncu"]
fn the_profile_agrees_with_ncu() -> Result<()> {
    let (stream, mut profiles) = (Device::simulator().default_stream(), Vec::new());
    all_cases(&stream, &mut |name, grid, block, call| {
        profiles.push((name.to_owned(), stream.profile(grid, block, call)?.total()));
        Ok(())
    })?;
    let measured = ncu();
    assert_eq!(measured.len(), profiles.len());

    println!("profile = ncu, for [requests, sectors] of loads and of stores, and [passes, conflicts] in shared memory");
    let mut wrong = Vec::new();
    for ((name, total), metrics) in profiles.iter().zip(&measured) {
        let metric = |name: &str| metrics[name].parse::<f64>().expect(name) as u64;
        let [loads, stores] = [total.global_loads, total.global_stores].map(|c| [c.requests, c.sectors]);
        let passes = total.shared_loads.passes + total.shared_stores.passes + total.shared_atomics.passes;
        let (shared, [wavefronts, ideal]) = ([passes, total.bank_conflicts()], WAVEFRONTS.map(metric));
        let theirs = [LOADS.map(metric), STORES.map(metric), [wavefronts, wavefronts - ideal]];
        let [their_loads, their_stores, their_shared] = theirs;
        println!(
            "{name:<24} {loads:?} = {their_loads:?}  {stores:?} = {their_stores:?}  {shared:?} = {their_shared:?}  \
             with stalls {}",
            metric(STALLS)
        );
        if [loads, stores, shared] != theirs {
            wrong.push(name);
        }
    }
    assert!(wrong.is_empty(), "the profile differs from ncu for {wrong:?}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_refuses_to_profile_and_runs_nothing() -> Result<()> {
    let stream = Device::cuda(0)?.default_stream();
    let (at, mut out) = (stream.zeros::<u32>(32)?, stream.upload(&[7u32; 32])?);
    let error = stream.profile(1, 32, cases::gather(&at, &mut out)).unwrap_err();
    assert!(matches!(error, Error::NeedsSimulator { call: "profile", .. }), "{error}");
    assert!(error.to_string().contains("Device::simulator()"), "{error}");
    assert_eq!(stream.download(&out)?, [7; 32]);
    Ok(())
}
