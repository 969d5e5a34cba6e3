//! Writes a workspace of random functions or kernels into `target/`, and has Cargo build and run it.
//!
//! Functions with odd seeds are built with debug assertions, and so with overflow checks. The rest are built without.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use warpsmith_differential::generate;

const USAGE: &str = "usage: differential run|build FIRST_SEED COUNT [--gpu] [SEED]...
       differential proofs FIRST_SEED COUNT [--rounds N] [SEED]...";
/// Several crates build in parallel, and each needs less memory than one would.
const SEEDS_PER_PAIR_OF_CRATES: usize = 250;

/// One kind of generated program.
struct Suite {
    /// Within `target/`.
    folder: &'static str,
    program: &'static str,
    /// The module of this package whose `main` runs the cases.
    runner: &'static str,
    library: fn(&[u64]) -> String,
}

const FUNCTIONS: Suite =
    Suite { folder: "differential", program: "random-functions", runner: "compare", library: generate::library };
const KERNELS: Suite =
    Suite { folder: "soundness", program: "random-kernels", runner: "soundness", library: generate::indexing::library };

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let number = |index: usize| arguments.get(index)?.parse::<u32>().ok().map(u64::from);
    let (Some(verb @ ("run" | "build" | "proofs")), Some(first), Some(count @ 1..)) =
        (arguments.first().map(String::as_str), number(1), number(2))
    else {
        eprintln!("{USAGE}");
        return Ok(ExitCode::FAILURE);
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the checkout");
    let (suite, verb) = if verb == "proofs" { (KERNELS, "run") } else { (FUNCTIONS, verb) };
    let folder = root.join("target").join(suite.folder);
    write_workspace(&suite, root, &folder, &(first..first + count).collect::<Vec<_>>())?;

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(&folder).args([verb, "--quiet", "--offline", "--target-dir"]).arg(root.join("target"));
    let status = cargo.arg("--").args(&arguments[3..]).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_workspace(suite: &Suite, root: &Path, folder: &Path, seeds: &[u64]) -> io::Result<()> {
    let package = |name: &str, up: &str| {
        format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n\
             warpsmith.path = \"{up}/runtime\"\nwarpsmith-differential.path = \"{up}/tests/differential\"\n"
        )
    };
    // The checkout's own setting, so that the dependencies it has built serve here too.
    let mut profiles = "\n[workspace]\n\n[profile.dev]\ndebug = \"line-tables-only\"\n".to_owned();
    let (mut manifest, mut libraries) = (package(suite.program, "../.."), String::new());
    for (index, seeds) in seeds.chunks(SEEDS_PER_PAIR_OF_CRATES).enumerate() {
        for (prefix, checks) in [("wrapping", false), ("checked", true)] {
            let name = format!("{}_{prefix}{index}", suite.folder);
            let seeds: Vec<_> = seeds.iter().copied().filter(|seed| (seed % 2 == 1) == checks).collect();
            write(&folder.join(&name).join("Cargo.toml"), &package(&name, "../../.."))?;
            write(&folder.join(&name).join("src/lib.rs"), &(suite.library)(&seeds))?;
            manifest += &format!("{name}.path = \"{name}\"\n");
            profiles += &format!(
                "\n[profile.dev.package.{name}]\ndebug = false\nincremental = false\ncodegen-units = 1\n\
                 debug-assertions = {checks}\noverflow-checks = {checks}\n"
            );
            libraries += &format!("{name}::CASES, ");
        }
    }
    let main = format!(
        "fn main() -> std::process::ExitCode {{\n    warpsmith_differential::{}::main(&[{libraries}])\n}}\n",
        suite.runner
    );
    write(&folder.join("src/main.rs"), &main)?;
    write(&folder.join("Cargo.toml"), &(manifest + &profiles))?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).map(drop)
}

/// Leaves an unchanged file alone, so that Cargo does not rebuild it.
fn write(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
