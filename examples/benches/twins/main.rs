//! Times warpsmith kernels beside their CUDA C twins, on GPU 0. Needs `nvcc`.
//!
//!     cargo bench --bench twins -- [--out=FOLDER] [FILTER]...
//!
//! The book's tables and chart go into `FOLDER`.
//!
//! To add an everyday kernel, describe it in `src/cases.rs` and name its twin in `plain.rs`. For any other case, write a
//! function like those in `collectives.rs` and name it in [`CASES`].

mod bench;
mod collectives;
mod data;
mod first_launch;
mod gallery;
mod launch;
mod nvcc;
mod plain;
mod raw;
mod steps;
mod timing;
mod transfer;
mod twin;

use std::path::Path;
use std::process::ExitCode;
use std::{fs, thread};

use bench::Bench;
use timing::Comparison;
use warpsmith_examples::cases;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Case = (&'static str, fn(&Bench) -> Result<Comparison>);

const CASES: &[Case] = &[
    ("collectives/warp_f32", collectives::warp_f32),
    ("collectives/warp_u32", collectives::warp_u32),
    ("collectives/block_f32", collectives::block_f32),
    ("collectives/block_u32", collectives::block_u32),
    ("first_launch/cold", first_launch::cold),
    ("first_launch/warm", first_launch::warm),
    ("launch/one_stream", launch::one_stream),
    ("launch/four_streams", launch::four_streams),
    ("launch/checked", launch::checked),
    ("pinned/upload", transfer::upload),
    ("pinned/download", transfer::download),
    ("pipeline/three_streams", transfer::pipeline),
    ("pipeline/against_one", transfer::pipeline_against_one_stream),
];

fn main() -> ExitCode {
    if let Err(error) = first_launch::child().unwrap_or_else(run) {
        eprintln!("twins: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run() -> Result<()> {
    let (flags, filters): (Vec<String>, Vec<String>) =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).partition(|arg| arg.starts_with('-'));
    let mut everyday: Vec<_> = cases::all()
        .flat_map(|case| case.timed.iter().map(move |(end, size)| (format!("plain/{}{end}", case.name), case, *size)))
        .collect();
    let others = CASES.iter().map(|case| case.0).chain(gallery::cases().map(|case| case.name));
    let others = others.chain(steps::ALL.iter().map(|step| step.name));
    let all: Vec<&str> = everyday.iter().map(|case| case.0.as_str()).chain(others).collect();
    let names = all.join(", ");
    // `cargo bench` passes this flag. `cargo test --all-targets` does not, and must work without a GPU.
    if !flags.iter().any(|flag| flag == "--bench") {
        eprintln!("twins: nothing is timed without --bench. The cases are {names}.");
        return Ok(());
    }
    if let Some(filter) = filters.iter().find(|filter| !all.iter().any(|name| name.contains(*filter))) {
        return Err(format!("no case has {filter:?} in its name. The cases are {names}.").into());
    }

    let folder = flags.iter().find_map(|flag| flag.strip_prefix("--out=")).map(Path::new);
    if flags.iter().any(|flag| flag == "--out" || flag == "--out=") {
        return Err("--out needs a folder, as in --out=figures".into());
    }
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?;
    }

    let bench = Bench::new()?;
    println!("{}", bench.description());
    println!("{}\n", timing::method());
    println!(
        "{:<28} {:>12} {:>7} {:>12} {:>7} {:>7}",
        "case", "warpsmith ms", "spread", "baseline ms", "spread", "ratio"
    );
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    everyday.retain(|case| wanted(&case.0));
    let mut ratios = Vec::new();
    // All the building is done at once, and before any timing.
    let twins = thread::scope(|scope| {
        if gallery::cases().any(|case| wanted(case.name) && case.peer == gallery::CUB) {
            scope.spawn(|| bench.cub().is_ok());
        }
        (!everyday.is_empty()).then(|| plain::Twins::build(&bench)).transpose()
    })?;
    if let Some(twins) = twins {
        for (name, case, size) in &everyday {
            ratios.extend(
                print_row(name, twins.compare(&bench, case, *size)).map(|times| (times.ratio(), name.as_str())),
            );
        }
    }
    let mut failures = everyday.len() - ratios.len();
    for (name, case) in CASES.iter().filter(|case| wanted(case.0)) {
        failures += usize::from(print_row(name, case(&bench)).is_none());
    }
    let mut measured = Vec::new();
    for case in gallery::cases().filter(|case| wanted(case.name)) {
        match print_row(case.name, (case.compare)(&bench)) {
            Some(times) => measured.push(gallery::Measured { case, times }),
            None => failures += 1,
        }
    }
    let mut timed_steps = Vec::new();
    for step in steps::ALL.iter().filter(|step| wanted(step.name)) {
        match print_row(step.name, steps::against_a_copy(&bench, step.launch)) {
            Some(times) => timed_steps.push((step, times)),
            None => failures += 1,
        }
    }
    if let Some(folder) = folder.filter(|_| !timed_steps.is_empty()) {
        steps::write_table(&bench, &timed_steps, folder)?;
    }
    if let Some((worst, name)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\n{} plain cases: geometric mean {mean:.3}; worst {worst:.3} ({name})", ratios.len());
    }
    if !measured.is_empty() {
        gallery::report(&bench, &measured, folder)?;
    }
    if failures > 0 { Err(format!("{failures} of the cases failed").into()) } else { Ok(()) }
}

/// Returns the times, unless the case failed.
fn print_row(name: &str, result: Result<Comparison>) -> Option<Comparison> {
    let times = result.inspect_err(|error| println!("{name:<28} FAILED: {error}")).ok()?;
    let (Comparison { ours, twin }, ratio) = (&times, times.ratio());
    println!(
        "{name:<28} {:>12.4} {:>6.1}% {:>12.4} {:>6.1}% {ratio:>7.3}",
        ours.median_ms,
        ours.spread * 100.0,
        twin.median_ms,
        twin.spread * 100.0,
    );
    Some(times)
}
