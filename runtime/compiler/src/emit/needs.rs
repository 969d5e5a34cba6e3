//! Lists what a kernel needs that old GPUs lack and that nothing emulates.
//!
//! Most needs only explain a compilation that has already failed, so the list may be too long: an atomic on a thread's
//! own memory, for example, is listed but needs nothing.

use crate::analysis::waiting::first_spin;
use crate::ir::{Feature, Kernel, Loc, StmtKind, walk};
use crate::launch::{Parameters, Source};

/// The most bytes of parameters before sm_70 and CUDA 12.1.
const OLD_PARAMETER_BYTES: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Need {
    pub loc: Loc,
    operation: &'static str,
    /// The oldest architecture that has the operation; 70 is `sm_70`.
    architecture: u32,
    nvrtc: (u32, u32),
    /// Whether NVRTC compiles it for a target that lacks it, so that the refusal must be ours.
    pub is_silent: bool,
}

impl Need {
    /// The cause and the fix, if this cannot be compiled for `architecture` by that version of NVRTC.
    pub fn unmet(&self, architecture: u32, (major, minor): (u32, u32)) -> Option<String> {
        let Self { operation, architecture: oldest, nvrtc, .. } = *self;
        if architecture < oldest {
            Some(format!("sm_{architecture} lacks {operation}; do without that, or use sm_{oldest} or later"))
        } else if (major, minor) < nvrtc {
            Some(format!("NVRTC {major}.{minor} lacks {operation}; install NVRTC {}.{} or later", nvrtc.0, nvrtc.1))
        } else {
            None
        }
    }
}

pub fn of(kernel: &Kernel, parameters: &Parameters) -> Vec<Need> {
    let need = |loc, operation, architecture| Need { loc, operation, architecture, nvrtc: (12, 0), is_silent: false };
    let mut needs = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Effect { effect, operands, .. } = &stmt.kind else { return };
        let applies =
            |feature: &Feature| feature.only_for.is_none_or(|ty| effect.generic_type(kernel, operands) == Some(ty));
        needs.extend(
            effect
                .properties()
                .needs
                .filter(applies)
                .map(|feature| need(kernel[stmt.loc], feature.name, feature.since)),
        );
    });
    if let Some(loc) = first_spin(&kernel.body) {
        let operation = "independent thread scheduling, so a loop that waits for another thread may hang";
        needs.push(Need { is_silent: true, ..need(kernel[loc], operation, 70) });
    }
    if parameters.slots.iter().any(|slot| matches!(slot.source, Source::Array { .. })) {
        needs.push(need(kernel[kernel.loc], "arrays passed by value", 70));
    }
    if parameters.bytes > OLD_PARAMETER_BYTES {
        needs.push(Need { nvrtc: (12, 1), ..need(kernel[kernel.loc], "room for over 4096 bytes of parameters", 70) });
    }
    needs
}
