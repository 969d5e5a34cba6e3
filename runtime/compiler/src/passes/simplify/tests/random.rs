//! Generates naive kernels from a seed. Each is valid, ends, and does nothing undefined.

use std::cell::{Cell as Shared, RefCell};
use std::sync::Arc;

use super::naive::{Naive, WORD, n};
use crate::ir::Binary::*;
use crate::ir::Scalar::*;
use crate::ir::*;

/// What a statement may refer to.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<Operand>,
    /// Pointers to written scalars, with their types.
    places: Vec<(Operand, Scalar)>,
    /// Pointers to arrays of four words.
    arrays: Vec<Operand>,
    jumps: Vec<StmtKind>,
}

struct Generator {
    state: Shared<u64>,
    scope: RefCell<Scope>,
}

const TYPES: [Scalar; 10] = [U64, U64, U64, Bool, Bool, U8, I8, I32, I64, F32];
const COMPARISONS: [Binary; 6] = [Eq, Ne, Lt, Le, Gt, Ge];

pub fn kernel(seed: u64) -> Kernel {
    let mut k = Naive::new();
    let scope = RefCell::new(Scope { values: vec![k.a, k.b], ..Scope::default() });
    let generator = Generator { state: Shared::new(seed), scope };
    generator.scoped(&mut k, |k| (0..8).for_each(|_| generator.statement(k, 3)));
    k.finish()
}

