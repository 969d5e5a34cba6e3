//! Translates `For` loops.

use warpsmith_compiler::ir::{Binary, Direction, For, Scalar};

use super::Translator;
use crate::sim::code::{Pc, Register, Source, Uniform};
use crate::sim::pure::Pure;

impl Translator<'_> {
    pub(super) fn counted(&mut self, counted: &For, is_small: bool, last: bool) {
        if is_small {
            self.check_bounds(counted);
        }
        let (ty, counter) = (self.kernel[counted.counter].ty, Register(counted.counter.index()));
        let (start, end, one) = (self.source(counted.start), self.source(counted.end), self.uniform(Uniform::Word(1)));
        let any = self.temporary(below(counted), ty, start, end);
        let skip = self.unless(any);
        match counted.direction {
            Direction::Up { .. } => self.pure(counter, Pure::COPY, &[start]),
            Direction::Down if counted.inclusive => self.pure(counter, Pure::COPY, &[end]),
            Direction::Down => self.pure(counter, Pure::binary(Binary::Sub, ty), &[end, one]),
        }
        self.repeat(counted.label, &counted.body, last, Some((counted, is_small)));
        self.land(&[skip], last);
    }

    /// Emits what comes between two iterations, and gives the jump by which that leaves the loop.
    pub(super) fn step(&mut self, counted: &For) -> Pc {
        let (ty, counter) = (self.kernel[counted.counter].ty, Register(counted.counter.index()));
        let (start, end, now) = (self.source(counted.start), self.source(counted.end), Source::Register(counter));
        // The test comes before the step, so the counter never wraps.
        let (more, op, step) = match counted.direction {
            Direction::Up { step } => {
                let (step, room) = (self.source(step), self.temporary(Binary::Sub, ty, end, now));
                (self.temporary(below(counted), Scalar::U64, step, room), Binary::Add, step)
            }
            Direction::Down => {
                (self.temporary(Binary::Ne, ty, now, start), Binary::Sub, self.uniform(Uniform::Word(1)))
            }
        };
        let done = self.unless(more);
        self.pure(counter, Pure::binary(op, ty), &[now, step]);
        done
    }
}

/// How the counter compares with the end.
fn below(counted: &For) -> Binary {
    if counted.inclusive { Binary::Le } else { Binary::Lt }
}
