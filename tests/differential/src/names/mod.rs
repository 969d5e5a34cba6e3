//! Tests that a name in a kernel means what it does on the host: each random program must give Rust's result or be
//! refused.
//!
//! rustc refuses some of them, so each is a file of its own, and the crates are built again without the files that have
//! errors. The same is first done with the attributes taken out, which drops the programs that are not valid Rust.

mod generate;
pub mod run;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use crate::workspace::{self, write};

/// Several crates build in parallel, and each needs less memory than one would.
const PROGRAMS_PER_CRATE: usize = 250;

/// Tries the first `count` valid programs from the seed `first`, and gives whether all are right.
pub fn check(first: u64, count: usize) -> io::Result<bool> {
    let folder = workspace::folder("names");
    let mut seeds: Vec<_> = (first..).take(2 * count).collect();
    while drop_refused(&folder, &mut seeds, false)?.next().is_some() {}
    seeds.truncate(count);

    let (valid, mut is_right) = (seeds.len(), true);
    loop {
        let refused: Vec<_> = drop_refused(&folder, &mut seeds, true)?.collect();
        for seed in refused.iter().filter(|&&seed| generate::program(seed).must_run) {
            println!("program {seed}: it does not compile, but should");
            is_right = false;
        }
        if refused.is_empty() {
            break;
        }
    }
    println!("{valid} programs: {} refused by the compiler", valid - seeds.len());
    Ok(workspace::cargo(&folder, "run").status()?.success() && is_right && valid == count)
}

/// Checks the programs, takes those that have errors out of `seeds`, and gives them.
fn drop_refused(
    folder: &Path,
    seeds: &mut Vec<u64>,
    with_kernels: bool,
) -> io::Result<impl Iterator<Item = u64> + use<>> {
    write_workspace(folder, seeds, with_kernels)?;
    let output = workspace::cargo(folder, "check").args(["--keep-going", "--message-format", "short"]).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let seed =
        |line: &str| line.split_once(": error")?.0.split_once("programs/")?.1.split_once(['.', '_'])?.0.parse().ok();
    let refused: BTreeSet<u64> = errors.lines().filter_map(seed).collect();
    if refused.is_empty() && !output.status.success() {
        return Err(io::Error::other(format!("the build failed outside the programs:\n{errors}")));
    }
    seeds.retain(|seed| !refused.contains(seed));
    Ok(refused.into_iter())
}

fn write_workspace(folder: &Path, seeds: &[u64], with_kernels: bool) -> io::Result<()> {
    let mut crates = Vec::new();
    // A program stays in one crate, so that the others need not be built again.
    for seeds in seeds.chunk_by(|a, b| a / PROGRAMS_PER_CRATE as u64 == b / PROGRAMS_PER_CRATE as u64) {
        let (mut modules, mut cases) = (String::new(), String::new());
        for &seed in seeds {
            let generate::Program { source, must_run } = generate::program(seed);
            let plain = source.replace("#[device]", "").replace(", DeviceType", "");
            write(&folder.join(format!("programs/{seed}_plain.rs")), &format!("use warpsmith::prelude::*;\n{plain}"))?;
            modules += &format!("#[path = \"../../programs/{seed}_plain.rs\"] mod plain{seed};\n");
            if with_kernels {
                let kernel = "#[kernel]\npub fn k(x: u32, out: &mut u32) { *out = f(x); }\n";
                write(
                    &folder.join(format!("programs/{seed}.rs")),
                    &format!("use warpsmith::prelude::*;\n{source}{kernel}"),
                )?;
                modules += &format!("#[path = \"../../programs/{seed}.rs\"] mod marked{seed};\n");
                cases += &format!(
                    "Case {{ seed: {seed}, native: plain{seed}::f, kernel: |x, out| marked{seed}::k(x, out), must_run: {must_run} }},\n"
                );
            }
        }
        let source = format!(
            "#![allow(warnings)]\nuse warpsmith_differential::names::run::Case;\n{modules}pub const CASES: &[Case] = &[\n{cases}];\n"
        );
        crates.push(workspace::Library {
            name: format!("names{}", seeds[0] / PROGRAMS_PER_CRATE as u64),
            source,
            checks_overflow: true,
            has_debug_assertions: true,
        });
    }
    workspace::create(folder, "random-names", "names::run", &crates)
}
