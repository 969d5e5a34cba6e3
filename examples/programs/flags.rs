//! Reading the values of command-line flags.

use std::error::Error;
use std::ops::RangeInclusive;

/// The value of `flag`, which `parser` has just read.
pub fn number(parser: &mut lexopt::Parser, flag: &str, range: RangeInclusive<usize>) -> Result<usize, Box<dyn Error>> {
    let text = parser.value()?;
    let number = text.to_str().and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
    Ok(number.ok_or(format!(
        "{flag} is {text:?}; it must be a whole number from {} to {}",
        range.start(),
        range.end()
    ))?)
}
