//! Emits the checks of what a launch's variant may claim. One does nothing in a launch that makes no such claim.

use warpsmith_compiler::ir::{Direction, For, Operand, Scalar, Value};

use super::Translator;
use crate::sim::check::facts::Rule;
use crate::sim::code::Instruction;

impl Translator<'_> {
    /// Comes just after `value` is defined.
    pub(super) fn check_small(&mut self, value: Value, rule: Rule, operands: &[Operand]) {
        self.check_for(value, value.into(), rule, operands);
    }

    /// Comes before a loop, since even one that makes no pass compares its bounds.
    pub(super) fn check_bounds(&mut self, counted: &For) {
        self.check_for(counted.counter, counted.start, Rule::Fits, &[]);
        self.check_for(counted.counter, counted.end, Rule::Fits, &[]);
        if let Direction::Up { step } = counted.direction {
            self.check_for(counted.counter, step, Rule::Fits, &[]);
        }
    }

    /// Comes at the start of each pass.
    pub(super) fn check_counter(&mut self, counted: &For) {
        match counted.direction {
            Direction::Up { step } => self.check_small(counted.counter, Rule::StepUp, &[step]),
            Direction::Down => self.check_small(counted.counter, Rule::StepDown, &[]),
        }
    }

    /// Comes directly before an access to `count` adjacent scalars.
    pub(super) fn check_aligned(&mut self, ptr: Operand, ty: Scalar, count: usize) {
        if count > 1 {
            let (source, bytes) = (self.source(ptr), ty.size() * count as u64);
            self.emit(Instruction::Aligned { ptr, source, bytes });
        }
    }

    /// Checks `subject` in the launches that claim `value` to be small.
    fn check_for(&mut self, value: Value, subject: Operand, rule: Rule, operands: &[Operand]) {
        if self.narrowable[value.index()] {
            let mut rows = [self.source(subject); 3];
            for (row, &operand) in rows[1..].iter_mut().zip(operands) {
                *row = self.source(operand);
            }
            self.emit(Instruction::Small { value, rule, ty: self.kernel.type_of(subject), rows });
        }
    }
}
