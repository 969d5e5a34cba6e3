//! The cases that need no GPU: planning a launch, a kernel's first use, and the simulator.
#![allow(clippy::redundant_closure, clippy::needless_range_loop, reason = "these forms are what is measured")]

pub mod growth;
pub mod hard;
pub mod planning;
pub mod simulator;

use std::fs;

/// As in "one core of the host (AMD EPYC 9R14)".
pub fn description() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!("one core of the host ({})", model.map_or(std::env::consts::ARCH, |(_, model)| model))
}
