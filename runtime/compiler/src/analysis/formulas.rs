//! Symbolic evaluation: writes a value as a [`Formula`], if the host can work it out at launch.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bindings::Bindings;
use super::definitions::Definitions;
use super::reaching::{Content, ContentId, Reaching};
use crate::ir::*;

/// The most nodes in one formula, which also bounds recursion over it.
const MAX_FORMULA_SIZE: usize = 256;

/// Why a value has no formula.
#[derive(Clone, Copy, Debug)]
pub enum Untraced {
    Unknown,
    TooLarge,
}

type Traced = Result<Arc<Formula>, Untraced>;

pub struct Tracer<'k> {
    pub definitions: Definitions<'k>,
    reaching: Reaching,
    /// The formulas of the numbers that a launch supplies.
    supplied: FxHashMap<Value, Arc<Formula>>,
    budget: usize,
}

impl<'k> Tracer<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let mut supplied: FxHashMap<_, _> =
            Bindings::new(kernel).numbers().map(|(value, _)| (value, Arc::new(Formula::Param(value)))).collect();
        supplied.extend(kernel.derived_params().map(|(value, formula)| (value, Arc::clone(formula))));
        Self { definitions: Definitions::new(kernel), reaching: Reaching::new(kernel), supplied, budget: 0 }
    }

    pub fn formula(&mut self, operand: Operand) -> Traced {
        self.budget = MAX_FORMULA_SIZE;
        self.operand(operand)
    }

    fn spend(&mut self) -> Result<(), Untraced> {
        self.budget = self.budget.checked_sub(1).ok_or(Untraced::TooLarge)?;
        Ok(())
    }

    fn operand(&mut self, operand: Operand) -> Traced {
        self.spend()?;
        let ty = self.definitions.kernel.type_of(operand);
        let value = match operand {
            _ if !ty.is_integer() && ty != Scalar::Bool => return Err(Untraced::Unknown),
            Operand::Const(constant) => return Ok(Arc::new(Formula::Const(constant))),
            Operand::Value(value) => value,
        };
        if let Some(formula) = self.supplied.get(&value) {
            return Ok(Arc::clone(formula));
        }
        Ok(Arc::new(match *self.definitions.op(operand).ok_or(Untraced::Unknown)? {
            Op::Read(_) => return self.content(self.reaching.read[value].ok_or(Untraced::Unknown)?),
            Op::Geometry(geometry @ (Geometry::BlockDim | Geometry::GridDim), axis) => {
                let wide =
                    if geometry == Geometry::BlockDim { Formula::BlockDim(axis) } else { Formula::GridDim(axis) };
                if ty == Scalar::U64 { wide } else { Formula::Cast(ty, Arc::new(wide)) }
            }
            Op::Unary(op, a) => Formula::Unary(op, self.operand(a)?),
            Op::Binary(op, a, b) => Formula::Binary(op, self.operand(a)?, self.operand(b)?),
            Op::Select(cond, a, b) => Formula::Select(self.operand(cond)?, self.operand(a)?, self.operand(b)?),
            Op::Cast(to, a) | Op::Bitcast(to, a) => Formula::Cast(to, self.operand(a)?),
            _ => return Err(Untraced::Unknown),
        }))
    }

    /// The formula for a cell's content. An `If` that divides or checks is still a branch, and becomes a `Select`.
    fn content(&mut self, content: ContentId) -> Traced {
        self.spend()?;
        match self.reaching.contents[content] {
            Content::Set(stmt) => match self.definitions.statements[stmt].kind {
                StmtKind::Set(_, operand) => self.operand(operand),
                _ => Err(Untraced::Unknown),
            },
            Content::Either(a, b, Some(cond)) => {
                Ok(Arc::new(Formula::Select(self.operand(cond)?, self.content(a)?, self.content(b)?)))
            }
            _ => Err(Untraced::Unknown),
        }
    }
}
