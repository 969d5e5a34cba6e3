//! Reads the instructions that NVIDIA's compilers make of a launch. This needs NVRTC, and nvdisasm on `PATH`.

use std::process::Command;

use warpsmith::{Plan, Result};

/// Each instruction with its operands, in order.
pub fn instructions(plan: &Plan, architecture: &str) -> Result<Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, plan.compile(architecture)?).unwrap();
    let output = Command::new("nvdisasm").arg("-c").arg(file.path()).output().expect("nvdisasm on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let instruction = |line: &str| Some(line.trim().strip_prefix("/*")?.split_once("*/")?.1.trim().to_owned());
    Ok(String::from_utf8(output.stdout).unwrap().lines().filter_map(instruction).collect())
}

/// How many of `instructions` hold `name`.
pub fn count(instructions: &[String], name: &str) -> usize {
    instructions.iter().filter(|instruction| instruction.contains(name)).count()
}
