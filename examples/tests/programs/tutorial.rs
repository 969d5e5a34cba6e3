//! The tutorial programs, each of which checks its own result.

use crate::{example, succeeded};

#[test]
fn hello_runs() {
    assert_eq!(succeeded(example("hello").output().unwrap()), "");
}

#[test]
fn streams_runs() {
    assert!(succeeded(example("streams").output().unwrap()).starts_with("the kernel took "));
}

#[test]
fn the_readme_shows_hello() {
    assert!(include_str!("../../../README.md").contains(include_str!("../../tutorial/hello.rs")));
}
