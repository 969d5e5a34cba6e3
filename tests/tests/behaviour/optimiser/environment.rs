//! `WARPSMITH_COARSEN` and `WARPSMITH_DUMP`. A process reads each once, so every case runs in one of its own.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, fs};

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[kernel]
fn follow(places: &[u32], out: &mut [u32]) {
    out[global_idx().x] = places[places[0] as usize];
}

#[test]
fn launches_that_the_other_tests_here_run() -> Result<()> {
    let stream = stream();
    let (places, mut out) = (stream.zeros(1)?, stream.upload(&[1; 64])?);
    (0..2).try_for_each(|_| stream.launch(2, 32, follow(&places, &mut out)))?;
    assert_eq!(stream.download(&out)?, [0; 64]);
    Ok(())
}

/// What those launches print if they fail.
fn failure_with(factor: &str, folder: &OsStr) -> Option<String> {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["environment::launches_that", "--nocapture"])
        .env("WARPSMITH_COARSEN", factor)
        .env("WARPSMITH_DUMP", folder);
    let output = child.output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn each_launchs_source_checks_and_optimisations_are_written_once() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(failure_with(" 2", folder.path().join("new").as_os_str()), None);
    let mut files = Vec::from_iter(fs::read_dir(folder.path().join("new")).unwrap().map(|entry| entry.unwrap().path()));
    files.retain(|file| file.file_name().unwrap().to_string_lossy().contains("follow"));
    files.sort();
    let [source, notes] = <[_; 2]>::try_from(files).unwrap().map(|file| fs::read_to_string(file).unwrap());
    assert!(source.contains("__global__") && source.contains("Each thread runs 2 "), "{source}");
    assert!(notes.contains("Each GPU thread runs 2 ") && notes.contains("Kept checks: 1\n"), "{notes}");
}

#[test]
fn a_bad_value_is_an_error_that_names_its_variable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(failure_with("", file.path().as_os_str()).unwrap().contains("WARPSMITH_DUMP"));
    for factor in ["0", "33", "four"] {
        assert!(failure_with(factor, "".as_ref()).unwrap().contains("WARPSMITH_COARSEN"));
    }
}
