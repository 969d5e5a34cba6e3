//! Generates short loops over local arrays and array arguments, and runs of checks that no launch can prove.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::Scalar::*;
use warpsmith_compiler::ir::*;

use super::Generator;
use crate::sim::tests::draft::{Draft, n};

impl Generator {
    /// Sums the products of a local array and the argument, in a loop that may skip an item or end early.
    pub(super) fn over_array(&mut self, k: &mut Draft) {
        let (local, sum) = (k.array(U64, 2, RegionKind::Local), k.cell(n(0)));
        for index in 0..2 {
            let item = self.expression(k, U64, 1);
            k.put(local, n(index), item);
        }
        let direction =
            self.random.pick(&[Direction::Down, Direction::Up { step: n(1) }, Direction::Up { step: n(2) }]);
        let (end, inclusive) = self.random.pick(&[(2, false), (1, true), (1, false)]);
        k.range((n(0), n(end), inclusive, direction), |k, label, counter| {
            let (item, entry) = (k.get(local, counter), k.get(self.entries, counter));
            if self.random.below(2) == 0 {
                let cond = self.comparison(k, [item, entry]);
                let jump = if self.random.below(2) == 0 { StmtKind::Break(label) } else { StmtKind::Continue(label) };
                k.either(cond, |k| k.push(jump), |_| {});
            }
            let term = self.arithmetic(k, item, entry);
            k.update(sum, Add, term);
        });
        let sum = k.op(Op::Read(sum));
        self.values.push(sum);
        self.probe_value(k, sum);
    }

    /// Loads from a few places that are computed from a loaded index.
    pub(super) fn gather(&mut self, k: &mut Draft) {
        let (items, thread) = (self.items, k.x(Geometry::ThreadIdx));
        k.when(thread, Lt, items.len, |k| {
            let loaded = k.get(items, thread);
            let (mut index, mut sum) = (k.cast(U64, loaded), loaded);
            for _ in 0..3 {
                let item = k.get(items, index);
                sum = k.binary(Xor, sum, item);
                let op = self.random.pick(&[Add, Sub, Mul, Div, Rem, Shr, Min]);
                index = k.binary(op, index, n(self.random.pick(&[1, 2, 3])));
            }
            self.probe_value(k, sum);
        });
    }
}
