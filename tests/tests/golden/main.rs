//! Golden IR tests: a small Rust kernel, and its printed IR before and after a named pass.
//!
//! `UPDATE_EXPECT=1 cargo test --test golden` rewrites the files in `ir/`. Read the difference before you commit it.

mod kernels;

use std::collections::HashMap;

use warpsmith::__private::{printed_accesses, printed_ir};
use warpsmith::prelude::*;

const GRID: usize = 2;
const BLOCK: usize = 64;

const TILE_PASSES: [&str; 5] = ["distrust_facts", "tile_registers", "place_waits", "contain_faults", "place_copies"];

/// Numbers the values, cells, regions, sites and labels by first appearance, so that only a real change shows.
fn renumbered(text: &str) -> String {
    let mut numbers: HashMap<char, HashMap<&str, usize>> = HashMap::new();
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '\'';
    let renumber = |piece| {
        let word = str::trim_end_matches(piece, is_separator);
        match word.chars().next().filter(|&kind| "vcrs'".contains(kind) && word[1..].parse::<u32>().is_ok()) {
            Some(kind) => {
                let known = numbers.entry(kind).or_default();
                let next = known.len();
                format!("{kind}{}{}", known.entry(word).or_insert(next), &piece[word.len()..])
            }
            None => piece.to_owned(),
        }
    };
    text.split_inclusive(is_separator).map(renumber).collect()
}

fn assert_golden(name: &str, text: &str) {
    expect_test::expect_file![format!("ir/{name}.ir")].assert_eq(&renumbered(text));
}

/// Gives `with` the example for a pass.
fn example<R>(pass: &str, with: impl FnOnce(&Call<'_>) -> warpsmith::Result<R>) -> R {
    let stream = Device::simulator().default_stream();
    let [a, b, mut out] = [(); 3].map(|()| stream.zeros::<u32>(256).unwrap());
    let (halves, mut product) = (stream.zeros(256).unwrap(), stream.zeros(256).unwrap());
    let call = match pass {
        "source" => kernels::inlined(&a, &mut out),
        "unrolled" => kernels::over_axes(&a, &mut out, [1, 8]),
        "function" => kernels::called(&a, &mut out),
        "specialise" | "simplify" => kernels::by_shape(&mut out),
        "annotate" | "remove_proven_checks" | "dead_code" | "narrow" => kernels::pairs(&a, &mut out, 5),
        "coarsen" => kernels::doubled(&a, &mut out),
        "fix_values" => kernels::folded(&a, &mut out, 3),
        "sum_atomics" => kernels::rows(&a, &mut out, 3),
        "divide" => kernels::wrapped(&a, &mut out, 3),
        "merge_accesses" => kernels::swapped(&a, &mut out),
        "rewritten_source" => kernels::squared_entry(&a, &mut out),
        "hoist_checks" => kernels::neighbours(&a, &mut out),
        "carries" => kernels::carried(&a, &mut out),
        "tune_loops" => kernels::between(&a, &mut out),
        "batch" => kernels::gather(&a, &b, &mut out),
        "remove_unchecked" => kernels::unchecked(&a, &mut out),
        "watch_faults" => kernels::spin(&a, &mut out),
        _ if TILE_PASSES.contains(&pass) => kernels::gram(halves.tensor([4, 64]), &a, product.tensor_mut([4, 4])),
        "accesses" => kernels::phases(&a, &mut out, 3),
        _ => panic!("the pass `{pass}` needs an example here"),
    };
    with(&call).unwrap()
}

#[test]
fn lowering_gives_the_source_ir() {
    assert_golden("source", &example("source", |call| printed_ir(call, GRID, BLOCK))[0].1);
}

#[test]
fn a_function_that_is_never_inlined_has_its_own_body() {
    assert_golden("function", &example("function", |call| printed_ir(call, GRID, BLOCK))[0].1);
}

#[test]
fn the_source_ir_has_no_needless_copy_and_no_constant_power() {
    assert_golden("rewritten_source", &example("rewritten_source", |call| printed_ir(call, GRID, BLOCK))[0].1);
}

#[test]
fn a_loop_over_arrays_leaves_only_numbers() {
    assert_golden("unrolled", &example("unrolled", |call| printed_ir(call, GRID, BLOCK))[0].1);
}

#[test]
fn every_pass_rewrites_its_example() {
    let stages = example("source", |call| printed_ir(call, GRID, BLOCK));
    for (at, &(pass, _)) in stages.iter().enumerate().skip(1) {
        let (block, folder) = if TILE_PASSES.contains(&pass) { (128, "tiles") } else { (BLOCK, "passes") };
        let printed = example(pass, |call| printed_ir(call, GRID, block));
        let (before, after) = (&printed[at - 1].1, &printed[at].1);
        assert_ne!(before, after, "the pass `{pass}` leaves its example as it was");
        assert_golden(&format!("{folder}/{pass}"), &format!("// Before\n{before}\n// After\n{after}"));
    }
}

#[test]
fn the_summary_gives_each_access_its_offset_guard_and_interval() {
    assert_golden("accesses", &example("accesses", |call| printed_accesses(call, GRID, BLOCK)));
}
