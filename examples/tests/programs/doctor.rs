//! The program that reports on the machine. No GPU is visible to it here, unless the test is one of `gpu`.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::{example, succeeded};

/// Whether it succeeded with these variables, and its report.
fn doctor(variables: &[(&str, &Path)]) -> (bool, String) {
    let mut doctor = example("doctor");
    doctor.env("CUDA_VISIBLE_DEVICES", "").env("WARPSMITH_CACHE", "off").env_remove("WARPSMITH_DEVICE");
    let output = doctor.envs(variables.iter().copied()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn assert_has(report: &str, parts: &[&str]) {
    for part in parts {
        assert!(report.contains(part), "no {part:?} in:\n{report}");
    }
}

#[test]
fn with_no_cuda_it_says_how_to_get_each_part() {
    let (ok, report) = doctor(&[("WARPSMITH_NVRTC", tempdir().unwrap().path())]);
    assert!(ok && (report.contains("Install NVIDIA's driver") || report.contains("CUDA_VISIBLE_DEVICES")), "{report}");
    assert_has(&report, &["[!!] NVRTC", "no NVRTC there", "pip install", "[ok] Device::auto: simulator", "cache: off"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_alone_is_found_and_tried() {
    let (ok, report) = doctor(&[]);
    assert!(ok, "{report}");
    assert_has(&report, &["[ok] NVRTC: 1", ", for sm_", "nvrtc", "[ok] Device::auto: simulator"]);
}

#[test]
fn each_bad_variable_is_named() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "not a library").unwrap();
    let (ok, report) = doctor(&[
        ("WARPSMITH_DEVICE", "gpu".as_ref()),
        ("WARPSMITH_NVRTC", &file),
        ("WARPSMITH_CACHE", &file.join("x")),
    ]);
    assert!(!ok, "{report}");
    let device = "[!!] Device::auto: WARPSMITH_DEVICE is \"gpu\"";
    assert_has(&report, &[device, "Point WARPSMITH_NVRTC", "[!!] cache: cannot write", "Set WARPSMITH_CACHE"]);

    let (ok, report) = doctor(&[("WARPSMITH_DEVICE", "cuda".as_ref())]);
    assert!(!ok, "{report}");
    assert_has(&report, &["[!!] Device::auto: see "]);
}

#[test]
fn it_counts_the_caches_entries_and_adds_nothing() {
    let folder = tempdir().unwrap();
    assert_has(&doctor(&[("WARPSMITH_CACHE", &folder.path().join("not/yet"))]).1, &["yet, entries: 0"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    for name in ["warpsmith-0123456789abcdef.kernel", "notes.txt"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    assert_has(&doctor(&[("WARPSMITH_CACHE", folder.path())]).1, &["entries: 1"]);
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn a_gpu_is_listed_and_one_without_nvrtc_is_a_failure() {
        let report = succeeded(example("doctor").output().unwrap());
        assert_has(&report, &["[ok] driver: supports CUDA 1", "[ok] NVRTC", "[ok] GPU 0: ", " multiprocessors"]);

        let output = example("doctor").env("WARPSMITH_NVRTC", tempdir().unwrap().path()).output().unwrap();
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stdout), &["[!!] NVRTC", "pip install", "[!!] GPU 0: see NVRTC"]);
    }
}
