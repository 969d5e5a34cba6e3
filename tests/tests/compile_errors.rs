//! What rustc prints for each mistake. After changing a message, rerun with `TRYBUILD=overwrite` and read the diff.
//!
//! A file costs a run of rustc, so each holds many mistakes. None may draw a note that points into std, whose text
//! depends on whether `rust-src` is installed.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "needs rustc 1.95, whose wording the snapshots have")]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*/*.rs");
}
