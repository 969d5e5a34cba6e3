//! Decides whose fault it is that a program does not compile.
//!
//! The log gives only a line of PTX that nobody has seen. So the user's inline PTX is taken out, one function after
//! another, and the last to go before the program compiles is at fault. If it never does, either the target
//! lacks an operation, or the fault is ours.

use warpsmith_compiler::emit::Program;
use warpsmith_compiler::target::Architecture;

use crate::Error;

/// `log` is that of the whole program, and `compile` gives the log of a source that fails.
pub fn blame(
    kernel: &'static str,
    program: &Program,
    target: &str,
    nvrtc: (u32, u32),
    log: String,
    compile: &dyn Fn(&str) -> Result<Vec<u8>, String>,
) -> Error {
    let (mut source, mut latest) = (program.source.clone(), log.clone());
    for ptx in &program.user_ptx {
        source = ptx.removed_from(&source);
        match compile(&source) {
            Err(log) => latest = log,
            Ok(_) => {
                let (function, file, line) = (ptx.loc.function, ptx.loc.file, ptx.loc.line);
                return Error::InvalidPtx { kernel, function, file, line, target: target.to_owned(), log: latest };
            }
        }
    }
    unmet(kernel, program, target, nvrtc, false).unwrap_or(Error::Compile { kernel, log })
}

/// The error for the first of the program's needs that the target lacks, among those that are `silent` or are not.
pub fn unmet(kernel: &'static str, program: &Program, target: &str, nvrtc: (u32, u32), silent: bool) -> Option<Error> {
    let architecture = Architecture::parse(target)?.number;
    program.needs.iter().filter(|need| need.is_silent == silent).find_map(|need| {
        let reason = need.unmet(architecture, nvrtc)?;
        Some(Error::Unsupported { kernel, file: need.loc.file, line: need.loc.line, reason })
    })
}
