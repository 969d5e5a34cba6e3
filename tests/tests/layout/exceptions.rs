//! The book lists exactly those stable functions of core's basic types that device code cannot call.
//!
//! The toolchain's documentation names them all, and rustc says which of them have twins.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PAGE: &str = include_str!("../../../book/src/reference/core.md");

/// The release of Rust whose functions the page accounts for.
const RELEASE: u32 = 95;

/// A row of the page, a page of core's documentation, and the types that between them have all its methods.
#[rustfmt::skip]
const TYPES: &[(&str, &str, &[&str])] = &[
    ("Integers", "primitive.u8", &["u8"]), ("Integers", "primitive.i16", &["i16"]), ("Integers", "primitive.u32", &["u32"]),
    ("Integers", "primitive.i64", &["i64"]), ("Integers", "primitive.usize", &["usize"]),
    ("Integers", "primitive.u128", &["u128"]), ("Integers", "primitive.i128", &["i128"]),
    ("Floats", "../std/primitive.f32", &["f32"]), ("Floats", "../std/primitive.f64", &["f64"]),
    ("`bool`", "primitive.bool", &["bool"]),
    ("`char`", "primitive.char", &["char"]),
    ("Arrays", "primitive.array", &["[u8; 2]"]),
    ("Slices", "primitive.slice", &["[u8]", "[[u8; 2]]", "&[u8]", "&mut [u8]", "[mem::MaybeUninit<u8>]"]),
    ("`Option`", "option/enum.Option", &["Option<&u8>", "Option<(u8, u8)>", "Option<Option<u8>>", "Option<Result<u8, u8>>"]),
    ("`Result`", "result/enum.Result", &["Result<&u8, u8>", "Result<Option<u8>, u8>", "Result<Result<u8, u8>, u8>"]),
    ("`ControlFlow`", "ops/enum.ControlFlow", &["ops::ControlFlow<u8, u8>"]),
    ("`Ordering`", "cmp/enum.Ordering", &["cmp::Ordering"]),
    ("Ranges", "ops/struct.Range", &["ops::Range<u8>"]), ("Ranges", "ops/struct.RangeFrom", &["ops::RangeFrom<u8>"]),
    ("Ranges", "ops/struct.RangeTo", &["ops::RangeTo<u8>"]), ("Ranges", "ops/struct.RangeInclusive", &["ops::RangeInclusive<u8>"]),
    ("Iterators", "iter/trait.Iterator", &["iter::Empty<u8>"]), ("Iterators", "iter/trait.DoubleEndedIterator", &["iter::Empty<u8>"]),
    ("Iterators", "iter/struct.Peekable", &["iter::Peekable<iter::Empty<u8>>"]),
    ("Iterators", "slice/struct.Iter", &["slice::Iter<u8>"]), ("Iterators", "slice/struct.IterMut", &["slice::IterMut<u8>"]),
    ("Iterators", "slice/struct.ChunksExact", &["slice::ChunksExact<u8>"]), ("Iterators", "slice/struct.RChunksExact", &["slice::RChunksExact<u8>"]),
    ("Iterators", "slice/struct.RChunksExactMut", &["slice::RChunksExactMut<u8>"]),
    ("`NonZero`", "num/struct.NonZero", &["num::NonZero<u32>", "num::NonZero<i32>"]),
    ("`Cell`", "cell/struct.Cell", &["cell::Cell<u8>"]),
    ("`MaybeUninit`", "mem/union.MaybeUninit", &["mem::MaybeUninit<u8>"]),
];

/// An error that costs rustc nothing, and after which it does not explain the type arguments that it cannot infer.
const TAINT: &str = "let _: () = 0u8;";

const MODULES: [&str; 7] = ["array", "cmp", "convert", "hint", "iter", "mem", "slice"];

const IMPORTS: &str =
    "use std::{cell, cmp, iter, mem, num, ops, slice}; use warpsmith::__private::{functions, methods::*};";

type Functions = BTreeSet<(String, String)>;

/// Whether the documentation of one function, from its heading on, says that it is stable in [`RELEASE`].
fn is_stable(html: &str) -> bool {
    let heading = html.split("<div class=\"docblock\">").next().unwrap();
    let since = heading.split_once("since Rust version 1.").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    !heading.contains("stab unstable") && since.is_none_or(|since: u32| since <= RELEASE)
}

