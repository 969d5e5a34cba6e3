//! Whether the crate being compiled checks integer overflow.
//!
//! `cfg(overflow_checks)` is unstable, and trying an overflow would print a panic, or abort. But a macro runs inside
//! rustc, so it can read the option that Cargo's `overflow-checks` setting becomes.

use std::sync::LazyLock;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

/// A constant expression of type `bool`.
pub fn is_checked() -> TokenStream {
    static SETTING: LazyLock<Option<bool>> = LazyLock::new(|| {
        let arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
        // `@path` stands for a file with one argument on each line.
        setting(arguments.flat_map(|argument| match argument.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(text)) => text.lines().map(str::to_owned).collect(),
            _ => vec![argument],
        }))
    });
    SETTING.map_or(quote!(::core::cfg!(debug_assertions)), |is_on| quote!(#is_on))
}

/// The value of the last `-C overflow-checks` among rustc's arguments.
fn setting(arguments: impl IntoIterator<Item = String>) -> Option<bool> {
    let (mut arguments, mut setting) = (arguments.into_iter(), None);
    while let Some(argument) = arguments.next() {
        let option = match argument.as_str() {
            "-C" | "--codegen" => arguments.next(),
            joined => joined.strip_prefix("-C").or(joined.strip_prefix("--codegen=")).map(str::to_owned),
        };
        let Some(option) = option else { continue };
        let (name, value) = option.split_once('=').unwrap_or((&option, "on"));
        if matches!(name, "overflow-checks" | "overflow_checks") {
            setting = Some(matches!(value, "y" | "yes" | "on" | "true"));
        }
    }
    setting
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_the_option_is_read_and_the_last_one_wins() {
        let cases = [
            ("rustc -C opt-level=3 -C debug-assertions=on", None),
            ("rustc --cfg overflow-checks", None),
            ("rustc -C overflow-checks", Some(true)),
            ("rustc -Coverflow-checks=yes", Some(true)),
            ("rustc --codegen overflow_checks=false", Some(false)),
            ("rustc -C overflow-checks=on --codegen=overflow-checks=n", Some(false)),
        ];
        for (line, expected) in cases {
            assert_eq!(super::setting(line.split(' ').map(str::to_owned)), expected, "{line}");
        }
    }
}
