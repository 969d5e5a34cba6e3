//! Symbolic evaluation of `shared!` lengths: turns each `Reserve` into a formula that the host evaluates at launch.
//!
//! ```text
//! t = BlockDim.X                     t = BlockDim.X
//! n = Mul(t, rows)             =>    n = Mul(t, rows)
//! reserve tile[n]                    and `tile` has the length BlockDim.X * rows
//! ```
//!
//! A length that depends on anything which the host does not know at launch is refused.

use std::sync::Arc;

use crate::analysis::formulas::{Tracer, Untraced};
use crate::ir::*;

const UNKNOWN: &str = "this `shared!` length is not known at launch: it may depend only on constants, integer and \
    `bool` parameters passed by value, slice lengths, `block_dim()` and `grid_dim()`, with no loops; work it out on the \
    host and pass it as a parameter";
const TOO_LARGE: &str =
    "this `shared!` length takes too many steps to compute; work it out on the host and pass it as a parameter";

/// Gives whether there was any `Reserve`.
pub fn run(kernel: &mut Kernel) -> Result<bool, Box<Refusal>> {
    let mut reserves = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Reserve { region, len } = stmt.kind {
            reserves.push((region, len, stmt.loc));
        }
    });
    if reserves.is_empty() {
        return Ok(false);
    }
    let (mut tracer, mut formulas) = (Tracer::new(kernel), Vec::new());
    for (region, len, loc) in reserves {
        let formula = tracer.formula(len).map_err(|why| match why {
            Untraced::Unknown => UNKNOWN,
            Untraced::TooLarge => TOO_LARGE,
        });
        formulas.push((region, formula.map_err(|why| Box::new(Refusal { message: why.into(), loc: kernel[loc] }))?));
    }
    for (region, formula) in formulas {
        if let RegionKind::Shared { lens } = &mut kernel[region].kind
            && !lens.contains(&formula)
        {
            lens.push(Arc::unwrap_or_clone(formula));
        }
    }
    retain(&mut kernel.body, &mut |stmt| !matches!(stmt.kind, StmtKind::Reserve { .. }));
    Ok(true)
}
