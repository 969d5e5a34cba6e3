//! Known trailing zeros, as a formula: a `U64` that the host works out at launch, and whose trailing zeros a value has too.
//!
//! For `head * stride + 64 * k` that is `stride | 64`. Wrapping does not change low bits, so it does no harm.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::formulas::Tracer;
use crate::ir::*;

/// Bounds the size of a formula. What lies beyond counts as odd.
const BUDGET: u32 = 200;

pub struct Multiples<'t, 'k> {
    tracer: &'t mut Tracer<'k>,
    /// The cells whose contents are being followed.
    open: FxHashSet<Cell>,
    budget: u32,
}

fn number(word: u64) -> Arc<Formula> {
    Arc::new(Formula::Const(Const { ty: Scalar::U64, word }))
}

fn either(a: Arc<Formula>, b: Arc<Formula>) -> Arc<Formula> {
    Arc::new(Formula::Binary(Binary::Or, a, b))
}

fn product(a: Arc<Formula>, b: Arc<Formula>) -> Arc<Formula> {
    Arc::new(Formula::Binary(Binary::Mul, a, b))
}

impl<'t, 'k> Multiples<'t, 'k> {
    pub fn new(tracer: &'t mut Tracer<'k>) -> Self {
        Self { tracer, open: FxHashSet::default(), budget: BUDGET }
    }

    /// For the offset in bytes, within its region, of item `index` of `size` bytes after `ptr`.
    pub fn of_element(&mut self, ptr: Operand, index: Operand, size: u64) -> Arc<Formula> {
        either(self.of(ptr), product(self.of(index), number(size)))
    }

    fn of(&mut self, operand: Operand) -> Arc<Formula> {
        let Some(budget) = self.budget.checked_sub(1) else { return number(1) };
        self.budget = budget;
        if let Ok(formula) = self.tracer.formula(operand) {
            return Arc::new(Formula::Cast(Scalar::U64, formula));
        }
        let definitions = &self.tracer.definitions;
        let is_integer = |operand| definitions.kernel.type_of(operand).is_integer();
        let op = match operand.value().and_then(|value| definitions.statement(value)).map(|stmt| &stmt.kind) {
            Some(StmtKind::Let(_, op)) => op,
            Some(StmtKind::For(counted)) => {
                let Direction::Up { step } = counted.direction else { return number(1) };
                return either(self.of(counted.start), self.of(step));
            }
            _ => return number(1),
        };
        match *op {
            Op::Address(_) => number(0),
            Op::Element { base, index, ref element } => self.of_element(base, index, element.size()),
            Op::Field { base, ref record, field } => either(self.of(base), number(record.fields[field].offset)),
            Op::Cast(_, a) if is_integer(a) => self.of(a),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Min | Binary::Max | Binary::Rem, a, b)
            | Op::Select(_, a, b) => either(self.of(a), self.of(b)),
            Op::Binary(Binary::Mul, a, b) => product(self.of(a), self.of(b)),
            Op::Binary(Binary::Shl, a, Operand::Const(by)) if by.word < 8 => product(self.of(a), number(1 << by.word)),
            Op::Binary(Binary::Shl, a, _) => self.of(a),
            Op::Binary(Binary::And, _, Operand::Const(mask)) => number(mask.word),
            // By induction, what is computed from the cell itself adds nothing.
            Op::Read(cell) if !self.open.insert(cell) => number(0),
            Op::Read(cell) => {
                let stored = self.tracer.definitions.stored[cell].clone();
                let all = stored.into_iter().fold(number(0), |all, value| either(all, self.of(value)));
                self.open.remove(&cell);
                all
            }
            _ => number(1),
        }
    }
}
