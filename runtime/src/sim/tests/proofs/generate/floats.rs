//! Generates floats, with infinities and NaN among them, and probes the integers that they convert to.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::Scalar::*;
use warpsmith_compiler::ir::*;

use super::Generator;
use crate::sim::tests::draft::Draft;

const CONSTANTS: [f64; 14] = [0.0, -0.0, 0.1, 0.5, 1.0, 1.0, 2.0, 3.0, 7.5, -1.0, -2.5, 3e38, f64::INFINITY, f64::NAN];

impl Generator {
    pub(super) fn conversion(&mut self, k: &mut Draft) {
        let (from, to) = (self.random.pick(&[F32, F32, F64]), self.ty());
        let [float, limit] = [3, 1].map(|depth| self.float(k, from, depth));
        if self.random.below(2) == 0 {
            let converted = k.cast(to, float);
            self.values.push(converted);
            return self.probe_value(k, converted);
        }
        let sides = self.random.pick(&[[float, limit], [limit, float]]);
        let cond = self.comparison(k, sides);
        let [then, otherwise] = [(); 2].map(|()| {
            k.nested(|k| {
                let converted = k.cast(to, float);
                self.probe_value(k, converted);
            })
        });
        k.push(StmtKind::If { cond, then, otherwise });
    }

    fn float(&mut self, k: &mut Draft, ty: Scalar, depth: u64) -> Operand {
        if depth == 0 {
            let number = match self.random.below(3) {
                0 => Operand::Const(Const { ty: F64, word: self.random.pick(&CONSTANTS).to_bits() }),
                1 => k.x(Geometry::ThreadIdx),
                _ => {
                    let integer = self.ty();
                    self.leaf(k, integer)
                }
            };
            return k.cast(ty, number);
        }
        let [a, b] = [depth - 1, self.random.below(depth)].map(|depth| self.float(k, ty, depth));
        match self.random.below(12) {
            0..6 => k.binary(self.random.pick(&[Add, Sub, Mul, Mul, Div, Div, Min, Max]), a, b),
            6..8 => {
                use Unary::{Abs, Ceil, Floor, Neg, Round, RoundTiesEven, Sqrt, Trunc};
                k.unary(self.random.pick(&[Abs, Neg, Sqrt, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven]), a)
            }
            8 => {
                let c = self.float(k, ty, 0);
                k.op(Op::MulAdd(a, b, c))
            }
            9 => {
                let other = k.cast(if ty == F32 { F64 } else { F32 }, a);
                k.cast(ty, other)
            }
            _ => {
                let (cond, (a, b)) = (self.comparison(k, [a, b]), self.random.pick(&[(a, b), (b, a)]));
                k.op(Op::Select(cond, a, b))
            }
        }
    }
}
