//! Generates integers and conditions from what is in scope.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::*;

use super::{Generator, TYPES, near_limit};
use crate::sim::tests::draft::Draft;

const COMPARISONS: [Binary; 9] = [Lt, Lt, Lt, Le, Le, Gt, Ge, Eq, Ne];

impl Generator {
    pub(super) fn ty(&mut self) -> Scalar {
        self.random.pick(&self.palette)
    }

    pub(super) fn low(&mut self, ty: Scalar) -> Operand {
        let value = self.random.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 4, 7, 8, 16, 31, 32]);
        Operand::integer(ty, if ty.is_signed() && self.random.below(4) == 0 { -value } else { value })
    }

    /// Favours the newest, so that guards and checks are about the same values.
    fn recent(&mut self) -> Operand {
        let reach = if self.random.below(2) == 0 { 3 } else { self.values.len() as u64 };
        self.values[self.values.len() - 1 - self.random.below(reach) as usize]
    }

    pub(super) fn leaf(&mut self, k: &mut Draft, ty: Scalar) -> Operand {
        let value = match self.random.below(32) {
            0..6 => self.low(ty),
            6 => Operand::integer(ty, near_limit(&mut self.random)),
            7 => {
                let geometry = [Geometry::ThreadIdx, Geometry::BlockIdx, Geometry::BlockDim, Geometry::GridDim];
                k.op(Op::Geometry(self.random.pick(&geometry), self.random.pick(&Axis::ALL)))
            }
            // Parameters are constants to the prover, so it is these that give it ranges.
            14..19 => k.x(Geometry::ThreadIdx),
            8..14 if !self.cells.is_empty() => k.op(Op::Read(self.random.pick(&self.cells))),
            _ => {
                let choices = [(); 2].map(|()| self.recent());
                choices.into_iter().find(|&value| k.kernel.type_of(value) == ty).unwrap_or(choices[0])
            }
        };
        k.cast(ty, value)
    }

    pub(super) fn expression(&mut self, k: &mut Draft, ty: Scalar, depth: u64) -> Operand {
        if depth == 0 {
            return self.leaf(k, ty);
        }
        let [left, right] = [(); 2].map(|()| self.random.below(depth));
        let a = self.expression(k, ty, left);
        let b = if self.random.below(3) == 0 { self.low(ty) } else { self.expression(k, ty, right) };
        match self.random.below(16) {
            0..8 => self.arithmetic(k, a, b),
            8..11 => k.binary(self.random.pick(&[Min, Max, And, And, Or, Xor, Shl, Shr, Shr]), a, b),
            11 | 12 => {
                let b = if self.random.below(2) == 0 { k.binary(Add, b, Operand::integer(ty, 1)) } else { b };
                let (zero, least) = (Operand::integer(ty, 0), Operand::integer(ty, ty.min()));
                let ok = k.binary(Ne, b, zero);
                k.check(SiteKind::DivideByZero, ok, &[]);
                if ty.is_signed() {
                    let sides = (k.binary(Ne, a, least), k.binary(Ne, b, Operand::integer(ty, -1)));
                    let ok = k.binary(Or, sides.0, sides.1);
                    k.check(SiteKind::Overflow, ok, &[]);
                }
                k.binary(self.random.pick(&[Div, Rem]), a, b)
            }
            13 => {
                let cond = self.comparison(k, [a, b]);
                let (a, b) = (self.random.pick(&[a, a, b]), self.random.pick(&[b, b, a]));
                k.op(Op::Select(cond, a, b))
            }
            14 => {
                let counts = [Unary::CountOnes, Unary::LeadingZeros, Unary::TrailingZeros];
                let op = if self.random.below(3) == 0 { self.random.pick(&counts) } else { Unary::Neg };
                let value = k.unary(self.random.pick(&[op, op, Unary::Not]), a);
                k.cast(ty, value)
            }
            _ => {
                let other = self.random.pick(&TYPES);
                let value = match self.random.below(4) {
                    0 => self.comparison(k, [a, b]),
                    1 if k.kernel.type_of(a) != ty.unsigned() => k.op(Op::Bitcast(ty.unsigned(), a)),
                    _ => k.cast(other, a),
                };
                k.cast(ty, value)
            }
        }
    }

    /// A sum, difference or product, which wraps, is checked, or saturates.
    pub(super) fn arithmetic(&mut self, k: &mut Draft, a: Operand, b: Operand) -> Operand {
        let ops = [(Add, AddOverflows), (Add, AddOverflows), (Sub, SubOverflows), (Mul, MulOverflows)];
        let ((op, test), kind) = (self.random.pick(&ops), self.random.below(8));
        if kind > 2 {
            return k.binary(op, a, b);
        }
        let overflows = k.binary(test, a, b);
        if kind == 0 {
            let (ty, result) = (k.kernel.type_of(a), k.binary(op, a, b));
            return k.op(Op::Select(
                overflows,
                Operand::integer(ty, if op == Sub { ty.min() } else { ty.max() }),
                result,
            ));
        }
        let ok = k.unary(Unary::Not, overflows);
        k.check(SiteKind::Overflow, ok, &[]);
        k.binary(op, a, b)
    }

    pub(super) fn comparison(&mut self, k: &mut Draft, [a, b]: [Operand; 2]) -> Operand {
        k.binary(self.random.pick(&COMPARISONS), a, b)
    }

    pub(super) fn condition(&mut self, k: &mut Draft) -> Operand {
        let ty = self.ty();
        let sides =
            [3, 5].map(|odds| u64::from(self.random.below(odds) == 0)).map(|depth| self.expression(k, ty, depth));
        self.values.extend(sides.into_iter().filter(|side| side.word().is_none()));
        let cond = self.comparison(k, sides);
        match self.random.below(10) {
            0 => k.unary(Unary::Not, cond),
            1 | 2 => {
                let other = self.condition(k);
                match self.random.pick(&[Some(And), Some(And), Some(Or), Some(Or), Some(Xor), Some(Eq), None]) {
                    Some(op) => k.binary(op, cond, other),
                    None => k.op(Op::Select(cond, other, Operand::bool(self.random.below(2) == 0))),
                }
            }
            _ => cond,
        }
    }
}
