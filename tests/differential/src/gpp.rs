//! Builds emitted C for the host, with g++ and UBSan, and runs it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::{env, fs};

const SHIM: &str = include_str!("../../../runtime/src/tests/emit/shim.h");
const FLAGS: &str = "-x c++ -std=c++17 -w -fmax-errors=3 -pipe -ffp-contract=off -fsanitize=undefined,float-cast-overflow \
                     -fno-sanitize-recover=all";

/// Converts to any type, since a parameter's depends on what is proven. The host is little-endian.
const BYTES: &str = "struct Bytes {
    const void* at;
    template <class T> operator T() const { T value; memcpy((void*)&value, at, sizeof value); return value; }
};
";

/// A lambda that calls `entry` of `source`, which is in `namespace`. Its argument has a member for each parameter
/// that the kernel may have, by the same name, since a variant leaves out those that it does not use.
pub fn caller(namespace: &str, entry: &str, source: &str) -> String {
    let list =
        source.split_once(&format!(" {entry}(")).and_then(|(_, rest)| rest.split_once(") {")).unwrap_or_default().0;
    // The name is the last word, even in `u64 (*outputs)[6]`.
    let names = list.split(',').filter_map(|parameter| {
        parameter.rsplit(|c: char| !c.is_alphanumeric() && c != '_').find(|word| word.starts_with(char::is_alphabetic))
    });
    let arguments: Vec<_> = names.map(|name| format!("Bytes{{&given.{name}}}")).collect();
    format!("[](const Arguments& given) {{ {namespace}::{entry}({}); }}", arguments.join(", "))
}

pub struct Executable {
    path: PathBuf,
    built: Result<(), String>,
}

impl Executable {
    /// No two that exist at once may have one `id`. If g++ fails, every run says so.
    pub fn build(id: u64, text: &str, more_flags: &[&str]) -> Self {
        let path = env::temp_dir().join(format!("warpsmith-differential-{}-{id}", process::id()));
        let mut command = Command::new("g++");
        command.args(FLAGS.split(' ')).args(more_flags).args(["-", "-o"]).arg(&path);
        Self { built: pipe(&mut command, format!("{SHIM}{BYTES}{text}").as_bytes()).map(drop), path }
    }

    /// The words that it writes, given those that it reads.
    pub fn run(&self, argument: &str, input: &[u64]) -> Result<Vec<u64>, String> {
        self.built.clone()?;
        let bytes: Vec<_> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
        // The drivers free nothing.
        let printed = pipe(Command::new(&self.path).arg(argument).env("ASAN_OPTIONS", "detect_leaks=0"), &bytes)?;
        Ok(printed.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // There is no file if g++ failed.
        let _ = fs::remove_file(&self.path);
    }
}

/// What `command` prints, given `input`. It must not print more than a pipe holds before it has read everything.
fn pipe(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let name = command.get_program().to_owned();
    let failed = |error| format!("cannot run {name:?}: {error}");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(failed)?;
    let written = child.stdin.take().expect("a piped stdin").write_all(input);
    let output = child.wait_with_output().map_err(failed)?;
    if !output.status.success() {
        let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(600).collect();
        return Err(format!("{name:?} ended with {}: {errors}", output.status));
    }
    written.map(|()| output.stdout).map_err(failed)
}
