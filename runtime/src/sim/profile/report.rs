//! A finished profile, as its user sees it. `table` prints it.

use warpsmith_compiler::ir::Loc;

use super::ProfileCounts;

/// What each source line of a launch would cost a GPU, from [`Stream::profile`](crate::Stream::profile).
///
/// It prints as a table, with the text of each line whose file is at hand. It is the same on every run.
/// What inline PTX does is not counted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    pub(super) kernel: &'static str,
    pub(super) lines: Vec<ProfileLine>,
    /// The functions with inline PTX.
    pub(super) uncounted: Vec<&'static str>,
}

impl Profile {
    pub(crate) fn empty(kernel: &'static str) -> Self {
        Self { kernel, lines: Vec::new(), uncounted: Vec::new() }
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// Each line that accessed memory or branched, by file and then by number. The kernel's own file comes first.
    pub fn lines(&self) -> &[ProfileLine] {
        &self.lines
    }

    /// The sum over all lines.
    pub fn total(&self) -> ProfileCounts {
        let mut total = ProfileCounts::default();
        self.lines.iter().for_each(|line| total.add(&line.counts));
        total
    }
}

/// One source line of a [`Profile`]. A line of a `#[device]` function holds the counts of all calls to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileLine {
    /// As `file!()` gives it.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
    /// What the line did, over all warps.
    pub counts: ProfileCounts,
    /// One place in the line, by which its text is found.
    pub(super) loc: Loc,
}
