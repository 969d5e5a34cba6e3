//! Each twin of a crate's method has a test, and a place in the book.

use std::collections::BTreeSet;

use syn::{Attribute, ImplItem, Item, TraitItem, Visibility};

const PAGE: &str = include_str!("../../../../book/src/guides/vectors.md");

macro_rules! sources {
    ($($file:literal: $tests:literal, $heading:literal;)*) => {
        [$((include_str!(concat!("../../../../runtime/src/lang/crates/", $file)), include_str!($tests), $heading)),*]
    };
}

/// Each file of twins, the file that tests them, and the heading that lists them.
const SOURCES: [(&str, &str, &str); 8] = sources! {
    "complex/methods.rs": "complex.rs", "Complex numbers";
    "vectors/vector.rs": "vectors.rs", "Vectors and masks";
    "vectors/float.rs": "vectors.rs", "Vectors and masks";
    "vectors/integer.rs": "vectors.rs", "Vectors and masks";
    "vectors/mask.rs": "vectors.rs", "Vectors and masks";
    "vectors/quaternion.rs": "quaternions.rs", "Quaternions";
    "vectors/matrix.rs": "matrices.rs", "Matrices and affine transforms";
    "vectors/transform.rs": "matrices.rs", "Matrices and affine transforms";
};

/// These declare their twins through a macro, as `name(..) -> Type`.
const TABLES: [&str; 2] = [
    include_str!("../../../../runtime/src/lang/crates/vectors/casts.rs"),
    include_str!("../../../../runtime/src/lang/crates/vectors/constructors.rs"),
];

fn twins(source: &str) -> Vec<String> {
    let is_library = |attributes: &[Attribute]| attributes.iter().any(|attribute| attribute.path().is_ident("library"));
    let of_item = |item| match item {
        Item::Trait(item) if is_library(&item.attrs) && matches!(item.vis, Visibility::Public(_)) => {
            let name = |item| if let TraitItem::Fn(method) = item { Some(method.sig.ident.to_string()) } else { None };
            item.items.into_iter().filter_map(name).collect()
        }
        Item::Impl(item) if is_library(&item.attrs) => {
            let name = |item| if let ImplItem::Fn(method) = item { Some(method.sig.ident.to_string()) } else { None };
            item.items.into_iter().filter_map(name).collect()
        }
        _ => Vec::new(),
    };
    syn::parse_file(source).unwrap().items.into_iter().flat_map(of_item).collect()
}

/// The names in the last column of the table under `heading`.
fn documented(heading: &str) -> BTreeSet<String> {
    let section = PAGE.split("\n### ").find(|section| section.starts_with(heading)).unwrap();
    let cells =
        section.split("\n## ").next().unwrap().lines().filter_map(|line| line.strip_suffix('|')?.rsplit('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn tabled(source: &str) -> BTreeSet<String> {
    let heads = source.split(';').filter(|entry| entry.contains(") -> ") && !entry.contains('$'));
    heads.filter_map(|entry| Some(entry.split_once('(')?.0.split_whitespace().last()?.to_owned())).collect()
}

fn calls(tests: &str, name: &str) -> bool {
    [".", "::", " ", "("].iter().any(|before| tests.contains(&format!("{before}{name}(")))
}

#[test]
fn each_twin_is_tested() {
    for (source, tests, _) in SOURCES {
        let untested: Vec<_> = twins(source).into_iter().filter(|name| !calls(tests, name)).collect();
        assert!(untested.is_empty(), "no test calls {untested:?}");
    }
    for name in TABLES.into_iter().flat_map(tabled) {
        assert!(SOURCES.iter().any(|(_, tests, _)| calls(tests, &name)), "no test calls {name}");
    }
}

#[test]
fn the_book_lists_exactly_the_twins() {
    for (.., heading) in SOURCES {
        let listed = SOURCES.iter().filter(|source| source.2 == heading).flat_map(|source| twins(source.0));
        assert_eq!(documented(heading), listed.collect(), "under {heading:?}");
    }
    assert_eq!(documented("Constructors and casts"), TABLES.into_iter().flat_map(tabled).collect());
}

#[test]
fn no_file_of_twins_is_left_out() {
    let module = include_str!("../../../../runtime/src/lang/crates/vectors/mod.rs");
    assert_eq!(module.matches("pub use super::").count(), SOURCES.len(), "add the new file to SOURCES");
}
