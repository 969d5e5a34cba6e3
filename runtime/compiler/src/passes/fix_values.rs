//! Value specialisation: replaces parameters by the small numbers that a launch gives them, so that the CUDA compiler
//! can unroll the loops that they bound, and keep what those load in registers.
//!
//! ```text
//! n = Mul(width, 2)
//! for i in 0..n { .. }         =>    for i in 0..24 { .. }      where `width` is 12
//! ```

use super::dead_code;
use crate::analysis::bindings::{Bindings, Supplied};
use crate::analysis::definitions::Definitions;
use crate::ir::*;

/// The parameters that decide how long an innermost loop runs, if it only reads and keeps no check. Unrolling any other
/// gains nothing, and keeps it from being batched.
pub fn candidates(kernel: &Kernel) -> Vec<(Value, Supplied)> {
    let only_reads = |kind: &StmtKind| {
        use StmtKind::*;
        matches!(kind, Let(..) | Set(..) | Load { .. } | If { .. } | Block { .. } | Break(_) | Continue(_))
            || kernel.is_unchecked(kind)
    };
    let mut bounds = Vec::new();
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::For(counted) if !contains(&counted.body, &|kind| !only_reads(kind)) => {
            stmt.kind.push_operands(&mut bounds);
        }
        _ => {}
    });
    if bounds.is_empty() {
        return Vec::new();
    }
    let origins = Definitions::new(kernel).origins(bounds);
    Bindings::new(kernel)
        .numbers()
        .filter(|(value, _)| kernel[*value].ty.is_integer() && origins.contains(value))
        .collect()
}

/// Each operand keeps its value, so each fact still holds.
pub fn run(kernel: &mut Kernel, fixed: &[(Value, u64)]) {
    if fixed.is_empty() {
        return;
    }
    let mut known = kernel.per_value(None);
    fixed.iter().for_each(|&(value, word)| known[value] = Some(Const { ty: kernel[value].ty, word }));
    let values = &kernel.values;
    walk_mut(&mut kernel.body, &mut |stmt| {
        // A step of zero is valid IR only as a value, behind a check that fails.
        let is_counted = matches!(stmt.kind, StmtKind::For(_));
        stmt.kind.for_each_operand_mut(&mut |operand| {
            let constant = operand.value().and_then(|value| known[value]);
            *operand = constant.filter(|constant| !is_counted || constant.word != 0).map_or(*operand, Operand::Const);
        });
        if let StmtKind::Let(value, op) = &stmt.kind
            && values[*value].ty.is_integer()
            && let Some(word) = fold(op)
        {
            known[*value] = Some(Const { ty: values[*value].ty, word });
        }
    });
    dead_code::run(kernel);
}
