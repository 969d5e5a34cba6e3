//! Finds cycles among sibling modules.
//!
//! At the top of a crate, every module is a sibling. Deeper down only folders are, so the files of one folder may use
//! one another freely. A sibling depends on another if anything inside it names anything that is defined inside the
//! other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::modules::{self, Modules, Segments};
use crate::resolve;

/// For each pair of siblings, the files that make the first depend on the second, with a path from each.
type Graph<'a> = BTreeMap<(Segments, Segments), BTreeMap<&'a Path, &'a Segments>>;

/// A line for each dependency that is part of a cycle, in the crate whose `lib.rs` is in the folder `root/sources`.
pub fn edges(root: &Path, sources: &str) -> Vec<String> {
    let modules = modules::read(&root.join(sources));
    let graph = dependencies(&modules);
    let in_cycles = graph.iter().filter(|((from, to), _)| reaches(&graph, to, from));
    let lines = in_cycles.map(|((from, to), files)| {
        let (file, path) = files.first_key_value().unwrap();
        let file = file.strip_prefix(root).unwrap().display().to_string().replace('\\', "/");
        let others = if files.len() > 1 { format!(" (the first of {} files)", files.len()) } else { String::new() };
        format!("{} -> {}: `{}` in {file}{others}", from[1..].join("::"), to[1..].join("::"), path.join("::"))
    });
    lines.collect()
}

fn dependencies(modules: &Modules) -> Graph<'_> {
    let mut graph = Graph::new();
    for (user, module) in modules {
        for path in &module.mentions {
            // A module such as a prelude only passes names on, and each of those counts where it is used.
            let owner = resolve::owner(modules, user, path).filter(|owner| modules[owner].has_code);
            if let Some(pair) = owner.and_then(|owner| siblings(modules, user, &owner)) {
                // The longest path says most about where it leads.
                let shown = graph.entry(pair).or_default().entry(&module.file).or_insert(path);
                if path.len() > shown.len() {
                    *shown = path;
                }
            }
        }
    }
    graph
}

/// The siblings that hold `user` and `owner`, if they are in different ones.
fn siblings(modules: &Modules, user: &Segments, owner: &Segments) -> Option<(Segments, Segments)> {
    let depth = user.iter().zip(owner).position(|(a, b)| a != b)?;
    let (from, to) = (user[..=depth].to_vec(), owner[..=depth].to_vec());
    (depth == 1 || (modules[&from].is_folder && modules[&to].is_folder)).then_some((from, to))
}

fn reaches(graph: &Graph<'_>, start: &Segments, goal: &Segments) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        if seen.insert(module) {
            pending.extend(graph.keys().filter(|(from, _)| from == module).map(|(_, to)| to));
        }
    }
    seen.contains(goal)
}

/// The cycles of a crate in which `host` uses `error`, and `host::engine` uses `host::memory`, with `code` added to
/// the end of `file`.
fn planted(file: &str, code: &str) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod error; mod host; mod log; pub use prelude::*; mod prelude { pub use crate::host::Device; }"),
        ("error.rs", "pub struct Error(crate::log::Line);"),
        ("log.rs", "pub struct Line;"),
        ("host/mod.rs", "mod device; mod engine; mod memory; pub use device::Device; use engine::{Engine, start};"),
        ("host/device.rs", "use crate::error::Error; pub struct Device(super::Engine);"),
        ("host/engine/mod.rs", "use super::memory::Buffer; pub struct Engine(super::Device); pub fn start() {}"),
        ("host/memory/mod.rs", "pub struct Buffer;"),
    ] {
        let path = root.path().join("src").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n{}", if name == file { code } else { "" })).unwrap();
    }
    edges(root.path(), "src")
}

#[test]
fn a_planted_cycle_is_named_with_a_file_for_each_edge() {
    let expected = [
        "error -> log: `crate::log::Line` in src/error.rs",
        "host -> error: `crate::error::Error` in src/host/device.rs",
        "log -> host: `crate::Device` in src/log.rs",
    ];
    assert_eq!(planted("log.rs", "use crate::Device;"), expected);

    let expected = [
        "host::engine -> host::memory: `super::memory::Buffer` in src/host/engine/mod.rs",
        "host::memory -> host::engine: `super::Engine` in src/host/memory/mod.rs",
    ];
    assert_eq!(planted("host/memory/mod.rs", "fn free(_: super::Engine) {}"), expected);
}

#[test]
fn every_way_to_name_a_sibling_counts() {
    for code in [
        "use crate::host::engine::{self as queue};",
        "use super::*; fn free(_: Engine) {}",
        "use super::*; fn free() { start() }",
        "use crate::host; fn free(_: host::Engine) {}",
        "fn free() { use super::Engine; }",
        "fn free() { assert!(super::engine::is_idle()); }",
        "macro_rules! free { () => { $crate::host::start() }; }",
        "macro_rules! free { () => { use $crate::host::{Device, Engine}; }; }",
        "mod inner { use super::super::Engine; }",
        "#[cfg(not(test))] use super::Engine;",
    ] {
        assert_eq!(planted("host/memory/mod.rs", code).len(), 2, "{code}");
    }
}

#[test]
fn tests_comments_and_loose_files_do_not_count() {
    for code in [
        "#[cfg(test)] mod tests { use crate::host::Engine; }",
        "#[cfg(all(test, unix))] use super::Engine;",
        "impl Buffer { #[cfg(test)] fn free(_: super::Engine) {} }",
        "/// See [`super::Engine`].\nfn free() {} // super::Engine",
        "fn free() { quote!(super::Engine); }",
        "use super::*; fn free(engine: u32) -> u32 { engine }",
        "use crate::Device;",
    ] {
        assert_eq!(planted("host/memory/mod.rs", code), [""; 0], "{code}");
    }
}
