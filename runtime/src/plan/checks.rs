//! Lists the run-time checks that a variant's code still holds.

use std::fmt;

use super::Variant;
use crate::ir::{Kernel, Loc, SiteKind, StmtKind, walk};

/// A run-time check in the code that a launch runs. It prints as its `file:line` and why it is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptCheck {
    loc: Loc,
    kind: SiteKind,
}

impl KeptCheck {
    /// The Rust file that the check comes from.
    pub fn file(&self) -> &str {
        self.loc.file
    }

    /// The line of Rust that the check comes from.
    pub fn line(&self) -> u32 {
        self.loc.line
    }
}

impl fmt::Display for KeptCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.kind {
            SiteKind::Bounds | SiteKind::UncheckedBounds => "the index is not known to be in bounds",
            SiteKind::DivideByZero => "the divisor is not known to be other than zero",
            SiteKind::Overflow => "the arithmetic is not known to stay in range",
            SiteKind::Panic | SiteKind::Print => "the panic is not known to be unreachable",
        };
        write!(f, "{}: {why}", self.loc)
    }
}

/// One entry for each place at which the code for `variant` can fault, in program order.
pub fn kept_checks(kernel: &Kernel, variant: &Variant) -> Vec<KeptCheck> {
    let kernel = &*variant.specialise(kernel);
    let mut kept = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let site = match stmt.kind {
            StmtKind::Check { site, .. } if variant.keeps(&kernel[site]) => &kernel[site],
            StmtKind::Fail { site, .. } => &kernel[site],
            _ => return,
        };
        kept.push(KeptCheck { loc: kernel[site.loc], kind: site.kind });
    });
    kept
}
