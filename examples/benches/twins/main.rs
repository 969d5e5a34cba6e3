//! Times warpsmith kernels beside their CUDA C twins, on GPU 0. Needs `nvcc`.
//!
//!     cargo bench --bench twins -- [FILTER]...
//!
//! To add a case, write a function like those in `plain.rs` and name it in [`CASES`].

mod bench;
mod collectives;
mod data;
mod first_launch;
mod launch;
mod nvcc;
mod plain;
mod raw;
mod timing;
mod transfer;
mod twin;

use std::process::ExitCode;

use bench::Bench;
use timing::Comparison;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Case = (&'static str, fn(&Bench) -> Result<Comparison>);

const CASES: &[Case] = &[
    ("plain/vector_add", plain::vector_add),
    ("plain/tree_sum", plain::tree_sum),
    ("plain/histogram", plain::histogram),
    ("collectives/warp_f32", collectives::warp_f32),
    ("collectives/warp_u32", collectives::warp_u32),
    ("collectives/block_f32", collectives::block_f32),
    ("collectives/block_u32", collectives::block_u32),
    ("first_launch/cold", first_launch::cold),
    ("first_launch/warm", first_launch::warm),
    ("launch/one_stream", launch::one_stream),
    ("launch/four_streams", launch::four_streams),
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
    let names = CASES.iter().map(|case| case.0).collect::<Vec<_>>().join(", ");
    // `cargo bench` passes this flag. `cargo test --all-targets` does not, and must work without a GPU.
    if !flags.iter().any(|flag| flag == "--bench") {
        eprintln!("twins: nothing is timed without --bench. The cases are {names}.");
        return Ok(());
    }
    if let Some(filter) = filters.iter().find(|filter| !CASES.iter().any(|case| case.0.contains(*filter))) {
        return Err(format!("no case has {filter:?} in its name. The cases are {names}.").into());
    }

    let bench = Bench::new()?;
    println!("{}", bench.description());
    println!("{}\n", timing::method());
    println!(
        "{:<24} {:>12} {:>7} {:>12} {:>7} {:>7}",
        "case", "warpsmith ms", "spread", "CUDA C ms", "spread", "ratio"
    );
    let mut failures = 0;
    for (name, case) in CASES {
        if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
            continue;
        }
        match case(&bench) {
            Ok(Comparison { ours, twin }) => println!(
                "{name:<24} {:>12.4} {:>6.1}% {:>12.4} {:>6.1}% {:>7.3}",
                ours.median_ms,
                ours.spread * 100.0,
                twin.median_ms,
                twin.spread * 100.0,
                ours.median_ms / twin.median_ms
            ),
            Err(error) => {
                println!("{name:<24} FAILED: {error}");
                failures += 1;
            }
        }
    }
    if failures > 0 { Err(format!("{failures} of the cases failed").into()) } else { Ok(()) }
}
