//! Showing what kernels printed, on the thread whose wait covers it.
//!
//! Formatting runs users' code and writing can block, so both happen outside the engine's lock. The lock of stdout is
//! taken first and held throughout, which keeps the output of several waiting threads in order.

use std::fmt;
use std::io::{self, Write};
use std::sync::atomic::Ordering;

use super::Ordered;
use super::logs::Output;
use crate::Result;
use crate::host::backend::Backend;
use crate::host::backend::kernels::Lowered;
use crate::host::lock;
use crate::host::order::Mark;

impl<B: Backend> Ordered<B> {
    /// Makes sure that output which no wait covers is shown at exit.
    #[cold]
    pub(super) fn expect_output(&self) {
        self.prints.store(true, Ordering::Relaxed);
        self.watch_exit();
    }

    /// Shows what was printed up to the `finished` marks, and by all that they depend on.
    pub(super) fn conclude(&self, finished: &[Mark]) -> Result<()> {
        let mut state = lock(&self.state);
        finished.iter().for_each(|&mark| state.cover(mark));
        let is_due = state.logs.is_due();
        drop(state);
        if is_due { self.show_due() } else { Ok(()) }
    }

    #[cold]
    fn show_due(&self) -> Result<()> {
        let mut stdout = io::stdout().lock();
        let (outputs, result) = lock(&self.state).logs.take(&self.backend);
        // Only `print!` is captured by tests.
        print!("{}", Unfailing(&text(&outputs)));
        let _ = stdout.flush();
        result
    }

    /// Waits for all that prints, and shows its output.
    pub(super) fn show_everything(&self) {
        let streams: Vec<_> = lock(&self.state).logs.streams().collect();
        // A failure means that the device is lost, and its output with it.
        let _ = self.conclude(&streams.iter().filter_map(|&stream| self.drain(stream).ok()).collect::<Vec<_>>());
    }
}

fn text(outputs: &[Output]) -> String {
    let (mut text, mut latest) = (String::new(), None::<&Lowered>);
    for output in outputs {
        match *output {
            Output::Line { kernel, site, ref values } => {
                latest = latest.filter(|latest| latest.number == kernel).or_else(|| Lowered::numbered(kernel));
                let kernel = latest.expect("a tag names a kernel that was lowered").ir();
                text += &(kernel[site].render)(values);
            }
            Output::Lost(count) => {
                let lines = if count == 1 { "line was" } else { "lines were" };
                note(&mut text, &format!("{count} {lines} lost because the log was full; print less between waits"));
            }
        }
    }
    text
}

fn note(text: &mut String, note: &str) {
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    *text += &format!("{gap}warpsmith: {note}\n");
}

/// Text that hides a failure to write it, over which `print!` would panic.
struct Unfailing<'a>(&'a str);

impl fmt::Display for Unfailing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0).or(Ok(()))
    }
}
