//! The repository keeps its shape: small folders, modules without cycles, and a compiler that stands alone.

mod cycles;
mod exceptions;
mod modules;
mod resolve;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const MOST_FILES: usize = 20;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// What `program` prints when it runs in the repository. Spaces separate the arguments.
fn output(program: &str, arguments: &str) -> String {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(repository()).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(output.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn no_folder_has_too_many_loose_files() {
    // An unpacked archive does not say which files are tracked.
    if !repository().join(".git").exists() {
        return;
    }
    let files = output("git", "ls-files -z");
    let mut counts = BTreeMap::<&str, usize>::new();
    for file in files.split_terminator('\0') {
        *counts.entry(file.rsplit_once('/').map_or(".", |(folder, _)| folder)).or_default() += 1;
    }
    assert!(counts.contains_key("."), "git lists none of the repository's files");
    counts.retain(|_, count| *count > MOST_FILES);
    assert!(counts.is_empty(), "these folders have over {MOST_FILES} files, so sort them by subject: {counts:#?}");
}

#[test]
fn modules_form_no_cycle() {
    let crates = ["macros/src", "runtime/src", "runtime/compiler/src"];
    let edges: Vec<_> = crates.iter().flat_map(|sources| cycles::edges(repository(), sources)).collect();
    assert!(edges.is_empty(), "each of these dependencies is part of a cycle:\n{}", edges.join("\n"));
}

#[test]
fn the_compiler_needs_neither_the_macros_nor_cuda() {
    let arguments = "tree --locked --package warpsmith-compiler --all-features --edges normal,build,dev --target all";
    let tree = output(env!("CARGO"), arguments);
    for name in ["warpsmith-macros", "cudarc"] {
        assert!(!tree.split_whitespace().any(|word| word == name), "warpsmith-compiler depends on {name}:\n{tree}");
    }
}
