//! Loops that may never end.

use std::sync::Arc;

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::Scalar::*;
use warpsmith_compiler::ir::*;

use super::{Generator, MOST_PASSES};
use crate::sim::tests::draft::{Draft, n};

fn float(value: f32) -> Operand {
    Operand::Const(Const { ty: F32, word: value.to_bits().into() })
}

impl Generator {
    fn alarm(&mut self, k: &mut Draft, label: Label) {
        let site = k.site(SiteKind::Print, Arc::new(|_| String::new()));
        k.effect(Effect::Print(site), &[n(0)], &[]);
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

    /// A `while` loop over one or two cells. It raises its alarm once a pass has moved none of them but those that have
    /// both risen and fallen.
    ///
    /// It keeps that record and its count of passes in floats, so to the prover only the cells can end it.
    pub(super) fn wander(&mut self, k: &mut Draft) {
        let mut cells = vec![self.new_cell(k)];
        let ty = k.kernel[cells[0]].ty;
        let limit = self.expression(k, ty, 1);
        if self.random.below(2) == 0 {
            cells.push(k.cell(limit));
        }
        let passes = k.cell(float(0.0));
        // Each cell's value on the last pass, and the last passes in which it rose and fell.
        let records: Vec<_> =
            cells.iter().map(|_| [limit, float(0.0), float(0.0)].map(|first| k.cell(first))).collect();
        let in_scope = self.values.len();
        k.forever(|k, label| {
            let count = k.op(Op::Read(passes));
            let (mut is_aimless, mut now) = (k.binary(Gt, count, float(0.0)), Vec::new());
            for (&cell, &[previous, rise, fall]) in cells.iter().zip(&records) {
                let [new, old] = [cell, previous].map(|cell| k.op(Op::Read(cell)));
                // On the first pass there is nothing to compare with, and the count is zero.
                let [rose, fell] = [(rise, Gt), (fall, Lt)].map(|(record, op)| {
                    let (moved, last) = (k.binary(op, new, old), k.op(Op::Read(record)));
                    let last = k.op(Op::Select(moved, count, last));
                    k.push(StmtKind::Set(record, last));
                    last
                });
                let (earlier, later) = (k.binary(Min, rose, fell), k.binary(Max, rose, fell));
                let (has_turned, stayed) = (k.binary(Gt, earlier, float(0.0)), k.binary(Lt, later, count));
                let is_no_help = k.binary(Or, has_turned, stayed);
                is_aimless = k.binary(And, is_aimless, is_no_help);
                k.push(StmtKind::Set(previous, new));
                now.push(new);
            }
            k.either(is_aimless, |k| self.alarm(k, label), |_| {});
            k.when(count, Gt, float(MOST_PASSES as f32), |k| k.push(StmtKind::Return));
            k.update(passes, Add, float(1.0));

            let stays = self.comparison(k, [now[0], now.get(1).copied().unwrap_or(limit)]);
            k.either(stays, |_| {}, |k| k.push(StmtKind::Break(label)));
            self.values.extend(now.iter().chain([&limit]));
            self.moves(k, label, &cells, 2);
        });
        self.values.truncate(in_scope);
        let last = k.op(Op::Read(cells[0]));
        self.probe_value(k, last);
    }

    /// Changes some of `cells`, in ways that part and join.
    fn moves(&mut self, k: &mut Draft, label: Label, cells: &[Cell], depth: u32) {
        let in_scope = self.values.len();
        match self.random.below(if depth == 0 { 3 } else { 8 }) {
            0 | 1 => {
                let cell = self.random.pick(cells);
                self.update(k, cell);
            }
            2 => cells.iter().for_each(|&cell| self.update(k, cell)),
            3 => {
                // Two choices in a row, by one condition or by two.
                let mut cond = self.condition(k);
                for &cell in cells {
                    let old = k.op(Op::Read(cell));
                    self.update(k, cell);
                    let new = k.op(Op::Read(cell));
                    let (a, b) = self.random.pick(&[(old, new), (new, old)]);
                    let chosen = k.op(Op::Select(cond, a, b));
                    k.push(StmtKind::Set(cell, chosen));
                    if self.random.below(2) == 0 {
                        cond = self.condition(k);
                    }
                }
            }
            4 => {
                // Each way moves the cell without wrapping, but one may undo the other.
                let (cell, distance) = (self.random.pick(cells), self.random.pick(&[1, 2, 5]));
                let (ty, now) = (k.kernel[cell].ty, k.op(Op::Read(cell)));
                let (is_low, step) = (k.binary(Lt, now, Operand::integer(ty, 6)), Operand::integer(ty, distance));
                k.either(is_low, |k| k.update(cell, Add, step), |k| k.update(cell, Sub, step));
            }
            _ => {
                let (cond, repeats) = (self.condition(k), self.random.below(4) == 0);
                let [mut then, otherwise] = [(); 2].map(|()| k.nested(|k| self.moves(k, label, cells, depth - 1)));
                then.extend(repeats.then_some(Stmt::new(StmtKind::Continue(label), k.loc)));
                k.push(StmtKind::If { cond, then, otherwise });
            }
        }
        self.values.truncate(in_scope);
    }
}
