//! Chooses how to coarsen a launch: along which axis, by what factor, and whether the members are neighbours.

use std::sync::OnceLock;

use super::cost::{self, Limit};
use super::{Survey, Wish};
use crate::analysis::bindings::Bindings;
use crate::ir::{Axis, Coarsening, Geometry, Kernel, MAX_ALIGN, MOST_MEMBERS, Op, StmtKind, contains};
use crate::launch::formula::{Formulas, Outcome};
use crate::passes::coarsen::{self, Obstacle, Tally};
use crate::request::Request;
use crate::target::Target;

/// Why a launch has the factor that it has.
#[derive(Clone, Copy, Debug)]
pub enum Reason {
    Asked,
    SmallGrid,
    ManyParameters,
    /// A grid-stride loop goes round more than once.
    Strides,
    Impossible(Obstacle),
    Limited(Limit),
}

/// One way to coarsen a kernel that has been tried.
struct Trial {
    tally: Tally,
    /// The views that must be aligned.
    merged: Vec<usize>,
}

pub struct Coarsener {
    obstacle: Option<Obstacle>,
    uses_rows: bool,
    /// The conditions that no grid-stride loop goes round twice.
    formulas: Formulas,
    strides_once: Vec<usize>,
    /// By axis, by whether the members are neighbours, and by factor.
    trials: Vec<OnceLock<Result<Box<Trial>, Obstacle>>>,
}

impl Coarsener {
    pub fn new(code: &Kernel) -> Self {
        let (obstacle, mut formulas) = (coarsen::obstacle(code), Formulas::default());
        let strides = if obstacle.is_none() { coarsen::grid_strides(code) } else { Default::default() };
        Self {
            obstacle,
            uses_rows: contains(&code.body, &|kind| {
                matches!(kind, StmtKind::Let(_, Op::Geometry(Geometry::BlockIdx, Axis::Y)))
            }),
            strides_once: strides.values().map(|formula| formulas.add(code, formula)).collect(),
            formulas,
            trials: (0..4 * MOST_MEMBERS).map(|_| OnceLock::new()).collect(),
        }
    }

    fn trial(&self, code: &Kernel, coarsening: Coarsening) -> Result<&Trial, Obstacle> {
        let Coarsening { axis, factor, are_neighbours } = coarsening;
        let slot = &self.trials[4 * (factor as usize - 1) + 2 * axis as usize + usize::from(are_neighbours)];
        let trial = slot.get_or_init(|| {
            let (tally, views) = (coarsen::trial(code, coarsening)?, Bindings::new(code).views);
            let merged = (0..views.len()).filter(|&view| tally.merged.contains(&views[view])).collect();
            Ok(Box::new(Trial { tally, merged }))
        });
        trial.as_deref().map_err(|&obstacle| obstacle)
    }

    pub fn choose(
        &self,
        survey: &Survey,
        request: &Request<'_>,
        target: &Target,
        wish: Wish,
    ) -> (Option<Coarsening>, Reason) {
        match self.try_choose(survey, request, target, wish) {
            Ok((coarsening, reason)) => (Some(coarsening), reason),
            Err(reason) => (None, reason),
        }
    }

    fn try_choose(
        &self,
        survey: &Survey,
        request: &Request<'_>,
        target: &Target,
        wish: Wish,
    ) -> Result<(Coarsening, Reason), Reason> {
        self.obstacle.map_or(Ok(()), |obstacle| Err(Reason::Impossible(obstacle)))?;
        let least_rows = if wish == Wish::Fastest { cost::FEWEST_ROWS_OF_BLOCKS } else { 2 };
        // Neighbours along y keep each warp's accesses as they were, and share what a stencil or a product loads.
        let axis = if self.uses_rows && request.config.grid[1] >= least_rows { Axis::Y } else { Axis::X };
        let trial = |factor, are_neighbours| {
            self.trial(&survey.code, Coarsening { axis, factor, are_neighbours }).map_err(Reason::Impossible)
        };
        // Neighbours along x spread a warp's accesses out, unless those merge.
        let suits_neighbours = |factor: u32| {
            let suits = |Trial { tally, merged }: &Trial| {
                merged.iter().all(|&view| request.views[view].address.is_multiple_of(MAX_ALIGN))
                    && (axis == Axis::Y || cost::suits_neighbours(tally, factor))
            };
            request.config.block[axis as usize].is_multiple_of(factor as usize) && trial(factor, true).is_ok_and(suits)
        };
        let (factor, reason) = match wish {
            Wish::Factor(factor) => (factor, Reason::Asked),
            _ => {
                let holds = |results: &[Option<Outcome>]| {
                    self.strides_once.iter().all(|&step| results[step].is_some_and(|outcome| outcome.word == 1))
                };
                if !self.strides_once.is_empty() && !self.formulas.evaluate(request, holds) {
                    return Err(Reason::Strides);
                }
                let tally = &trial(2, false)?.tally;
                let (best, limit) = cost::best_factor(tally, survey.totals > 0, &suits_neighbours);
                match cost::fitted(best, tally, request.config, axis, target) {
                    1 if best == 1 => return Err(Reason::Limited(limit)),
                    1 => return Err(Reason::SmallGrid),
                    factor => (factor, if factor == best { Reason::Limited(limit) } else { Reason::SmallGrid }),
                }
            }
        };
        let are_neighbours = suits_neighbours(factor);
        trial(factor, are_neighbours).map(|_| (Coarsening { axis, factor, are_neighbours }, reason))
    }
}

impl Reason {
    pub fn describe(self, code: &Kernel, coarsening: Option<Coarsening>) -> String {
        let why = match self {
            Self::Asked => "the launch asks for that".to_owned(),
            Self::SmallGrid => "the grid would no longer fill the GPU".to_owned(),
            Self::ManyParameters => "the kernel has no room for more parameters".to_owned(),
            Self::Strides => "each thread already takes several items of a grid-stride loop".to_owned(),
            Self::Impossible(obstacle) => obstacle.describe(code).to_string(),
            Self::Limited(limit) => limit.describe(code),
        };
        let Some(Coarsening { axis, factor, are_neighbours }) = coarsening else {
            return format!("Threads are not coarsened, since {why}.");
        };
        let (which, axis) = (
            if are_neighbours { "neighbouring threads" } else { "threads of neighbouring blocks" },
            ["x", "y", "z"][axis as usize],
        );
        format!("Each GPU thread runs {factor} {which} along {axis}, and no more since {why}.")
    }
}
