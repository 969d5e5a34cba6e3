//! The `heat` program, against the same diffusion on the CPU.

use std::fs;

use warpsmith_examples::plain::image::expected_stencil;

use crate::{example, failed, succeeded};

/// The temperatures in the picture, whose three channels add up to 765 at the hottest.
fn plate(size: usize, steps: usize) -> Vec<f32> {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["plate.png", "--size", &size.to_string(), "--steps", &steps.to_string()];
    let output = example("heat").current_dir(&folder).args(arguments).output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("steps"), "a progress bar was drawn on a pipe");
    assert!(succeeded(output).contains(&format!("{steps} steps of {size} x {size} cells")));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let picture = image::open(folder.path().join("plate.png")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (size as u32, size as u32));
    picture.pixels().map(|pixel| pixel.0.map(f32::from).iter().sum::<f32>() / 765.0).collect()
}

#[test]
fn matches_the_cpu_with_whole_replays_and_steps_left_over() {
    const SIZE: usize = 37;
    let mut expected = plate(SIZE, 0);
    assert!(expected.contains(&0.0) && expected.contains(&1.0));
    for step in 1..=103 {
        expected = (0..SIZE * SIZE).map(|cell| expected_stencil(&expected, SIZE, cell) as f32).collect();
        if [1, 50, 103].contains(&step) {
            for (cell, (found, expected)) in plate(SIZE, step).iter().zip(&expected).enumerate() {
                assert!((found - expected).abs() < 0.51 / 765.0, "step {step}, cell {cell}: {found}, not {expected}");
            }
        }
    }
}

#[test]
fn a_plate_that_is_all_edge_stays_as_it_is() {
    assert_eq!(plate(1, 51), [1.0]);
}

#[test]
fn a_bad_argument_is_named_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.png"), "precious").unwrap();
    for (arguments, cause) in [
        (&[][..], "expected an output"),
        (&["old.png", "--size", "0"], "--size is \"0\""),
        (&["old.png", "--size=99999"], "from 1 to 16384"),
        (&["old.png", "--steps", "-1"], "--steps is \"-1\""),
        (&["old.png", "--steps"], "--steps"),
        (&["old.png", "new.png"], "new.png"),
        (&["absent/new.png", "--steps", "1000000000"], "cannot write \"absent/new.png\""),
    ] {
        let message = failed(example("heat").current_dir(&folder).args(arguments).output().unwrap());
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(fs::read(folder.path().join("old.png")).unwrap(), b"precious");
    assert!(succeeded(example("heat").arg("--help").output().unwrap()).starts_with("usage:"));
}
