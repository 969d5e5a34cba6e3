//! Chooses a launch's [`Tactics`], and says why. What does not depend on the launch is worked out once for each variant.

mod coarsening;
mod cost;
mod staging;

use std::sync::OnceLock;

use self::coarsening::{Coarsener, Reason};
use self::staging::Stager;
use super::Parameters;
use crate::analysis::bindings::Supplied;
use crate::ir::{Kernel, Value};
use crate::passes::{divide, fix_values, sum_atomics};
use crate::pipeline::Tactics;
use crate::request::Request;
use crate::target::Target;

/// A launch of fewer threads, each of which does little, takes longer to queue than to run.
const FEW_THREADS: u64 = 1 << 15;

/// The values that are worth a compilation of their own, and how many one compilation may fix.
const SMALL_VALUES: std::ops::RangeInclusive<u64> = 1..=32;
const MOST_FIXED: usize = 4;

/// A kernel with more bytes of parameters gets no derived ones, which might take it past the oldest GPUs' limit.
const ROOM_FOR_PARAMETERS: u64 = 3072;

/// What the user asks of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wish {
    #[default]
    Fastest,
    /// This coarsening factor, from 1 to [`MOST_MEMBERS`](crate::ir::MOST_MEMBERS), wherever it is possible, and all else that may help.
    Factor(u32),
    /// No tactics, and no TMA.
    Plain,
    /// Tiles are multiplied by `mma.sync`, as on GPUs other than Hopper.
    WithoutWgmma,
}

pub struct Choice<'v> {
    pub tactics: Tactics,
    survey: &'v Survey,
    reason: Reason,
    wish: Wish,
}

/// What one variant's code offers.
pub struct Survey {
    /// The IR that the tactics' passes start from.
    pub code: Kernel,
    has_room: bool,
    fixable: Vec<(Value, Supplied)>,
    divisions: usize,
    divides_in_loop: bool,
    /// The addresses whose atomics could be summed first, and whether a thread updates any of them more than once.
    totals: usize,
    repeats_atomics: bool,
    /// Only large launches need it.
    coarsener: OnceLock<Coarsener>,
    /// Present for a kernel with tiles, which gets no other tactics.
    stager: Option<Stager>,
}

impl Survey {
    pub fn new(mut code: Kernel) -> Self {
        let has_room = Parameters::new(&code).bytes <= ROOM_FOR_PARAMETERS;
        let (divisions, totals) = (divide::divisions(&code), sum_atomics::totals(&code));
        Self {
            has_room,
            fixable: fix_values::candidates(&code),
            divisions: if has_room { divisions.len() } else { 0 },
            divides_in_loop: divisions.values().any(|division| division.is_in_loop),
            totals: totals.len(),
            repeats_atomics: totals.values().any(|total| total.repeats),
            coarsener: OnceLock::new(),
            stager: Stager::new(&mut code),
            code,
        }
    }

    #[inline]
    pub fn choose(&self, request: &Request<'_>, target: &Target, wish: Wish) -> Choice<'_> {
        if wish == Wish::Plain || self.stager.is_some() {
            let staging = self.stager.as_ref().and_then(|stager| stager.choose(&self.code, request, target, wish));
            return Choice {
                tactics: Tactics { staging, ..Tactics::default() },
                survey: self,
                reason: Reason::Asked,
                wish,
            };
        }
        let sides = request.config.grid.iter().chain(&request.config.block);
        let threads = sides.fold(1u64, |threads, &side| threads.saturating_mul(side as u64));
        let is_large = threads >= FEW_THREADS || wish != Wish::Fastest;
        let fills_gpu = wish != Wish::Fastest || is_large && threads >= cost::fewest_threads(target);
        let (coarsening, reason) = match wish {
            Wish::Factor(1) => (None, Reason::Asked),
            _ if !fills_gpu => (None, Reason::SmallGrid),
            _ if !self.has_room => (None, Reason::ManyParameters),
            _ => self.coarsener.get_or_init(|| Coarsener::new(&self.code)).choose(self, request, target, wish),
        };
        let small = self.fixable.iter().map(|&(value, supplied)| (value, supplied.by(request)));
        let tactics = Tactics {
            fixed: small.filter(|(_, word)| is_large && SMALL_VALUES.contains(word)).take(MOST_FIXED).collect(),
            coarsening,
            sums_atomics: self.repeats_atomics || self.totals > 0 && coarsening.is_some(),
            uses_multipliers: self.divisions > 0 && (fills_gpu || self.divides_in_loop),
            staging: None,
        };
        Choice { tactics, survey: self, reason, wish }
    }
}

impl Choice<'_> {
    /// What was chosen, and why not more, a sentence for each pass that has something to say.
    pub fn describe(&self) -> Vec<String> {
        let (Survey { code, divisions, totals, .. }, tactics) = (self.survey, &self.tactics);
        if let Some((stager, staging)) = self.survey.stager.as_ref().zip(tactics.staging) {
            return stager.describe(staging, self.wish);
        }
        let counted = |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let mut lines = vec![self.reason.describe(code, tactics.coarsening)];
        if tactics.sums_atomics {
            let addresses = counted(*totals, "address", "addresses");
            lines.push(format!("Each GPU thread combines its atomics to {addresses} before it makes them."));
        }
        if tactics.uses_multipliers {
            lines.push(format!(
                "{} a multiplier that the host works out.",
                counted(*divisions, "division uses", "divisions use")
            ));
        }
        for &(value, word) in &tactics.fixed {
            let name = code[value].name.as_deref().unwrap_or("_");
            lines.push(format!("`{name}` becomes the constant {word}, once that value has earned a variant."));
        }
        lines
    }
}
