//! The `gallery/` cases: each of `warpsmith_examples::gallery` beside the library that a professional would call.

use crate::Result;
use crate::bench::Bench;
use crate::timing::Comparison;

pub struct Case {
    /// Starts with `gallery/`.
    pub name: &'static str,
    /// For the book, as in "Sum, 2²⁶ u32".
    pub title: &'static str,
    pub peer: &'static str,
    /// The most that our time over the peer's should be.
    pub target: Option<f64>,
    pub work: Work,
    /// Checks both sides' results, and times them.
    pub compare: fn(&Bench) -> Result<Comparison>,
}

/// The least that any kernel must do for a case.
#[derive(Clone, Copy)]
pub enum Work {
    /// Each input read once, and each output written once.
    Bytes(usize),
    /// A fused multiply-add counts as two.
    Flops(usize),
}

/// Each module's cases, in the order of the table.
const GROUPS: &[&[Case]] = &[];

pub fn cases() -> impl Iterator<Item = &'static Case> {
    GROUPS.iter().copied().flatten()
}
