//! The `gallery/` cases: each of `warpsmith_examples::gallery` beside the library that a professional would call.

mod ceilings;
pub mod cub;
mod cublas;
mod dense;
mod figures;
mod memory;
mod torch;

use std::fs;
use std::path::Path;

use ceilings::Ceilings;

use crate::Result;
use crate::bench::Bench;
use crate::timing::Comparison;

/// The peer whose library has to be built first.
pub const CUB: &str = "CUB";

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
const GROUPS: &[&[Case]] = &[memory::CASES, dense::CASES];

pub fn cases() -> impl Iterator<Item = &'static Case> {
    GROUPS.iter().copied().flatten()
}

pub struct Measured {
    pub case: &'static Case,
    pub times: Comparison,
}

/// Prints each case's share of the card's ceiling and its target, and writes the book's figures into `folder`.
pub fn report(bench: &Bench, rows: &[Measured], folder: Option<&Path>) -> Result<()> {
    let ceilings = Ceilings::measure(bench)?;
    println!("\nCeilings: {ceilings}.");
    for Measured { case, times } in rows {
        let verdict = case.target.map_or(String::new(), |target| {
            format!("target {target:.2} of {}: {}", case.peer, if times.ratio() <= target { "met" } else { "MISSED" })
        });
        println!("{:<28} {:>18}   {verdict}", case.name, ceilings.share(case.work, times.ours.median_ms));
    }
    let Some(folder) = folder else { return Ok(()) };
    let card = &bench.ours.device().info().name;
    for (name, text) in
        [("gallery.md", figures::table(card, &ceilings, rows)), ("gallery.svg", figures::chart(card, rows))]
    {
        let path = folder.join(name);
        fs::write(&path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}
