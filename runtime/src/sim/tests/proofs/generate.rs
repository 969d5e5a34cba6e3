//! Generates kernels of integer arithmetic, guards and loops, whose checks a launch can make exactly tight.
//!
//! A probe prints a value and checks it against two parameters of its own. So one launch shows the value's true range,
//! and the next can ask for just that range, or for one less. A trap is a check that may well fail, and so is armed in
//! only one launch. Each thread ends after a few passes, whatever its loops' bounds.

use std::sync::Arc;

use crate::ir::Binary::*;
use crate::ir::Scalar::*;
use crate::ir::*;
use crate::sim::tests::Random;
use crate::sim::tests::draft::{Draft, Slice, n};

const TYPES: [Scalar; 12] = [U64, U64, U64, I64, I64, I32, I32, U32, U32, U8, I8, I16];
const COMPARISONS: [Binary; 9] = [Lt, Lt, Lt, Le, Le, Gt, Ge, Eq, Ne];
const MOST_PASSES: u64 = 24;

/// Its parameters are a slice of `u32`s, the trap to arm (from 1), `numbers`, and each probe's lowest and highest.
pub struct Subject {
    pub kernel: Kernel,
    pub numbers: Vec<Scalar>,
    /// The site of each probe's `Print`, and its type.
    pub probes: Vec<(SiteId, Scalar)>,
    pub traps: u64,
}

struct Generator {
    random: Random,
    /// `U64` is the likeliest. A kernel keeps to a few types so that its values meet.
    palette: [Scalar; 4],
    items: Slice,
    armed: Operand,
    passes: Cell,
    // What is in scope.
    values: Vec<Operand>,
    cells: Vec<Cell>,
    jumps: Vec<StmtKind>,
    probes: Vec<(SiteId, Scalar)>,
    traps: u64,
}

/// A number within a few of a power of two at which some type ends, or at which a product would.
pub fn near_limit(random: &mut Random) -> i128 {
    let power: i128 = 1 << random.pick(&[7, 8, 15, 16, 29, 30, 31, 31, 31, 31, 32, 32, 62, 63, 64, 64]);
    (power + i128::from(random.below(12)) - 8) * random.pick(&[1, 1, 1, -1])
}

pub fn subject(seed: u64) -> Subject {
    let (mut random, mut k) = (Random(seed), Draft::new());
    let main = random.pick(&[U64, U64, U64, I32, I64, U32]);
    let palette = [U64, main, main, random.pick(&TYPES)];
    let (items, armed) = (k.buffer(U32, false), k.param(U64));
    let (mut values, passes) = (Vec::from(palette.map(|ty| k.param(ty))), k.cell(n(0)));
    values.extend([items.len, k.x(Geometry::ThreadIdx), k.global_x()]);
    let (cells, jumps, probes) = (Vec::new(), Vec::new(), Vec::new());
    let mut generator = Generator { random, palette, items, armed, passes, values, cells, jumps, probes, traps: 0 };
    (0..3 + generator.random.below(5)).for_each(|_| generator.statement(&mut k, 3));
    generator.probe(&mut k);
    Subject { kernel: k.kernel.clone(), numbers: palette.into(), probes: generator.probes, traps: generator.traps }
}

impl Generator {
    fn ty(&mut self) -> Scalar {
        self.random.pick(&self.palette)
    }

