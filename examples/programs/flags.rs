//! Reading a command line that has an output's path, and flags whose values are numbers.

use std::error::Error;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};

pub struct Options<const N: usize> {
    pub output: PathBuf,
    /// The value of each flag, if it was given.
    pub numbers: [Option<usize>; N],
}

/// Reads the command line, given each flag's name without its dashes, and its range. `None` asks for the usage.
pub fn options<const N: usize>(
    flags: [(&str, RangeInclusive<usize>); N],
) -> Result<Option<Options<N>>, Box<dyn Error>> {
    let (mut parser, mut output, mut numbers) = (lexopt::Parser::from_env(), None, [None; N]);
    while let Some(argument) = parser.next()? {
        let flag = flags.iter().position(|(name, _)| argument == Long(name));
        match (argument, flag) {
            (_, Some(index)) => numbers[index] = Some(number(&mut parser, &flags[index])?),
            (Short('h') | Long("help"), _) => return Ok(None),
            (Value(path), _) if output.is_none() => output = Some(path.into()),
            (argument, _) => return Err(argument.unexpected().into()),
        }
    }
    Ok(Some(Options { output: output.ok_or("expected an output")?, numbers }))
}

/// The value of the flag that `parser` has just read.
fn number(parser: &mut lexopt::Parser, (name, range): &(&str, RangeInclusive<usize>)) -> Result<usize, Box<dyn Error>> {
    let text = parser.value()?;
    let number = text.to_str().and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
    let (least, most) = (range.start(), range.end());
    Ok(number.ok_or(format!("--{name} is {text:?}; it must be a whole number from {least} to {most}"))?)
}
