//! Proves, from a launch's grid, block, lengths and integer arguments, which checks cannot fail, which values fit in
//! 32 bits and which accesses are aligned.
//!
//! Every integer is an affine [`form`] over unknowns such as the thread's index and a loop's pass. Guards become
//! [`facts`] about those forms, from which bounds follow. What is loaded, comes from another thread or may have wrapped
//! can be any value of its type.
//!
//! A wrong proof is a memory error on the GPU, so the simulator checks every claim as it runs.

mod analysis;
mod arithmetic;
mod claims;
mod dependence;
mod facts;
mod flow;
mod form;
mod join;
mod loops;
mod outline;
mod range;
mod reason;
mod tables;
mod trend;
mod truth;

use std::sync::Arc;

use self::analysis::{Analysis, Known, Notes};
use self::claims::Claims;
pub use self::claims::{Verdict, narrowable};
use self::dependence::Definitions;
use self::facts::Facts;
use self::loops::Guess;
use self::outline::Outline;
pub use self::range::Range;
use super::{MAX_ALIGN, Request};
use crate::ir::{Kernel, Param, SiteId, StmtKind, walk};
use crate::lean::Gather;

/// After this many passes with wrong guesses about loops, the next makes none.
const MOST_ATTEMPTS: usize = 8;

/// How many passes of loops that halve or double one analysis may follow one by one.
const MOST_UNROLLED: u32 = 256;

pub struct Prover {
    pub kernel: Arc<Kernel>,
    pub claims: Claims,
    outline: Outline,
    /// The verdict to start from, without and with the claims of values.
    hopes: [Verdict; 2],
    /// The most elements of each view that 32-bit indices can address, scalar by scalar.
    longest: Vec<u64>,
    /// The sites in loops that halve or double, whose checks do not depend on data.
    worth_unrolling: Vec<SiteId>,
}

impl Prover {
    pub fn new(kernel: Arc<Kernel>) -> Self {
        let definitions = Definitions::new(&kernel);
        let claims = Claims::new(&definitions);
        let outline = Outline::new(&definitions, &claims);
        let mut longest = Vec::new();
        for param in &kernel.params {
            if let Param::Slice { region, .. } | Param::Single(region) = *param {
                longest.push(i32::MAX as u64 / kernel[region].layout.scalar_count().max(1));
            }
        }
        let mut worth_unrolling = Vec::new();
        for stmt in &definitions.statements {
            let StmtKind::Loop { label, body } = &stmt.kind else { continue };
            if outline.changes(*label).any(|(.., trend)| trend.is_geometric()) {
                walk(body, &mut |inner| match inner.kind {
                    StmtKind::Check { ok, site, .. }
                        if claims.all(false).upholds(claims.of_site(site))
                            && !definitions.origins(vec![ok]).iter().any(|&value| definitions.is_opaque(value)) =>
                    {
                        worth_unrolling.push(site);
                    }
                    _ => {}
                });
            }
        }
        Self {
            hopes: [false, true].map(|narrows| claims.all(narrows)),
            claims,
            outline,
            longest,
            worth_unrolling,
            kernel,
        }
    }

    /// Gives `add` all of a request that its verdict depends on.
    #[inline]
    pub fn key(&self, request: &Request<'_>, mut add: impl FnMut(u64)) {
        // Each axis is within a limit that fits in 32 bits.
        (0..3).for_each(|axis| add((request.grid[axis] as u64) << 32 | request.block[axis] as u64));
        request.views.iter().for_each(|view| add(view.len));
        self.outline.words.iter().for_each(|&word| add(request.words[word]));
        add(self.is_aligned(request).into());
    }

    /// Whether requests for which `other` gives one key have one verdict here.
    pub fn is_keyed_by(&self, other: &Self) -> bool {
        let (own, other) = (&self.outline, &other.outline);
        own.words.iter().all(|word| other.words.binary_search(word).is_ok())
            && (own.wide_views.is_empty() || own.wide_views == other.wide_views)
    }

    /// Alignment is all or nothing, so that it makes two variants and not one for each choice of buffers.
    #[inline]
    fn is_aligned(&self, request: &Request<'_>) -> bool {
        self.outline.wide_views.iter().all(|&view| request.views[view].address.is_multiple_of(MAX_ALIGN))
    }

    /// Narrowing is too, as far as sizes go.
    fn is_narrow(&self, request: &Request<'_>) -> bool {
        request.views.iter().zip(&self.longest).all(|(view, &longest)| view.len <= longest)
            && (0..3).all(|axis| request.grid[axis] * request.block[axis] <= 1 << 31)
    }

    /// The request is within a device's limits, and not empty.
    pub fn prove(&self, request: &Request<'_>) -> Verdict {
        let (mut verdict, _) = self.analyse(request, 0, false);
        if self.worth_unrolling.iter().any(|&site| !verdict.upholds(self.claims.of_site(site))) {
            verdict.add(&self.analyse(request, MOST_UNROLLED, false).0);
        }
        verdict
    }

    fn analyse(&self, request: &Request<'_>, unrolling: u32, takes_notes: bool) -> (Verdict, Option<Notes>) {
        let mut guesses = self.outline.changing.iter().map(|change| Guess::first(change.2)).gather();
        for attempt in 0..=MOST_ATTEMPTS {
            if attempt == MOST_ATTEMPTS {
                guesses.fill(Guess::NONE);
            }
            let mut analysis = Analysis {
                prover: self,
                request,
                guesses: &mut guesses,
                guessed_wrong: false,
                unrolling,
                verdict: self.hopes[usize::from(self.is_narrow(request))].clone(),
                notes: takes_notes.then(Notes::default),
                facts: Facts::new(),
                values: vec![Known::Nothing; self.outline.slot_count],
                numbers: Vec::with_capacity(128),
                truths: Vec::with_capacity(32),
                assignments: Vec::new(),
                jumps: Vec::new(),
                divisions: Vec::new(),
            };
            analysis.run();
            if !analysis.guessed_wrong {
                return (analysis.verdict, analysis.notes);
            }
        }
        (self.claims.none(), None)
    }
}
