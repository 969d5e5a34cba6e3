//! Building the mock driver, and running a test in a process that has it on the library path.

use std::ffi::{CStr, c_char};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

use super::Outcome;

/// Set in the child, to the number of its case.
const CASE: &str = "WARPSMITH_TEST_CASE";

/// Holds a folder for each kind of library. `linked` has the stub under the driver's name too, as some containers do.
static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock-driver");
    let _ = fs::remove_dir_all(&root);
    for (folder, flag, file, link) in [
        ("driver", "-DDRIVER", "libcuda.so.1", Some("libcuda.so")),
        ("old", "-DOLD", "libcuda.so.1", None),
        ("stubs", "-DSTUB", "libcuda.so", None),
        ("linked", "-DSTUB", "libcuda.so", Some("libcuda.so.1")),
    ] {
        let folder = root.join(folder);
        fs::create_dir_all(&folder).unwrap();
        let mut compiler = Command::new("g++");
        compiler.args([flag, "-std=c++17", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-Wl,-Bsymbolic"]);
        compiler.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/machine/mock.cpp")).arg("-o").arg(folder.join(file));
        assert!(compiler.status().expect("g++ runs").success());
        link.into_iter().for_each(|link| symlink(file, folder.join(link)).unwrap());
    }
    root
});

/// Runs `test` on the mock driver.
pub fn on_mock(test: impl Fn() -> Outcome) -> Outcome {
    on_each(&[(&["driver"], ())], |()| test())
}

/// Runs `test` for each case, in a new process with the case's folders as its library path.
pub fn on_each<T: Copy>(cases: &[(&[&str], T)], test: impl Fn(T) -> Outcome) -> Outcome {
    reports(cases, test).map(drop)
}

/// As [`on_each`], and gives what each process printed. Inside one of them, that is nothing.
pub fn reports<T: Copy>(cases: &[(&[&str], T)], test: impl Fn(T) -> Outcome) -> Outcome<Vec<String>> {
    let mut reports = Vec::new();
    if let Ok(case) = env::var(CASE) {
        return test(cases[case.parse::<usize>()?].1).map(|()| reports);
    }
    for (case, (folders, _)) in cases.iter().enumerate() {
        let output = Command::new(env::current_exe()?)
            .args(["--ignored", "--exact", thread::current().name().expect("a test's thread has its name")])
            .env(CASE, case.to_string())
            .env("LD_LIBRARY_PATH", env::join_paths(folders.iter().map(|folder| ROOT.join(folder)))?)
            .env("WARPSMITH_NVRTC", ROOT.join("driver/libcuda.so.1"))
            .env("WARPSMITH_CACHE", "off")
            .env_remove("WARPSMITH_DEVICE")
            .env_remove("WARPSMITH_TEST_ARCHS")
            .output()?;
        let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && report.contains(" 1 passed"), "case {case}, on {folders:?}:\n{report}");
        reports.push(report.into_owned());
    }
    Ok(reports)
}

fn knob(name: &CStr) -> *mut usize {
    // SAFETY: the mock's function has this type, and takes a C string.
    unsafe {
        let knob = cudarc::driver::sys::culib().get::<unsafe extern "C" fn(*const c_char) -> *mut usize>(b"knob");
        knob.expect("the driver is the mock")(name.as_ptr())
    }
}

pub fn get(name: &CStr) -> usize {
    // SAFETY: a knob lives as long as the process, and only this thread calls the mock.
    unsafe { *knob(name) }
}

pub fn set(name: &CStr, value: usize) {
    // SAFETY: as in `get`.
    unsafe { *knob(name) = value }
}
