//! Runs the C that a GPU would be given, built for the host by g++ with UBSan.

use std::array;
use std::collections::HashMap;

use warpsmith::{Device, FaultKind};

use super::device::BLOCK;
use super::{Case, INPUT_WORDS, Input, OUTPUT_WORDS, Outcomes};
use crate::gpp::{Executable, caller};

/// An executable that holds the kernels of several cases.
pub struct Program {
    executable: Executable,
    /// By seed.
    sources: HashMap<u64, Result<String, String>>,
}

impl Program {
    pub fn build(cases: &[&Case]) -> Self {
        let sources: HashMap<_, _> =
            cases.iter().map(|case| (case.seed, source(case).map_err(|error| error.to_string()))).collect();
        let sizes = format!("enum {{ INPUT_WORDS = {INPUT_WORDS}, OUTPUT_WORDS = {OUTPUT_WORDS} }};\n");
        let (mut text, mut main) = (sizes + include_str!("driver.h"), String::new());
        for (seed, source) in &sources {
            if let Ok(source) = source {
                text += &format!("namespace n{seed} {{\n{source}}}\n");
                let caller = caller(&format!("n{seed}"), &format!("k{seed}_kernel"), source);
                main += &format!("if (!strcmp(words[1], \"{seed}\")) return drive({caller});\n");
            }
        }
        text += &format!("int main(int, char** words) {{\n{main}return 1;\n}}\n");
        Self { executable: Executable::build(cases[0].seed, &text, &[]), sources }
    }

    pub fn run(&self, case: &Case, inputs: &[Input]) -> Outcomes {
        let source = self.sources[&case.seed].as_ref()?;
        let words = self.executable.run(&case.seed.to_string(), inputs.as_flattened())?;
        let outcome = |row: &[u64]| match row[OUTPUT_WORDS] {
            0 => Ok(Ok(array::from_fn(|index| row[index]))),
            fault => kind(source, fault >> 32).map(Err),
        };
        words.chunks_exact(OUTPUT_WORDS + 1).map(outcome).collect()
    }
}

fn source(case: &Case) -> warpsmith::Result<String> {
    let stream = Device::simulator().default_stream();
    Ok((case.kernel)(&stream.zeros(1)?, &mut stream.zeros(1)?).unoptimised().plan(1, BLOCK)?.cuda_source())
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
