//! Lays out the simulator's reports as rustc lays out its own.
//!
//! The text depends only on what is passed in and on the source files, so it is the same on every run. A place whose
//! source is not at hand still shows its position, its label and its calls.

pub use super::excerpt::Excerpt;

use warpsmith_compiler::ir::{Kernel, Loc, LocId};

use crate::fault::{Fault, FaultKind};

/// A report under construction.
#[must_use]
pub struct Diagnostic {
    kind: FaultKind,
    headline: String,
    places: Vec<(LocId, String)>,
    notes: Vec<String>,
    helps: Vec<String>,
}

impl Diagnostic {
    pub fn new(kind: FaultKind, headline: impl Into<String>) -> Self {
        Self { kind, headline: headline.into(), places: Vec::new(), notes: Vec::new(), helps: Vec::new() }
    }

    /// Points at a place. The first is the fault's line; with none, that is the kernel's own.
    pub fn at(mut self, loc: LocId, label: impl Into<String>) -> Self {
        self.places.push((loc, label.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Adds a likely fix. These come after the notes.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.helps.push(text.into());
        self
    }

    pub fn finish(mut self, kernel: &Kernel) -> Fault {
        if self.places.is_empty() {
            self.places.push((kernel.loc, "in this kernel".to_owned()));
        }
        let digits = self.places.iter().map(|(loc, _)| kernel[*loc].line.to_string().len()).max().unwrap_or(1);
        let margin = " ".repeat(digits);
        let mut lines = vec![format!("kernel `{}` faulted: {}", kernel.name, self.headline)];
        let mut previous = None;
        for (id, label) in &self.places {
            let loc = &kernel[*id];
            let excerpt = Excerpt::read(loc);
            // Labels on one place share its source line, unless calls have come between.
            if previous.replace(loc) != Some(loc) || loc.caller.is_some() {
                lines.push(format!("{margin}--> {}", position(loc)));
                lines.push(format!("{margin} |"));
                lines.extend(excerpt.iter().map(|excerpt| format!("{:>digits$} | {}", loc.line, excerpt.text)));
            }
            let carets = excerpt.map_or(String::new(), |excerpt| excerpt.carets + " ");
            lines.push(format!("{margin} | {carets}{label}"));
            let mut callee = loc;
            while let Some(caller) = callee.caller {
                lines.push(format!("{margin} = in `{}`, called at {}", callee.function, position(&kernel[caller])));
                callee = &kernel[caller];
            }
        }
        if !self.notes.is_empty() || !self.helps.is_empty() {
            lines.push(format!("{margin} |"));
        }
        for (title, texts) in [("note", &self.notes), ("help", &self.helps)] {
            let indent = format!("\n{margin}         ");
            lines.extend(texts.iter().map(|text| format!("{margin} = {title}: {}", text.replace('\n', &indent))));
        }
        Fault::new(self.kind, &kernel[self.places[0].0], lines.join("\n"))
    }
}

fn position(loc: &Loc) -> String {
    format!("{loc}:{}", loc.column)
}