    fn low(&mut self, ty: Scalar) -> Operand {
        let value = self.random.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 4, 7, 8, 16, 31, 32]);
        Operand::integer(ty, if ty.is_signed() && self.random.below(4) == 0 { -value } else { value })
    }

    /// Favours the newest, so that guards and checks are about the same values.
    fn recent(&mut self) -> Operand {
        let reach = if self.random.below(2) == 0 { 3 } else { self.values.len() as u64 };
        self.values[self.values.len() - 1 - self.random.below(reach) as usize]
    }

    fn leaf(&mut self, k: &mut Draft, ty: Scalar) -> Operand {
        let value = match self.random.below(32) {
            0..6 => self.low(ty),
            6 => Operand::integer(ty, near_limit(&mut self.random)),
            7 => {
                let geometry = [Geometry::ThreadIdx, Geometry::BlockIdx, Geometry::BlockDim, Geometry::GridDim];
                k.op(Op::Geometry(self.random.pick(&geometry), self.random.pick(&Axis::ALL)))
            }
            8..14 if !self.cells.is_empty() => k.op(Op::Read(self.random.pick(&self.cells))),
            _ => {
                let choices = [(); 2].map(|()| self.recent());
                choices.into_iter().find(|&value| k.kernel.type_of(value) == ty).unwrap_or(choices[0])
            }
        };
        k.cast(ty, value)
    }

    fn expression(&mut self, k: &mut Draft, ty: Scalar, depth: u64) -> Operand {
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
    fn arithmetic(&mut self, k: &mut Draft, a: Operand, b: Operand) -> Operand {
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

    fn comparison(&mut self, k: &mut Draft, [a, b]: [Operand; 2]) -> Operand {
        k.binary(self.random.pick(&COMPARISONS), a, b)
    }

    fn condition(&mut self, k: &mut Draft) -> Operand {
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

    fn probe(&mut self, k: &mut Draft) {
        let (ty, depth) = (self.ty(), self.random.pick(&[0, 0, 1, 1, 2]));
        let value = self.expression(k, ty, depth);
        let site = k.site(SiteKind::Print, Arc::new(|_| String::new()));
        k.push(StmtKind::Effect(None, Effect::Print { site, args: vec![value] }));
        self.probes.push((site, ty));
        let limits = [(Ge, k.param(ty)), (Le, k.param(ty))];
        for (op, limit) in limits {
            let ok = k.binary(op, value, limit);
            k.check(SiteKind::Bounds, ok, &[value]);
        }
    }

    fn trap(&mut self, k: &mut Draft) {
        self.traps += 1;
        let cond = self.condition(k);
        k.when(self.armed, Eq, n(self.traps), |k| {
            if self.random.below(3) > 0 {
                return k.check(SiteKind::Panic, cond, &[]);
            }
            let site = k.site(SiteKind::Panic, Arc::new(|_| String::new()));
            k.either(cond, |_| {}, |k| k.push(StmtKind::Fail { site, args: Vec::new() }));
        });
    }

    /// Loads one, two or four items, if they are there.
    fn load(&mut self, k: &mut Draft) {
        let (count, items) = (self.random.pick(&[1, 2, 4, 4]), self.items);
        let [skipped, index] = [(); 2].map(|()| {
            let value = self.expression(k, U64, 1);
            let value = k.binary(self.random.pick(&[Mul, Mul, Shl]), value, n(self.random.pick(&[0, 1, 2, 4])));
            k.binary(self.random.pick(&[Min, And, Rem]), value, n(self.random.pick(&[4, 6, 7, 8])))
        });
        let (distance, result) = (k.binary(Mul, index, n(count)), k.cell(Operand::integer(U32, 0)));
        let first = k.binary(Add, skipped, distance);
        let end = k.binary(Add, first, n(count));
        k.when(end, Le, items.len, |k| {
            let (base, element) = (k.unchecked(items, skipped), Layout::Array(Arc::new(Layout::Scalar(U32)), count));
            let ptr = k.op(Op::Element { base, index, element });
            let values: Vec<_> = (0..count).map(|_| k.value(U32, None)).collect();
            k.push(StmtKind::Load { values: values.clone(), ptr });
            let sum = values.into_iter().map(Operand::from).reduce(|a, b| k.binary(Xor, a, b));
            k.push(StmtKind::Set(result, sum.expect("at least one item")));
        });
        let loaded = k.op(Op::Read(result));
        self.values.push(loaded);
    }

    fn update(&mut self, k: &mut Draft, cell: Cell) {
        let (ty, old) = (k.kernel[cell].ty, k.op(Op::Read(cell)));
        let new = match self.random.below(8) {
            0 => self.expression(k, ty, 1),
            1 => k.binary(
                self.random.pick(&[Div, Shr, Shl, Mul]),
                old,
                Operand::integer(ty, self.random.pick(&[1, 2, 2])),
            ),
            2..5 => {
                k.binary(self.random.pick(&[Add, Add, Sub]), old, Operand::integer(ty, self.random.pick(&[1, 1, 2, 3])))
            }
            _ => {
                let step = self.leaf(k, ty);
                self.arithmetic(k, old, step)
            }
        };
        k.push(StmtKind::Set(cell, new));
    }

    fn new_cell(&mut self, k: &mut Draft) -> Cell {
        let (ty, depth) = (self.ty(), self.random.below(2));
        let first = self.expression(k, ty, depth);
        self.values.push(first);
        self.cells.push(k.cell(first));
        self.cells[self.cells.len() - 1]
    }

    fn statement(&mut self, k: &mut Draft, depth: u32) {
        match (self.random.below(24), depth.checked_sub(1)) {
            (0..4, Some(depth)) => {
                let cond = self.condition(k);
                let then = k.nested(|k| self.body(k, depth, &[], |_, _| {}));
                let otherwise =
                    k.nested(|k| (0..self.random.below(2)).for_each(|_| self.body(k, depth, &[], |_, _| {})));
                k.push(StmtKind::If { cond, then, otherwise });
            }
            (4 | 5, Some(depth)) => self.counted(k, depth),
            (6 | 7, Some(depth)) => self.repeat(k, depth),
            (8, Some(depth)) => {
                let label = k.label(None);
                let body = k.nested(|k| self.body(k, depth, &[StmtKind::Break(label)], |this, k| this.leave(k)));
                k.push(StmtKind::Block { label, body });
            }
            (0..3 | 9 | 10, _) if !self.cells.is_empty() => {
                let cell = self.random.pick(&self.cells);
                self.update(k, cell);
            }
            (9..12, _) => _ = self.new_cell(k),
            (12 | 13, _) => self.leave(k),
            (14, _) => self.load(k),
            (15..18, _) => {
                let ty = self.ty();
                let value = self.expression(k, ty, 2);
                self.values.push(value);
            }
            (18 | 19, _) => self.trap(k),
            _ => self.probe(k),
        }
    }

    /// Jumps, under some condition.
    fn leave(&mut self, k: &mut Draft) {
        let (cond, choice) = (self.condition(k), self.random.below(self.jumps.len() as u64 * 2 + 1) as usize);
        let jump = self.jumps.get(choice / 2).cloned().unwrap_or(StmtKind::Return);
        k.either(cond, |k| k.push(jump), |_| {});
    }

    /// Runs `start`, adds some statements, and then forgets what they declared.
    fn body(&mut self, k: &mut Draft, depth: u32, jumps: &[StmtKind], start: impl FnOnce(&mut Self, &mut Draft)) {
        let outer = (self.values.len(), self.cells.len(), self.jumps.len());
        self.jumps.extend_from_slice(jumps);
        start(self, k);
        (0..1 + self.random.below(3)).for_each(|_| self.statement(k, depth));
        self.values.truncate(outer.0);
        self.cells.truncate(outer.1);
        self.jumps.truncate(outer.2);
    }

    fn count_pass(&self, k: &mut Draft) {
        k.update(self.passes, Add, n(1));
        let passes = k.op(Op::Read(self.passes));
        k.when(passes, Gt, n(MOST_PASSES), |k| k.push(StmtKind::Return));
    }

    fn counted(&mut self, k: &mut Draft, depth: u32) {
        let ty = self.ty();
        let start = if self.random.below(3) == 0 { Operand::integer(ty, 0) } else { self.leaf(k, ty) };
        let (other, anything) = (self.leaf(k, ty), self.leaf(k, U64));
        let end = if self.random.below(2) == 0 { other } else { k.binary(Add, start, other) };
        let direction = match self.random.below(6) {
            0 => Direction::Down,
            1 | 2 => Direction::Up { step: n(1) },
            3 => Direction::Up { step: k.binary(Max, anything, n(1)) },
            _ => Direction::Up { step: n(self.random.pick(&[2, 3, 4, 8])) },
        };
        k.range((start, end, self.random.below(3) == 0, direction), |k, label, counter| {
            self.body(k, depth, &[StmtKind::Break(label), StmtKind::Continue(label)], |this, k| {
                this.count_pass(k);
                this.values.extend([start, end, counter]);
            });
        });
    }

    /// A `while` loop over a cell, which is updated before or after the rest.
    fn repeat(&mut self, k: &mut Draft, depth: u32) {
        let cell = self.new_cell(k);
        let (ty, updates_first) = (k.kernel[cell].ty, self.random.below(3) == 0);
        let limit = self.expression(k, ty, 1);
        k.forever(|k, label| {
            self.body(k, depth, &[StmtKind::Break(label), StmtKind::Continue(label)], |this, k| {
                let now = k.op(Op::Read(cell));
                let limit = if this.random.below(4) == 0 { this.leaf(k, ty) } else { limit };
                let cond = this.comparison(k, [now, limit]);
                k.either(cond, |_| {}, |k| k.push(StmtKind::Break(label)));
                this.count_pass(k);
                this.values.extend([limit, now]);
                if updates_first {
                    this.update(k, cell);
                }
            });
            if !updates_first {
                self.update(k, cell);
            }
        });
    }
}
