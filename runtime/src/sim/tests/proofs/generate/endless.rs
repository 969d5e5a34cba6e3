//! Loops that may never end.

use std::sync::Arc;

use super::{Generator, MOST_PASSES};
use crate::ir::Binary::*;
use crate::ir::Scalar::*;
use crate::ir::*;
use crate::sim::tests::draft::{Draft, n};

fn float(value: f32) -> Operand {
    Operand::Const(Const { ty: F32, word: value.to_bits().into() })
}

impl Generator {
    fn alarm(&mut self, k: &mut Draft, label: Label) {
        let site = k.site(SiteKind::Print, Arc::new(|_| String::new()));
        k.push(StmtKind::Effect(None, Effect::Print { site, args: vec![n(0)] }));
        self.alarms.push((label, site));
    }

    /// A trap that keeps a thread for ever, in a loop that it leaves at once or never.
    pub(super) fn park(&mut self, k: &mut Draft) {
        self.traps += 1;
        let (cond, label) = (self.condition(k), k.label(None));
        k.when(self.armed, Eq, n(self.traps), |k| {
            k.either(cond, |_| {}, |k| self.alarm(k, label));
            let body = k.nested(|k| k.either(cond, |k| k.push(StmtKind::Break(label)), |_| {}));
            k.push(StmtKind::Loop { label, body });
        });
    }

    /// A `while` loop over one cell, which raises its alarm once that has both failed to rise and failed to fall.
    ///
    /// It keeps those flags and its count of passes in floats, so to the prover only the cell can end it.
    pub(super) fn wander(&mut self, k: &mut Draft) {
        let cell = self.new_cell(k);
        let limit = self.expression(k, k.kernel[cell].ty, 1);
        let [passes, no_rise, no_fall] = [(); 3].map(|()| k.cell(float(0.0)));
        let first = k.op(Op::Read(cell));
        let (previous, in_scope) = (k.cell(first), self.values.len());
        k.forever(|k, label| {
            let [now, before, count] = [cell, previous, passes].map(|cell| k.op(Op::Read(cell)));
            let flags = [(no_rise, Le), (no_fall, Ge)].map(|(flag, op)| {
                let (failed, old) = (k.binary(op, now, before), k.op(Op::Read(flag)));
                // On the first pass there is nothing to compare with, and the count is zero.
                let new = k.op(Op::Select(failed, count, old));
                k.push(StmtKind::Set(flag, new));
                new
            });
            let both = k.binary(Min, flags[0], flags[1]);
            k.when(both, Gt, float(0.0), |k| self.alarm(k, label));
            k.when(count, Gt, float(MOST_PASSES as f32), |k| k.push(StmtKind::Return));
            k.update(passes, Add, float(1.0));
            k.push(StmtKind::Set(previous, now));

            let stays = self.comparison(k, [now, limit]);
            k.either(stays, |_| {}, |k| k.push(StmtKind::Break(label)));
            self.values.extend([limit, now]);
            for _ in 0..self.random.pick(&[0, 0, 0, 1, 2]) {
                let (cond, repeats) = (self.condition(k), self.random.below(2) == 0);
                let then = |k: &mut Draft| {
                    self.update(k, cell);
                    if repeats {
                        k.push(StmtKind::Continue(label));
                    }
                };
                k.either(cond, then, |_| {});
            }
            self.update(k, cell);
        });
        self.values.truncate(in_scope);
        let last = k.op(Op::Read(cell));
        self.probe_value(k, last);
    }
}
