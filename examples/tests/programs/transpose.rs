//! The program that profiles three transposes.

use crate::{example, succeeded};

#[test]
fn it_marks_the_naive_stores_and_the_tiled_loads() {
    let output = succeeded(example("transpose").output().unwrap());
    let reports: Vec<&str> = output.split("\n\n").collect();
    let [naive, tiled, padded, verdict] = reports[..] else { panic!("{output}") };
    assert!(naive.contains("32.0 sectors each, fewest 4.0  <- 8.0x"), "{naive}");
    assert!(tiled.contains("63488 bank conflicts  <- 32.0x"), "{tiled}");
    assert!(padded.starts_with("profile of `padded`") && !padded.contains("<-"), "{padded}");
    assert_eq!(verdict, "all three match the CPU's transpose\n");
}
