//! What a launch would run.

use std::fmt;

use warpsmith_compiler::emit;
use warpsmith_compiler::launch::{KeptCheck, kept_checks};
use warpsmith_compiler::pipeline::Tactics;
use warpsmith_compiler::target::Target;

use super::backend::Job;
use super::backend::occupancy::Footprint;
use crate::Result;
use crate::cuda::Nvrtc;

/// What a launch would run, from [`Call::plan`](crate::Call::plan).
#[derive(Clone)]
pub struct Plan {
    pub(super) kernel: &'static str,
    pub(super) program: emit::Program,
    pub(super) block: Footprint,
    kept_checks: Vec<KeptCheck>,
    coarsening_factor: usize,
    optimisations: Vec<String>,
}

impl Plan {
    pub(super) fn of(Job { kernel, request, launch, wish, .. }: Job<'_>, target: &Target) -> Self {
        let variant = kernel.planner.variant(request, target);
        let choice = variant.choose(request, target, wish);
        let tactics = Tactics { fixed: Default::default(), ..choice.tactics.clone() };
        let code = variant.code_for(&tactics);
        Self {
            kernel: code.name,
            program: emit::program(&code, target, emit::Signature::Used),
            block: Footprint::of(launch),
            kept_checks: kept_checks(&code, variant, (!launch.config.is_empty()).then_some(request)),
            coarsening_factor: tactics.coarsening.map_or(1, |coarsening| coarsening.factor as usize),
            optimisations: choice.describe(),
        }
    }

    /// The CUDA C that NVRTC is given, until any small value has earned a variant of its own.
    pub fn cuda_source(&self) -> String {
        self.program.source.clone()
    }

    /// The run-time checks left in that code. Each prints as its `file:line` and why it is there.
    pub fn kept_checks(&self) -> &[KeptCheck] {
        &self.kept_checks
    }

    /// How many of the launch's threads each GPU thread runs.
    pub fn coarsening_factor(&self) -> usize {
        self.coarsening_factor
    }

    /// What the optimiser does with what this launch knows, and why it does no more, as a sentence for each step.
    pub fn optimisations(&self) -> &[String] {
        &self.optimisations
    }

    /// The cubin for an `architecture` such as `"sm_90"`. This needs NVRTC, but no GPU or driver.
    ///
    /// It shares the disk cache with launches.
    ///
    /// # Errors
    /// If NVRTC is missing, or does not know that architecture.
    pub fn compile(&self, architecture: &str) -> Result<Vec<u8>> {
        Nvrtc::any()?.cubin(self.kernel, &self.program, architecture)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("kernel", &self.kernel)
            .field("kept_checks", &self.kept_checks)
            .field("optimisations", &self.optimisations)
            .finish_non_exhaustive()
    }
}
