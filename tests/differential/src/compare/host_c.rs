//! Runs the C that a GPU would be given, built for the host by g++ with UBSan.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::{array, env, fs};

use warpsmith::{Device, FaultKind};

use super::device::BLOCK;
use super::{Case, Input, OUTPUT_WORDS, Outcomes};

const SHIM: &str = include_str!("../../../../runtime/src/emit/tests/shim.h");
const FLAGS: &str = "-x c++ -std=c++17 -w -fmax-errors=3 -pipe -ffp-contract=off -fsanitize=undefined,float-cast-overflow \
                     -fno-sanitize-recover=all";

/// An executable that holds the kernels of several cases.
pub struct Program {
    path: PathBuf,
    built: Result<(), String>,
    /// By seed.
    sources: HashMap<u64, Result<String, String>>,
}

impl Program {
    pub fn build(cases: &[&Case]) -> Self {
        let sources: HashMap<_, _> =
            cases.iter().map(|case| (case.seed, source(case).map_err(|error| error.to_string()))).collect();
        let (mut text, mut main) = (format!("{SHIM}{}", include_str!("driver.h")), String::new());
        for (seed, source) in &sources {
            if let Ok(source) = source {
                text += &format!("namespace n{seed} {{\n{source}}}\n");
                main += &format!("if (!strcmp(words[1], \"{seed}\")) return drive(n{seed}::k{seed}_kernel);\n");
            }
        }
        text += &format!("int main(int, char** words) {{\n{main}return 1;\n}}\n");
        let path = env::temp_dir().join(format!("warpsmith-differential-{}-{}", process::id(), cases[0].seed));
        let built = pipe(Command::new("g++").args(FLAGS.split(' ')).args(["-", "-o"]).arg(&path), text.as_bytes());
        Self { path, built: built.map(drop), sources }
    }

    pub fn run(&self, case: &Case, inputs: &[Input]) -> Outcomes {
        let source = self.sources[&case.seed].as_ref()?;
        self.built.clone()?;
        let bytes: Vec<_> = inputs.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let printed = pipe(Command::new(&self.path).arg(case.seed.to_string()), &bytes)?;
        let words: Vec<_> = printed.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let outcome = |row: &[u64]| match row[OUTPUT_WORDS] {
            0 => Ok(Ok(array::from_fn(|index| row[index]))),
            fault => kind(source, fault >> 32).map(Err),
        };
        words.chunks_exact(OUTPUT_WORDS + 1).map(outcome).collect()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // There is no file if g++ failed.
        let _ = fs::remove_file(&self.path);
    }
}

fn source(case: &Case) -> warpsmith::Result<String> {
    let stream = Device::simulator().default_stream();
    Ok((case.kernel)(&stream.zeros(1)?, &mut stream.zeros(1)?).plan(1, BLOCK)?.cuda_source())
}

/// The kind of a fault site, from the comment on its line.
fn kind(source: &str, site: u64) -> Result<FaultKind, String> {
    let calls = [',', ')'].map(|next| format!("ws::fail(fault, {site}{next}"));
    let line = source.lines().find(|line| calls.iter().any(|call| line.contains(call)));
    match line.and_then(|line| line.rsplit_once("// ")).map(|(_, comment)| comment) {
        Some("out of bounds") => Ok(FaultKind::OutOfBounds),
        Some("division by zero") => Ok(FaultKind::DivideByZero),
        Some("overflow") => Ok(FaultKind::Overflow),
        Some("panic") => Ok(FaultKind::Panic),
        _ => Err(format!("site {site} has no known kind: {line:?}")),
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
