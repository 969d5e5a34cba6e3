//! The one list of passes, from the IR that lowering built to the IR that the emitter prints.
//!
//! | Stage | Runs | Gives |
//! |---|---|---|
//! | [`prepare`] | Once for each kernel | The *source IR*, which the simulator runs |
//! | [`FOR_BLOCK`] | Once for each block shape and target | What the prover reads |
//! | [`FOR_VARIANT`] | Once for each set of proofs | What a launch chooses its [`Tactics`] from |
//! | [`FOR_TACTICS`] | Once for each choice | The *final IR*, which a GPU runs |
//!
//! Every pass takes valid IR to valid IR, and the verifier runs after each. That costs little beside NVRTC.
//!
//! A pass works on one body. Most run on the kernel's own and then on each function's. Nothing in a function is narrowed.

use smallvec::SmallVec;

use crate::ir::{Coarsening, Kernel, Refusal, Staging, Value};
use crate::passes::*;
use crate::prove::Proofs;
use crate::request::Blocks;
use crate::target::Target;
use crate::verify::verify;

/// All that a pass may know besides the kernel.
pub struct Context<'a> {
    pub target: &'a Target,
    pub block: Blocks,
    /// What was proven of the kernel that [`FOR_BLOCK`] gave. Only `annotate` reads it.
    pub proofs: Option<Proofs<'a>>,
    pub tactics: &'a Tactics,
}

/// What a launch has chosen to do with what it knows. None of it changes a result. The default does nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tactics {
    /// The parameters to compile as constants, with their words.
    pub fixed: SmallVec<[(Value, u64); 2]>,
    pub coarsening: Option<Coarsening>,
    pub sums_atomics: bool,
    pub uses_multipliers: bool,
    /// Present for a kernel with tiles on a GPU, which cannot run one without it.
    pub staging: Option<Staging>,
}

pub struct Pass {
    pub name: &'static str,
    run: fn(&mut Kernel, &Context<'_>),
}

pub const FOR_BLOCK: &[Pass] = &[
    Pass {
        name: "specialise",
        run: |kernel, context| kernel.for_each_body(|body| specialise::run(body, context.block, context.target)),
    },
    Pass { name: "simplify", run: |kernel, _| kernel.for_each_body(simplify::run) },
    Pass { name: "merge_accesses", run: |kernel, _| memory::merge_accesses::run(kernel) },
];

pub const FOR_VARIANT: &[Pass] = &[
    Pass {
        name: "annotate",
        run: |kernel, context| context.proofs.iter().for_each(|proofs| annotate::run(kernel, proofs)),
    },
    Pass { name: "distrust_facts", run: |kernel, _| tiles::faults::distrust(kernel) },
    Pass { name: "remove_proven_checks", run: |kernel, _| kernel.for_each_body(remove_checks::proven) },
    Pass { name: "dead_code", run: |kernel, _| kernel.for_each_body(|body| _ = dead_code::run(body)) },
    Pass { name: "narrow", run: |kernel, _| narrow::run(kernel) },
    Pass { name: "carries", run: |kernel, _| kernel.for_each_body(carries::run) },
    Pass { name: "hoist_checks", run: |kernel, _| kernel.for_each_body(hoist_checks::run) },
];

pub const FOR_TACTICS: &[Pass] = &[
    Pass {
        name: "coarsen",
        run: |kernel, context| context.tactics.coarsening.into_iter().for_each(|how| coarsen::run(kernel, how)),
    },
    Pass { name: "fix_values", run: |kernel, context| fix_values::run(kernel, &context.tactics.fixed) },
    Pass {
        name: "sum_atomics",
        run: |kernel, context| {
            if context.tactics.sums_atomics {
                sum_atomics::run(kernel)
            }
        },
    },
    Pass {
        name: "divide",
        run: |kernel, context| {
            if context.tactics.uses_multipliers {
                divide::run(kernel)
            }
        },
    },
    Pass {
        name: "batch",
        run: |kernel, _| {
            if kernel.tiles.is_none() {
                kernel.for_each_body(batch::run)
            }
        },
    },
    // Batching must first see which loops rest on a `get_unchecked`.
    Pass { name: "remove_unchecked", run: |kernel, _| kernel.for_each_body(remove_checks::unchecked) },
    Pass { name: "tile_registers", run: |kernel, _| tiles::registers::run(kernel) },
    Pass { name: "tune_loops", run: |kernel, _| kernel.for_each_body(tune_loops::run) },
    Pass { name: "watch_faults", run: |kernel, _| watch_faults::run(kernel) },
    Pass {
        name: "place_waits",
        run: |kernel, context| {
            context.tactics.staging.into_iter().for_each(|staging| tiles::waits::run(kernel, staging))
        },
    },
    Pass { name: "contain_faults", run: |kernel, _| tiles::faults::contain(kernel) },
    Pass { name: "place_copies", run: |kernel, _| tiles::copies::run(kernel) },
];

/// Every pass that follows [`prepare`], in order.
pub fn passes() -> impl Iterator<Item = &'static Pass> {
    FOR_BLOCK.iter().chain(FOR_VARIANT).chain(FOR_TACTICS)
}

/// Makes source IR of what lowering built.
pub fn prepare(kernel: &mut Kernel) -> Result<(), Box<Refusal>> {
    simplify::run_first(kernel)?;
    kernel.for_each_function(simplify::run);
    kernel.for_each_body(memory::forward_copies::run);
    kernel.for_each_body(simplify::dissolve_arrays);
    kernel.for_each_body(powers::run);
    tiles::bind::run(kernel)?;
    tiles::order::run(kernel);
    verify(kernel).map_err(|why| {
        let message = format!("warpsmith made invalid IR, which is its own bug: {why}");
        Box::new(Refusal { message, loc: kernel[kernel.loc] })
    })
}

/// # Panics
/// If a pass makes invalid IR. No input can cause that unless warpsmith has a bug.
pub fn run<'p>(mut kernel: Kernel, passes: impl IntoIterator<Item = &'p Pass>, context: &Context<'_>) -> Kernel {
    for pass in passes {
        (pass.run)(&mut kernel, context);
        if let Err(why) = verify(&kernel) {
            panic!(
                "the pass `{}` made invalid IR of kernel `{}`, which is a bug in warpsmith: {why}",
                pass.name, kernel.name
            );
        }
    }
    kernel
}