/// Each stable function, with the statements of which one must compile if it has a twin.
fn stable_functions(core: &Path) -> Vec<((String, String), Vec<String>)> {
    let mut all = Vec::new();
    for (row, page, types) in TYPES {
        let html = fs::read_to_string(core.join(format!("{page}.html"))).unwrap();
        let ends = ["id=\"trait-implementations\"", "id=\"implementors\"", "id=\"foreign-impls\""];
        let own = &html[..ends.iter().filter_map(|end| html.find(end)).min().unwrap()];
        for section in own.replace("id=\"tymethod.", "id=\"method.").split("<section id=\"method.").skip(1) {
            let name = section.split(['"', '-']).next().unwrap();
            let uses = types.iter().map(|ty| format!("<{ty}>::{name}_on_device; {TAINT}")).collect();
            all.extend(is_stable(section).then(|| ((row.to_string(), name.to_owned()), uses)));
        }
    }
    for module in MODULES {
        for path in fs::read_dir(core.join(module)).unwrap().map(|entry| entry.unwrap().path()) {
            let Some(name) = path.file_stem().unwrap().to_str().unwrap().strip_prefix("fn.") else { continue };
            let uses = vec![format!("use functions::{module}::{name};")];
            let function = ("Functions".to_owned(), format!("{module}::{name}"));
            all.extend(is_stable(&fs::read_to_string(&path).unwrap()).then_some((function, uses)));
        }
    }
    all
}

/// The lines of `source`, counted from 0, on which rustc does not find a name.
fn unresolved(source: &str) -> BTreeSet<usize> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("uses.rs"), source).unwrap();
    let built = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let is_library =
        |path: &PathBuf| path.to_str().unwrap().contains("libwarpsmith-") && path.extension().unwrap() == "rlib";
    let libraries = fs::read_dir(&built).unwrap().map(|entry| entry.unwrap().path()).filter(is_library);
    let newest = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let output = Command::new("rustc")
        .args([
            "uses.rs",
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--error-format=short",
            "-Awarnings",
        ])
        .args([format!("-L{}", built.display()), format!("--extern=warpsmith={}", newest.display())])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    let missing = errors.lines().filter(|line| line.contains("E0599") || line.contains("E0432"));
    missing.map(|line| line.split(':').nth(1).unwrap().parse::<usize>().unwrap() - 1).collect()
}

fn without_twins(core: &Path) -> Functions {
    let all = stable_functions(core);
    assert!(all.len() > 1000, "only {} functions were found in {}", all.len(), core.display());
    let mut missing = Functions::new();
    // After a failed import, rustc does not go on to look for methods. It is slow to fail, so a method is tried on a
    // further type only if the ones before lack it.
    let (imports, methods): (Vec<_>, Vec<_>) = all.into_iter().partition(|(_, uses)| uses[0].starts_with("use"));
    for mut open in [imports, methods] {
        while !open.is_empty() {
            let lines = open.iter_mut().map(|(_, uses)| format!("const _: fn() = || {{ {} }};\n", uses.remove(0)));
            let failed = unresolved(&format!("{IMPORTS}\n{}", lines.collect::<String>()));
            let unfound = (1..).zip(open).filter(|(line, _)| failed.contains(line)).map(|(_, function)| function);
            let lacking: Vec<_>;
            (lacking, open) = unfound.partition(|(_, uses)| uses.is_empty());
            missing.extend(lacking.into_iter().map(|(function, _)| function));
        }
    }
    missing
}

/// The names in the last column of the table of exceptions, each with its row's first.
fn documented() -> Functions {
    let table = PAGE.split_once("\n## Exceptions").unwrap().1.split("\n## ").next().unwrap();
    let rows = table.lines().filter_map(|line| Some((line.split('|').nth(1)?.trim(), line.rsplit('|').nth(1)?)));
    rows.flat_map(|(row, names)| names.split('`').skip(1).step_by(2).map(|name| (row.to_owned(), name.to_owned())))
        .collect()
}

#[test]
#[ignore = "needs rustc and its documentation"]
fn the_book_lists_exactly_the_functions_that_have_no_twin() {
    let sysroot = String::from_utf8(Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout).unwrap();
    let (missing, documented) =
        (without_twins(&Path::new(sysroot.trim()).join("share/doc/rust/html/core")), documented());
    let (unlisted, extra): (Vec<_>, Vec<_>) =
        (missing.difference(&documented).collect(), documented.difference(&missing).collect());
    assert!(unlisted.is_empty() && extra.is_empty(), "core.md lacks {unlisted:?}, and wrongly lists {extra:?}");
}