impl Generator {
    fn below(&self, limit: usize) -> usize {
        self.state.set(self.state.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        (self.state.get() >> 33) as usize % limit
    }

    fn pick<T: Clone>(&self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())].clone())
    }

    fn one_of<T: Copy>(&self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Runs `fill`, shows some variables, and then forgets what it declared.
    fn scoped(&self, k: &mut Naive, fill: impl FnOnce(&mut Naive)) {
        let outer = self.scope.borrow().clone();
        fill(k);
        let places = self.scope.replace(outer.clone()).places;
        for &(ptr, ty) in places[outer.places.len()..].iter().filter(|place| place.1 != Ptr && self.below(3) > 0) {
            let value = k.load(ty, ptr);
            let value = k.cast(U64, value);
            k.write(n(0), value);
        }
    }

    fn body(&self, k: &mut Naive, depth: u32, jumps: &[StmtKind], values: &[Operand]) {
        self.scoped(k, |k| {
            self.scope.borrow_mut().jumps.extend_from_slice(jumps);
            self.scope.borrow_mut().values.extend_from_slice(values);
            (0..self.below(4)).for_each(|_| self.statement(k, depth));
            if self.below(4) == 0 {
                let jump = self.pick(&self.scope.borrow().jumps);
                match self.below(8) {
                    0 => k.check(Operand::bool(false), Vec::new()),
                    1 => k.push(StmtKind::Return),
                    _ => jump.into_iter().for_each(|jump| k.push(jump)),
                }
            }
        });
    }

    fn place(&self, ty: Scalar) -> Option<Operand> {
        let places: Vec<_> = self.scope.borrow().places.iter().filter(|place| place.1 == ty).copied().collect();
        self.pick(&places).map(|place| place.0)
    }

    /// A pointer to a word: a variable, an array's or the buffer's element, or what a stored reference points to.
    fn word_place(&self, k: &mut Naive) -> Operand {
        let array = self.pick(&self.scope.borrow().arrays);
        match (self.below(6), array, self.place(Ptr), self.place(U64)) {
            (0, Some(array), ..) => {
                let index = if self.below(4) == 0 { self.small(k) } else { n(self.below(4) as u64) };
                k.index(array, index, n(4))
            }
            (1 | 2, _, Some(reference), _) => k.load(Ptr, reference),
            (0..5, .., Some(variable)) => variable,
            _ => {
                let index = self.small(k);
                k.slot(index)
            }
        }
    }

    fn small(&self, k: &mut Naive) -> Operand {
        let value = self.expression(k, U64, 0);
        k.binary(And, value, n(3))
    }

    fn leaf(&self, k: &mut Naive, ty: Scalar) -> Operand {
        let values: Vec<_> =
            self.scope.borrow().values.iter().filter(|v| k.kernel.type_of(**v) == ty).copied().collect();
        match (self.below(6), self.place(ty), self.pick(&values)) {
            (0, ..) if ty == F32 => {
                Operand::Const(Const { ty, word: self.one_of(&[0.0, -0.0, 1.0, f32::NAN]).to_bits().into() })
            }
            (0, ..) => Operand::integer(ty, self.one_of(&[0, 0, 1, 1, 2, -1, 64, ty.min(), ty.max()])),
            (1..4, Some(ptr), _) => k.load(ty, ptr),
            (.., Some(value)) => value,
            _ => {
                let (a, b) = (k.a, k.b);
                if ty == Bool { k.binary(self.one_of(&COMPARISONS), a, b) } else { k.cast(ty, self.one_of(&[a, b])) }
            }
        }
    }

    fn expression(&self, k: &mut Naive, ty: Scalar, depth: u32) -> Operand {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(k, ty) };
        let sub = |k: &mut Naive, ty| self.expression(k, ty, depth);
        let binary = |k: &mut Naive, op, ty| {
            let (a, b) = (sub(k, ty), sub(k, ty));
            k.binary(op, a, b)
        };
        match (self.below(12), ty) {
            (0, _) | (1 | 2, Bool) => {
                // An `if` expression, `&&` or `||`.
                let (result, cond, constant) = (k.local("merged", Layout::Scalar(ty)), sub(k, Bool), self.below(2));
                let arm = |k: &mut Naive, side| {
                    let value = if ty == Bool && side == constant { Operand::bool(side == 0) } else { sub(k, ty) };
                    k.store(result, value);
                };
                k.branch(cond, |k| arm(k, 0), |k| arm(k, 1));
                k.load(ty, result)
            }
            (3, _) => {
                let op = Op::Select(sub(k, Bool), sub(k, ty), sub(k, ty));
                k.op(op)
            }
            (4, _) => {
                let a = sub(k, ty);
                k.unary(if ty == F32 || (ty != Bool && self.below(2) == 0) { Unary::Neg } else { Unary::Not }, a)
            }
            (5, Bool) => binary(k, self.one_of(&[And, Or, Xor]), Bool),
            (6, Bool) => binary(k, self.one_of(&[AddOverflows, SubOverflows, MulOverflows]), self.one_of(&[U8, I8])),
            (7..11, Bool) => binary(k, self.one_of(&COMPARISONS), self.one_of(&TYPES)),
            (5 | 6, _) => {
                let a = sub(k, self.one_of(&TYPES));
                k.cast(ty, a)
            }
            (7, U64) => {
                let ptr = self.word_place(k);
                k.load(ty, ptr)
            }
            (1, U64) => {
                // A division that only a branch guards.
                let (a, b, result) = (sub(k, ty), sub(k, ty), k.local("quotient", WORD));
                let (cond, op) = (k.binary(Ne, b, n(0)), self.one_of(&[Div, Rem]));
                let divide = |k: &mut Naive| {
                    let quotient = k.binary(op, a, b);
                    k.store(result, quotient);
                };
                k.branch(cond, divide, |k| k.store(result, a));
                k.load(ty, result)
            }
            (8..11, F32) => binary(k, self.one_of(&[Add, Sub, Mul, Div, Min]), ty),
            (8..11, _) => binary(k, self.one_of(&[Add, Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Shr]), ty),
            _ => self.leaf(k, ty),
        }
    }

    fn statement(&self, k: &mut Naive, depth: u32) {
        match (self.below(20), depth.checked_sub(1)) {
            (kind @ 0..9, Some(depth)) => self.control(k, kind, depth),
            _ => self.simple(k),
        }
    }

    fn simple(&self, k: &mut Naive) {
        let ty = self.one_of(&TYPES);
        let (value, word) = (self.expression(k, ty, 2), self.expression(k, U64, 1));
        let declare = |ptr, ty| self.scope.borrow_mut().places.push((ptr, ty));
        match (self.below(16), self.place(ty)) {
            (0..4, Some(ptr)) => k.store(ptr, value),
            (0..6, _) => declare(k.var("x", value), ty),
            (6, _) => self.scope.borrow_mut().values.push(value),
            (7, _) => {
                let place = self.word_place(k);
                match self.place(Ptr) {
                    Some(reference) if self.below(2) == 0 => k.store(reference, place),
                    _ => declare(k.var("r", place), Ptr),
                }
            }
            (8, _) => {
                let pair = Layout::Array(Arc::new(WORD), 2);
                let base = k.local("array", Layout::Array(Arc::new(WORD), 4));
                for index in [n(0), n(1)] {
                    let ptr = k.op(Op::Element { base, index, element: pair.clone() });
                    let values = vec![word, self.leaf(k, U64)];
                    k.push(StmtKind::Store { ptr, values });
                }
                self.scope.borrow_mut().arrays.push(base);
            }
            (9, _) => {
                let table = k.region(None, Layout::Array(Arc::new(WORD), 4), RegionKind::Constant([7, 0, 1, 9].into()));
                let (base, index) = (k.op(Op::Address(table)), self.small(k));
                let ptr = k.index(base, index, n(4));
                let entry = k.load(U64, ptr);
                self.scope.borrow_mut().values.push(entry);
            }
            (10, _) => _ = k.effect(Effect::Barrier, &[], &[]),
            (11, _) => {
                let (ptr, old) = (self.word_place(k), k.value(U64, None));
                k.push(StmtKind::Effect {
                    effect: Effect::Atomic(Atomic::Add),
                    operands: vec![ptr, word],
                    results: vec![old],
                });
                self.scope.borrow_mut().values.push(old.into());
            }
            (12, _) if ty == Bool => k.check(value, vec![word]),
            _ => {
                let ptr = self.word_place(k);
                k.store(ptr, word);
            }
        }
    }

    fn control(&self, k: &mut Naive, kind: usize, depth: u32) {
        let plain = |k: &mut Naive| self.body(k, depth, &[], &[]);
        let exits = |label| [StmtKind::Break(label), StmtKind::Continue(label)];
        let cond = self.expression(k, Bool, 2);
        match kind {
            0 | 1 => k.branch(cond, plain, |_| {}),
            2 | 3 => k.branch(cond, plain, plain),
            4 => k.block(|k, label| {
                let exit = [StmtKind::Break(label)];
                let may_leave = |k: &mut Naive| {
                    let stays = self.expression(k, Bool, 1);
                    k.break_unless(stays, label);
                    self.body(k, depth, &exit, &[]);
                };
                k.branch(cond, may_leave, |_| {});
                self.body(k, depth, &exit, &[]);
            }),
            5 => {
                let iterations = k.var("iterations", n(0));
                k.repeat(|k, label| {
                    let done = k.load(U64, iterations);
                    let (more, next) = (k.binary(Lt, done, n(3)), k.binary(Add, done, n(1)));
                    k.break_unless(more, label);
                    k.store(iterations, next);
                    let cond = self.expression(k, Bool, 2);
                    k.break_unless(cond, label);
                    self.body(k, depth, &exits(label), &[done]);
                });
            }
            6 => {
                let bounds = [self.small(k), self.small(k)];
                let direction =
                    self.one_of(&[Direction::Down, Direction::Up { step: n(1) }, Direction::Up { step: n(2) }]);
                k.counted(bounds, self.below(2) == 0, direction, |k, label, i| {
                    self.body(k, depth, &exits(label), &[i, i, bounds[0], bounds[1]]);
                });
            }
            _ => {
                // A match on the `Option` that an inlined function returns.
                let option = k.option("option", U64);
                k.block(|k, function| {
                    for cond in [cond, self.expression(k, Bool, 1)].into_iter().take(1 + self.below(2)) {
                        let early = |k: &mut Naive| {
                            k.fill(option, self.below(4) == 0, n(0));
                            k.push(StmtKind::Break(function));
                        };
                        k.branch(cond, early, |k| self.scoped(k, |k| self.simple(k)));
                    }
                    let payload = self.expression(k, U64, 1);
                    k.fill(option, true, payload);
                });
                let payload = k.load(U64, option[1]);
                k.block(|k, done| {
                    k.block(|k, next| {
                        let is_some = k.is_some(option);
                        k.break_unless(is_some, next);
                        self.body(k, depth, &[], &[payload]);
                        k.push(StmtKind::Break(done));
                    });
                    plain(k);
                });
                self.scope.borrow_mut().values.push(payload);
            }
        }
    }
}
