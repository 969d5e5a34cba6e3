//! The book's language reference: its listing runs, and its tables name exactly the methods that have twins.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Attribute, ImplItem, Item, TraitItem};
use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

// ANCHOR: listing
#[derive(Clone, Copy, DeviceType)]
struct Point<T> {
    x: T,
    y: T,
}

#[device]
impl<T: Float> Point<T> {
    fn distance(self, other: Self) -> T {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

#[kernel]
fn nearest<T: Float>(points: &[Point<T>], centres: &[Point<T>], labels: &mut [u32]) {
    for i in grid_stride(points.len()) {
        let distances = centres.iter().map(|&centre| points[i].distance(centre));
        labels[i] = match distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((label, _)) => label as u32,
            None => u32::MAX,
        };
    }
}
// ANCHOR_END: listing

#[test]
fn the_listing_runs() -> Result<()> {
    let stream = stream();
    let points = stream.upload(&[0.0f32, 9.0, 4.0].map(|x| Point { x, y: 1.0 }))?;
    let centres = stream.upload(&[10.0f32, 0.0].map(|x| Point { x, y: 0.0 }))?;
    let mut labels = stream.zeros(3)?;
    stream.launch(1, 32, nearest(&points, &centres, &mut labels))?;
    assert_eq!(stream.download(&labels)?, [1, 0, 1]);
    Ok(())
}

/// Embedded, since the tests also run where the sources are not.
macro_rules! mirror {
    ($($name:ident)*) => {
        &[$((stringify!($name), include_str!(concat!("../../../runtime/src/lang/mirror/", stringify!($name), ".rs")))),*]
    };
}

const PAGE: &str = include_str!("../../../book/src/reference/language.md");
const SOURCES: &[(&str, &str)] = mirror!(compare convert float functions host_function integer iterator mod number operators option primitives range slice);

/// The heading in the book for each holder of twins: a trait, an impl of that name, or a file of functions.
fn heading(holder: &str) -> &'static str {
    match holder {
        "NumberTwins" | "NumberOrder" | "FloatOrder" | "CastTwin" => "Numbers",
        "IntegerTwins" | "SignedTwins" | "UnsignedTwins" | "ByteTwins" => "Integers",
        "FloatTwins" => "Floats",
        "OptionTwins" | "OptionRefTwins" => "Option",
        "BoolTwins" => "bool",
        "OrderingTwins" => "Ordering",
        "RangeTwins" | "RangeInclusiveTwins" => "Ranges",
        "SliceTwins" | "NestedSliceTwins" | "ArrayTwins" | "ChunksExactTwins" => "Slices and arrays",
        "DeviceIterator" | "DeviceIntoIterator" => "Iterators",
        "DevicePartialEq" | "DevicePartialOrd" | "DeviceOrd" | "DeviceFrom" | "DeviceInto" => "Traits",
        "CloneTwin" | "DefaultTwin" => "Traits",
        "functions" => "Free functions",
        _ => panic!("`{holder}` has twins: list them in language.md, and give their heading here"),
    }
}

fn is_library(attributes: &[Attribute], kind: &str) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("library") && list.tokens.to_string() == kind)
}

type Methods = BTreeSet<(String, String)>;

fn twins() -> Methods {
    let mut holders = BTreeMap::<String, Vec<String>>::new();
    for (file, source) in SOURCES {
        for item in syn::parse_file(source).unwrap().items {
            let (holder, methods): (_, Vec<_>) = match item {
                Item::Mod(module) => {
                    assert!(SOURCES.iter().any(|(name, _)| module.ident == name), "add `{}` to SOURCES", module.ident);
                    continue;
                }
                // Users cannot call `DeviceIndex`'s method.
                Item::Trait(item) if is_library(&item.attrs, "twins") && item.ident != "DeviceIndex" => {
                    let name = |item| if let TraitItem::Fn(method) = item { Some(method.sig.ident) } else { None };
                    (item.ident.to_string(), item.items.into_iter().filter_map(name).collect())
                }
                Item::Impl(item) if is_library(&item.attrs, "extension") => {
                    let name = |item| if let ImplItem::Fn(method) = item { Some(method.sig.ident) } else { None };
                    let holder = item.trait_.unwrap().1.segments[0].ident.to_string();
                    (holder, item.items.into_iter().filter_map(name).collect())
                }
                Item::Fn(item) if *file == "functions" => (file.to_string(), vec![item.sig.ident]),
                _ => continue,
            };
            holders.entry(holder).or_default().extend(methods.iter().map(ToString::to_string));
        }
    }
    holders.iter().flat_map(|(holder, all)| all.iter().map(|name| (heading(holder).to_owned(), name.clone()))).collect()
}

/// The names in the last column of each table under "Supported methods".
fn documented() -> Methods {
    let mut methods = Methods::new();
    for section in PAGE.split_once("\n## Supported methods").unwrap().1.split("\n### ").skip(1) {
        let heading = section.lines().next().unwrap();
        for cell in section.lines().filter_map(|line| line.strip_suffix('|')?.rsplit('|').next()) {
            methods.extend(cell.split('`').skip(1).step_by(2).map(|name| (heading.to_owned(), name.to_owned())));
        }
    }
    methods
}

#[test]
fn the_tables_list_exactly_the_twins() {
    let (twins, documented) = (twins(), documented());
    let (missing, extra): (Vec<_>, Vec<_>) =
        (twins.difference(&documented).collect(), documented.difference(&twins).collect());
    assert!(missing.is_empty() && extra.is_empty(), "language.md lacks {missing:?}, and wrongly lists {extra:?}");
}
