//! Finds the line of source at a place, and draws carets under it.
//!
//! The file may have moved or changed since it was compiled. Whatever cannot be shown is left out, and is no error.

use std::path::{Path, PathBuf};
use std::{env, fs};

use unicode_width::UnicodeWidthStr;
use warpsmith_compiler::ir::Loc;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// How many characters are shown on each side of the place.
const REACH: usize = 120;

#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    /// Indented to lie under the token at the place.
    pub carets: String,
}

impl Excerpt {
    pub fn read(loc: &Loc) -> Option<Self> {
        let starts = [env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from), env::current_dir().ok()];
        let path = starts.iter().flatten().find_map(|start| locate(start, loc.file))?;
        Self::of_file(&path, loc.line, loc.column)
    }

    fn of_file(path: &Path, line: u32, column: u32) -> Option<Self> {
        if fs::metadata(path).ok()?.len() > MAX_FILE_BYTES {
            return None;
        }
        let source = fs::read_to_string(path).ok()?;
        let line = source.trim_start_matches('\u{feff}').lines().nth(line.checked_sub(1)? as usize)?;
        Self::of_line(line, column.checked_sub(1)? as usize)
    }

    /// `start` counts characters from 0.
    fn of_line(line: &str, start: usize) -> Option<Self> {
        let chars: Vec<char> = line.trim_end().chars().collect();
        // No token starts at a space, so that means that the file has changed.
        chars.get(start).filter(|first| !first.is_whitespace())?;
        let (from, to) = (start.saturating_sub(REACH), chars.len().min(start + REACH));
        let word = chars[start..to].iter().take_while(|&&c| c.is_alphanumeric() || c == '_').count();
        let cut = |is_cut| if is_cut { "..." } else { "" };
        let before = format!("{}{}", cut(from > 0), printable(&chars[from..start]));
        let token = printable(&chars[start..start + word.max(1)]);
        Some(Self {
            text: format!("{before}{}{}", printable(&chars[start..to]), cut(to < chars.len())),
            carets: " ".repeat(before.width()) + &"^".repeat(token.width().max(1)),
        })
    }
}

/// Cargo gives rustc paths from the workspace's root, but runs tests in a package's folder, at or below the root.
fn locate(start: &Path, file: &str) -> Option<PathBuf> {
    let holders = || start.ancestors().filter(|folder| folder.join(file).is_file());
    let root = holders().find(|folder| folder.join("Cargo.lock").is_file()).or_else(|| holders().next())?;
    Some(root.join(file))
}

/// Spells out tabs, and replaces whatever would move a terminal's cursor or turn its text around.
fn printable(chars: &[char]) -> String {
    let unruly = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    chars.iter().collect::<String>().replace('\t', "    ").replace(unruly, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(line: &str, start: usize) -> (String, String) {
        Excerpt::of_line(line, start).map(|excerpt| (excerpt.text, excerpt.carets)).unwrap()
    }

    #[test]
    fn carets_line_up_after_tabs_and_wide_characters() {
        assert_eq!(shown("\tab[0]", 1), ("    ab[0]".into(), "    ^^".into()));
        assert_eq!(shown("合計 += 値;", 6), ("合計 += 値;".into(), "        ^^".into()));
        assert_eq!(shown("\u{1b}[2J *x", 5), ("\u{fffd}[2J *x".into(), "     ^".into()));
    }

    #[test]
    fn a_long_line_is_cut_around_the_place() {
        let (text, carets) = shown(&format!("{0}here{0}", "+".repeat(5000)), 5000);
        assert_eq!((text.len(), text.find("here")), (2 * REACH + 6, carets.find("^^^^")));
    }

    #[test]
    fn a_file_that_does_not_fit_the_place_shows_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernel.rs");
        assert_eq!(Excerpt::of_file(&path, 1, 1), None);
        fs::write(&path, "\u{feff}one\r\nt wo\r\n").unwrap();
        assert_eq!(Excerpt::of_file(&path, 1, 1).unwrap().text, "one");
        for (line, column) in [(0, 1), (1, 0), (3, 1), (1, 4), (2, 2), (u32::MAX, 1), (1, u32::MAX)] {
            assert_eq!(Excerpt::of_file(&path, line, column), None, "{line}:{column}");
        }
        fs::File::options().write(true).open(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert_eq!(Excerpt::of_file(&path, 1, 1), None);
        fs::write(&path, b"one\xff").unwrap();
        assert_eq!(Excerpt::of_file(&path, 1, 1), None);
    }

    #[test]
    fn the_workspace_root_comes_before_a_member_with_the_same_path() {
        let root = tempfile::tempdir().unwrap();
        let member = root.path().join("member");
        fs::create_dir(&member).unwrap();
        for path in [root.path().join("Cargo.lock"), root.path().join("lib.rs"), member.join("lib.rs")] {
            fs::write(path, "").unwrap();
        }
        assert_eq!(locate(&member, "lib.rs"), Some(root.path().join("lib.rs")));
        assert_eq!(locate(&member, "member"), None);
    }
}
