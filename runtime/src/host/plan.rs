//! What a launch would run.

use std::borrow::Cow;
use std::fmt;

use warpsmith_compiler::emit;
use warpsmith_compiler::launch::{KeptCheck, kept_checks};
use warpsmith_compiler::pipeline::Tactics;
use warpsmith_compiler::target::Target;

use super::backend::occupancy::Footprint;
use super::backend::{Job, SavedJob};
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
    /// The launch, if it has tiles, whose code differs between architectures.
    launch: Option<SavedJob>,
}

impl Plan {
    pub(super) fn of(job @ Job { kernel, request, launch, wish, .. }: Job<'_>, target: &Target) -> Self {
        let variant = kernel.planner.variant(request, target);
        let choice = variant.choose(request, target, wish);
        let tactics = Tactics { fixed: Default::default(), ..choice.tactics.clone() };
        let code = variant.code_for(&tactics);
        let program = emit::program(&code, target, emit::Signature::Used);
        Self {
            kernel: code.name,
            block: Footprint::dispatched(launch, &program.abi.dispatch),
            program,
            launch: code.tiles.is_some().then(|| SavedJob::new(job)),
            kept_checks: kept_checks(&code, variant, (!launch.config.is_empty()).then_some(request)),
            coarsening_factor: tactics.coarsening.map_or(1, |coarsening| coarsening.factor as usize),
            optimisations: choice.describe(),
        }
    }

    /// The plan of the same launch on a GPU of this architecture.
    pub(super) fn on(&self, architecture: &str) -> Result<Cow<'_, Self>> {
        let Some(saved) = &self.launch else { return Ok(Cow::Borrowed(self)) };
        saved.with(|job| {
            let target = job.kernel.target_named(architecture);
            Ok(Cow::Owned(Self::of(Job { launch: &job.kernel.plan(job.request, &target)?, ..job }, &target)))
        })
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
    /// It shares the disk cache with launches. A kernel with tiles gets the code that a GPU of that architecture would run, so
    /// `"sm_90"` gives an `sm_90a` cubin.
    ///
    /// # Errors
    /// If NVRTC is missing, or does not know that architecture, or if the kernel's tiles do not fit it.
    pub fn compile(&self, architecture: &str) -> Result<Vec<u8>> {
        Nvrtc::any()?.cubin(self.kernel, &self.on(architecture)?.program, architecture)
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
