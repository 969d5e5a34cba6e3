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

use crate::analysis::definitions::Definitions;
use crate::analysis::reaching::{Content, ContentId, Reaching};
use crate::ir::*;

/// The most nodes in one formula, which also bounds recursion over it.
const MAX_FORMULA_SIZE: usize = 256;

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
    let (definitions, reaching) = (&Definitions::new(kernel), &Reaching::new(kernel));
    let mut formulas = Vec::new();
    for (region, len, loc) in reserves {
        let formula = Tracer { kernel, definitions, reaching, budget: MAX_FORMULA_SIZE }.operand(len);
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

type Traced = Result<Arc<Formula>, &'static str>;

struct Tracer<'a> {
    kernel: &'a Kernel,
    definitions: &'a Definitions<'a>,
    reaching: &'a Reaching,
    budget: usize,
}

impl Tracer<'_> {
    fn spend(&mut self) -> Result<(), &'static str> {
        self.budget = self.budget.checked_sub(1).ok_or(TOO_LARGE)?;
        Ok(())
    }

    fn operand(&mut self, operand: Operand) -> Traced {
        self.spend()?;
        let ty = self.kernel.type_of(operand);
        let value = match operand {
            _ if !ty.is_integer() && ty != Scalar::Bool => return Err(UNKNOWN),
            Operand::Const(constant) => return Ok(Arc::new(Formula::Const(constant))),
            Operand::Value(value) => value,
        };
        // Only parameters have no statement.
        let Some(stmt) = self.definitions.statement(value) else { return Ok(Arc::new(Formula::Param(value))) };
        let StmtKind::Let(_, op) = &stmt.kind else { return Err(UNKNOWN) };
        Ok(Arc::new(match *op {
            Op::Read(_) => return self.content(self.reaching.read[value].ok_or(UNKNOWN)?),
            Op::Geometry(Geometry::BlockDim, axis) => Formula::BlockDim(axis),
            Op::Geometry(Geometry::GridDim, axis) => Formula::GridDim(axis),
            Op::Unary(op, a) => Formula::Unary(op, self.operand(a)?),
            Op::Binary(op, a, b) => Formula::Binary(op, self.operand(a)?, self.operand(b)?),
            Op::Select(cond, a, b) => Formula::Select(self.operand(cond)?, self.operand(a)?, self.operand(b)?),
            Op::Cast(to, a) | Op::Bitcast(to, a) => Formula::Cast(to, self.operand(a)?),
            _ => return Err(UNKNOWN),
        }))
    }

    /// The formula for a cell's content. An `If` that divides or checks is still a branch, and becomes a `Select`.
    fn content(&mut self, content: ContentId) -> Traced {
        self.spend()?;
        match self.reaching.contents[content] {
            Content::Set(stmt) => match self.definitions.statements[stmt].kind {
                StmtKind::Set(_, operand) => self.operand(operand),
                _ => Err(UNKNOWN),
            },
            Content::Either(a, b, Some(cond)) => {
                Ok(Arc::new(Formula::Select(self.operand(cond)?, self.content(a)?, self.content(b)?)))
            }
            _ => Err(UNKNOWN),
        }
    }
}
