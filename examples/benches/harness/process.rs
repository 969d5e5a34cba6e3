//! Samples of what happens only once in a process. The benchmark starts itself anew for each.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

use crate::Result;
use crate::host::growth;
use crate::runtime::first_launch;

/// Makes the benchmark hand its other arguments to [`reply`].
pub const SAMPLE: &str = "--sample";
/// How many processes a figure is taken from.
pub const PROCESSES: usize = 7;

/// The numbers that a new process with these environment `variables` gives for `words`.
pub fn sample<const N: usize>(words: [&str; 2], variables: &[(&str, &OsStr)]) -> Result<[f64; N]> {
    let output = Command::new(env::current_exe()?).arg(SAMPLE).args(words).envs(variables.iter().copied()).output()?;
    if !output.status.success() {
        return Err(format!("{}: {}", words.join(" "), String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    let numbers: Vec<f64> = serde_json::from_slice(&output.stdout)?;
    Ok(numbers[..].try_into()?)
}

/// The other end of [`sample`].
pub fn reply(words: &[String]) -> Result<()> {
    let numbers = match words {
        [group, side] if group == "first_launch" => first_launch::sample(side)?,
        [name, size] => growth::sample(name, size.parse()?)?,
        _ => return Err(format!("no case takes the sample {words:?}").into()),
    };
    println!("{}", serde_json::to_string(&numbers)?);
    Ok(())
}
