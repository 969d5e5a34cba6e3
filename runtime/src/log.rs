//! The log in which threads record what they print. Its format and capacity are the same on both back ends, and
//! `emit/helpers/print.cuh` is the GPU's side of it.
//!
//! A line is the text of one `print!`: its launch's tag, a word with its site and its length, and then its values. Once
//! one line does not fit, no later one is kept, so what is left of a thread's output has no gaps.

use warpsmith_compiler::ir::SiteId;

/// The most words of lines that one log holds.
pub const CAPACITY: usize = 1 << 20;

/// The words of a line that come before its values.
const PREFIX: usize = 2;

/// Some of a log, on the host.
#[derive(Debug, Default)]
pub struct Log {
    /// Lines, and then perhaps zeros or lines that are still being written.
    pub words: Vec<u64>,
    /// How many lines did not fit.
    pub lost: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub tag: u64,
    pub site: SiteId,
    pub values: &'a [u64],
}

impl Line<'_> {
    /// How many words it takes.
    pub fn size(&self) -> usize {
        PREFIX + self.values.len()
    }
}

impl Log {
    pub fn push(&mut self, tag: u64, site: SiteId, values: impl ExactSizeIterator<Item = u64>) {
        let size = PREFIX + values.len();
        if self.lost > 0 || self.words.len() + size > CAPACITY {
            self.lost += 1;
        } else {
            self.words.extend([tag, ((size as u64) << 32) | u64::from(site.0)].into_iter().chain(values));
        }
    }

    /// Adds the lines of one launch, as if it had printed here with `tag`.
    pub fn append(&mut self, launch: &Self, tag: u64) {
        launch.lines().for_each(|line| self.push(tag, line.site, line.values.iter().copied()));
        self.lost += launch.lost;
    }

    /// Ends at the first line that has no length.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut rest = self.words.as_slice();
        std::iter::from_fn(move || {
            let &[tag, shape] = rest.first_chunk::<PREFIX>()?;
            let values = rest.split_off(..(shape >> 32) as usize)?.get(PREFIX..)?;
            Some(Line { tag, site: SiteId(shape as u32), values })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emitted_code_has_the_same_capacity() {
        assert!(
            include_str!("../compiler/src/emit/helpers/print.cuh").contains(&format!("LOG_CAPACITY = {CAPACITY};"))
        );
    }

    #[test]
    fn lines_end_where_nothing_has_been_written() {
        let mut log = Log::default();
        log.push(7, SiteId(3), [10, 11].into_iter());
        log.words.extend([0; 5]);
        assert_eq!(Vec::from_iter(log.lines().map(|l| (l.tag, l.site, l.values))), [(7, SiteId(3), &[10, 11][..])]);
    }
}
