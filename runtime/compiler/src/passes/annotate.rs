//! Annotation: writes what a launch has proven into the IR, so that no later stage needs the prover.
//!
//! ```text
//! j = Add(i, 1)                      j = Add(i, 1) [Small]
//! check j < len                =>    check j < len [NeverFails]
//! a, b = load p                      a, b = load p [Aligned]
//! ```

use std::sync::Arc;

use crate::analysis::bindings::Bindings;
use crate::ir::{Kernel, walk_mut};
use crate::prove::{Proofs, Prover};

/// `kernel` must be the one that `proofs` are about.
pub fn run(kernel: &mut Kernel, proofs: &Proofs<'_>) {
    let numbers =
        Bindings::new(kernel).numbers().map(|(value, _)| value).filter(|&value| proofs.is_small(value)).collect();
    kernel.small_params = numbers;
    walk_mut(&mut kernel.body, &mut |stmt| stmt.fact = proofs.fact(&stmt.kind));
    let Some(block) = kernel.block else { return };
    // A function serves all its calls, so its facts must hold for any arguments.
    kernel.for_each_function(|function| {
        let prover = Prover::new(Arc::new(function.clone()));
        let proofs = Proofs { prover: &prover, verdict: &prover.prove_for_any_call(block) };
        walk_mut(&mut function.body, &mut |stmt| stmt.fact = proofs.fact(&stmt.kind));
    });
}
