//! The library's kernels: their results, their faults, and the checks that their launches keep.

mod collectives;

use std::collections::BTreeSet;
use std::error::Error;

use warpsmith::prelude::*;
use warpsmith::{FaultKind, Result};
use warpsmith_examples::cases;
use warpsmith_examples::plain::{self, BLOCK};
use warpsmith_examples::workload::Case;
use warpsmith_tests::stream;

/// A module of three tests for each case.
macro_rules! test_cases {
    ($($name:ident)*) => {
        $(mod $name {
            #[test]
            fn gives_the_cpus_result() -> Result<(), Box<dyn std::error::Error>> {
                super::gives_the_cpus_result(super::case(stringify!($name)))
            }

            #[test]
            fn faults_on_a_short_buffer() -> warpsmith::Result<()> {
                super::faults_on_a_short_buffer(super::case(stringify!($name)))
            }

            #[test]
            fn keeps_only_checks_of_loaded_indices() -> warpsmith::Result<()> {
                super::keeps_only_checks_of_loaded_indices(super::case(stringify!($name)))
            }
        })*

        #[test]
        fn every_case_is_tested() {
            assert_eq!(cases::all().map(|case| case.name).collect::<Vec<_>>(), [$(stringify!($name)),*]);
        }
    };
}

test_cases! {
    vector_add dot tree_sum histogram naive_product tiled_product register_product transpose stencil convolve nbody
    bitonic_sort indirect_csr indirect_gather
}

fn case(name: &str) -> &'static Case {
    cases::all().find(|case| case.name == name).expect("a case of that name")
}

fn gives_the_cpus_result(case: &Case) -> std::result::Result<(), Box<dyn Error>> {
    let stream = stream();
    case.test(&stream, &mut |step, call| stream.launch(step.grid, step.block, call))
}

/// Each allocation has just the length that the kernel is told, so that compute-sanitizer would see an overrun.
fn faults_on_a_short_buffer(case: &Case) -> Result<()> {
    let size = case.awkward[case.awkward.len() - 1];
    let data = case.data(size, &mut fastrand::Rng::with_seed(2));
    for short in (0..data.len()).filter(|&array| Some(array) != case.extent) {
        let stream = stream();
        let mut arrays = data.iter().map(|host| host.upload(&stream)).collect::<Result<Vec<_>>>()?;
        arrays[short] = data[short].upload_first(arrays[short].len - 1, &stream)?;
        (case.launch)(size, &mut arrays, &mut |step, call| stream.launch(step.grid, step.block, call))?;
        let result = stream.synchronize();
        let kind = result.as_ref().err().and_then(|error| error.fault()).map(|fault| fault.kind());
        assert_eq!(kind, Some(FaultKind::OutOfBounds), "with array {short} short: {result:?}");
        // The later launches of a sort fault too, and would be printed at exit.
        while stream.synchronize().is_err_and(|error| error.fault().is_some()) {}
    }
    Ok(())
}

fn keeps_only_checks_of_loaded_indices(case: &Case) -> Result<()> {
    let stream = Device::simulator().default_stream();
    for &size in case.timed.iter().map(|(_, size)| size).chain(case.awkward) {
        (case.launch)(size, &mut case.blank_arrays(size, &stream)?, &mut |step, call| {
            // An empty grid runs nothing.
            if step.grid.x > 0 {
                let plan = call.plan(step.grid, step.block)?;
                let kept: Vec<String> = plan.kept_checks().iter().map(ToString::to_string).collect();
                // With an empty array, a check that must fail hides those behind it.
                let expected = if size.contains(&0) && size[0] <= 1 { case.indirect.min(1) } else { case.indirect };
                assert_eq!(kept.len(), expected, "{} at size {size:?} keeps {kept:#?}", step.twin);
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_thousand_sizes_of_vector_add_need_at_most_four_variants() -> Result<()> {
    // The sizes run from 1 to over 60 million, closest together at the small end.
    let (stream, most) = (Device::simulator().default_stream(), 1000usize.pow(3) / 16 + 1000);
    let (input, mut output) = (stream.zeros::<f32>(most)?, stream.zeros::<f32>(most)?);
    let mut sources = BTreeSet::new();
    for n in (1..=1000usize).map(|i| i.pow(3) / 16 + i) {
        let (input, mut output) = (input.slice(..n), output.slice_mut(..n));
        sources.insert(plain::vector_add(&input, &input, &mut output).plan(n.div_ceil(BLOCK), BLOCK)?.cuda_source());
    }
    assert!(sources.len() <= 4, "{} variants", sources.len());
    Ok(())
}
