//! Integer narrowing: gives the values that are proven small the type `I32`, since a GPU's registers have 32 bits.
//!
//! ```text
//! j: u64 = Add(i, 1u64) [Small]      j: i32 = Add(i, 1i32) [Small]
//! p = Element(a, j)            =>    p = Element(a, j)
//! store q <- j                       store q <- j as u32 as u64
//! ```
//!
//! The type is signed, because the CUDA compiler may then assume that it does not overflow: it folds `a[i + 1]` into the
//! load's offset, and turns indices in loops into pointers. No statement moves, so each fact still holds where it is.
//!
//! A `U64` that is not small, such as a loaded index, still counts as small behind a test that it is below a small number.
//! Only as an index does such a `k + 1` stay wide, so that `a[k + 1]` shares the address of `a[k]`.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::interval::Range;
use crate::ir::*;

pub fn run(kernel: &mut Kernel) {
    let values: IndexVec<Value, _> = kernel.values.iter().map(|value| value.ty).collect();
    let cells = kernel.cells.iter().map(|cell| cell.ty).collect();
    let mut small = kernel.small_params.clone();
    walk(&kernel.body, &mut |stmt| small.extend(stmt.kind.results().iter().filter(|_| stmt.is(Fact::Small))));
    small.into_iter().for_each(|value| kernel[value].ty = Scalar::I32);
    for region in &mut kernel.regions {
        if let RegionKind::Shared { lens } = &mut region.kind {
            lens.iter_mut().for_each(|len| widen_parameters(len, &kernel.small_params, &values));
        }
    }
    let mut body = std::mem::take(&mut kernel.body);
    let (extended, offsets, limits, limited, counters) = Default::default();
    let mut narrower = Narrower {
        loc: kernel.loc,
        kernel,
        values,
        cells,
        extended,
        offsets,
        limits,
        limited,
        counters,
        out: Vec::new(),
    };
    let mut fits = narrower.kernel.per_cell(true);
    walk(&body, &mut |stmt| {
        if let StmtKind::Set(cell, operand) = stmt.kind {
            fits[cell] &= narrower.as_small(operand).is_some();
        }
    });
    // A cell of constants alone gains nothing unless it is read as a small value.
    walk(&body, &mut |stmt| match stmt.kind {
        StmtKind::Let(_, Op::Read(cell)) if fits[cell] && stmt.is(Fact::Small) => {
            narrower.kernel[cell].ty = Scalar::I32
        }
        _ => {}
    });
    narrower.body(&mut body, None);
    kernel.body = body;
}

/// Casts each narrowed parameter in `formula` back to the type that it had.
fn widen_parameters(formula: &mut Formula, narrowed: &[Value], types: &IndexVec<Value, Scalar>) {
    let parts = match formula {
        &mut Formula::Param(value) if narrowed.contains(&value) => {
            return *formula = Formula::Cast(types[value], Formula::Param(value).into());
        }
        Formula::Const(_) | Formula::Param(_) | Formula::BlockDim(_) | Formula::GridDim(_) => return,
        Formula::Unary(_, a) | Formula::Cast(_, a) | Formula::Multiplier(a) => vec![a],
        Formula::Binary(_, a, b) => vec![a, b],
        Formula::Select(cond, a, b) => vec![cond, a, b],
    };
    parts.into_iter().for_each(|part| widen_parameters(Arc::make_mut(part), narrowed, types));
}

/// The CUDA compiler narrows a comparison with a constant by itself, so a cast there would only be noise.
fn compares_values(op: Binary, a: Operand, b: Operand) -> bool {
    op.is_comparison() && a.value().and(b.value()).is_some()
}

struct Narrower<'k> {
    kernel: &'k mut Kernel,
    /// The types before narrowing.
    values: IndexVec<Value, Scalar>,
    cells: IndexVec<Cell, Scalar>,
    /// For each `U64` that is a shorter unsigned number extended, that number.
    extended: FxHashMap<Value, Operand>,
    /// For each small sum of a wide `U64` and a constant, the wide sum.
    offsets: FxHashMap<Operand, Op>,
    /// For each test that a wide `U64` is below a small number, that `U64`.
    limits: FxHashMap<Operand, Value>,
    /// The wide values that have passed such a test on the way here.
    limited: FxHashSet<Value>,
    /// A loop's counter is never limited, since batching must recognise the checks of it.
    counters: FxHashSet<Value>,
    loc: LocId,
    /// The body being rewritten, so far.
    out: Body,
}

impl Narrower<'_> {
    fn original(&self, operand: Operand) -> Scalar {
        if let Operand::Value(value) = operand { self.values[value] } else { self.kernel.type_of(operand) }
    }

    /// The same number as an `I32`, if that takes no conversion.
    fn as_small(&self, operand: Operand) -> Option<Operand> {
        match operand {
            Operand::Const(constant) if constant.ty.is_integer() => {
                let value = constant.ty.integer(constant.word);
                Range::only(value).is_within(Range::SMALL).then(|| Operand::integer(Scalar::I32, value))
            }
            _ => (self.kernel.type_of(operand) == Scalar::I32).then_some(operand),
        }
    }

    fn compute(&mut self, op: Op) -> Operand {
        self.kernel.compute(op, self.loc, &mut self.out)
    }

    /// `operand as to`.
    fn convert(&mut self, operand: Operand, to: Scalar) -> Operand {
        match operand {
            _ if self.kernel.type_of(operand) == to => operand,
            Operand::Const(constant) => Operand::integer(to, constant.ty.integer(constant.word)),
            Operand::Value(_) => self.compute(Op::Cast(to, operand)),
        }
    }

    /// A small number that was unsigned, as a `U32` that is known to be small.
    fn unsigned(&mut self, operand: Operand) -> Operand {
        let converted = self.convert(operand, Scalar::U32);
        self.out
            .last_mut()
            .filter(|_| converted.value().is_some())
            .into_iter()
            .for_each(|cast| cast.fact = Some(Fact::Small));
        converted
    }

    /// A number that had the type `ty`, back in it. An unsigned one is extended with zeros, which costs nothing.
    fn restore(&mut self, operand: Operand, ty: Scalar) -> Operand {
        let is_narrowed = ty == Scalar::U64 && self.kernel.type_of(operand) == Scalar::I32;
        let operand = if is_narrowed { self.convert(operand, Scalar::U32) } else { operand };
        self.convert(operand, ty)
    }

    fn widen(&mut self, operand: &mut Operand) {
        *operand = self.restore(*operand, self.original(*operand));
    }

    /// Notes that `cond` holds from here on. Gives the value that this newly limits, if there is one.
    fn assume(&mut self, cond: Operand) -> Option<Value> {
        self.limits.get(&cond).copied().filter(|&value| self.limited.insert(value))
    }

    /// Records what `value`, which `op` defined before narrowing, says about a wide number.
    fn note(&mut self, value: Value, op: &Op) {
        match *op {
            Op::Cast(Scalar::U64, a) if self.original(a).is_unsigned() && self.original(a).size() <= 4 => {
                self.extended.insert(value, a);
            }
            Op::Binary(Binary::Add, Operand::Value(wide), Operand::Const(_))
                if self.kernel[wide].ty == Scalar::U64 && self.kernel[value].ty == Scalar::I32 =>
            {
                self.offsets.insert(value.into(), op.clone());
            }
            Op::Binary(Binary::Lt | Binary::Le, Operand::Value(wide), limit)
            | Op::Binary(Binary::Gt | Binary::Ge, limit, Operand::Value(wide))
                if self.kernel[wide].ty == Scalar::U64
                    && !self.counters.contains(&wide)
                    && self.as_small(limit).is_some() =>
            {
                self.limits.insert(value.into(), wide);
            }
            _ => {}
        }
    }

    /// `guard` is a condition that holds in `body`.
    fn body(&mut self, body: &mut Body, guard: Option<Operand>) {
        let outer = std::mem::take(&mut self.out);
        let mut limited = Vec::from_iter(guard.and_then(|guard| self.assume(guard)));
        for Stmt { mut kind, loc, fact } in std::mem::take(body) {
            if let StmtKind::For(counted) = &kind {
                self.counters.insert(counted.counter);
            }
            let mut guard = if let StmtKind::If { cond, .. } = kind { Some(cond) } else { None };
            kind.bodies_mut().for_each(|inner| self.body(inner, guard.take()));
            self.loc = loc;
            // In a kernel with tiles, a thread may go on after a check has failed.
            if let (StmtKind::Check { ok, .. }, None) = (&kind, &self.kernel.tiles) {
                limited.extend(self.assume(*ok));
            }
            match &mut kind {
                StmtKind::Let(value, op) => {
                    self.note(*value, op);
                    *op = self.op(self.kernel[*value].ty, op.clone());
                }
                StmtKind::Set(cell, operand) if self.kernel[*cell].ty == Scalar::I32 => {
                    *operand = self.convert(*operand, Scalar::I32);
                }
                StmtKind::For(counted) if self.kernel[counted.counter].ty == Scalar::I32 => {
                    counted.start = self.convert(counted.start, Scalar::I32);
                    counted.end = self.convert(counted.end, Scalar::I32);
                    if let Direction::Up { step } = &mut counted.direction {
                        *step = self.as_small(*step).unwrap_or(*step);
                    }
                }
                other => other.for_each_operand_mut(&mut |operand| self.widen(operand)),
            }
            self.out.push(Stmt { kind, loc, fact });
        }
        limited.iter().for_each(|value| _ = self.limited.remove(value));
        *body = std::mem::replace(&mut self.out, outer);
    }

    /// `op` on the narrowed values, giving a `ty`.
    fn op(&mut self, ty: Scalar, mut op: Op) -> Op {
        if let Op::Element { index, .. } = &mut op
            && let Some(sum) = self.offsets.get(index).cloned()
        {
            *index = self.compute(sum);
            return op;
        }
        self.shorten_limited(ty, &mut op);
        if let Some(op) = self.natively(ty, &op).or_else(|| self.unsigned_comparison(&op)) {
            return op;
        }
        op.for_each_operand_mut(&mut |operand| self.widen(operand));
        if self.kernel.result_of(&op) == ty { op } else { Op::Cast(ty, self.compute(op)) }
    }

    /// Replaces the limited operands of `op` by `I32`s, if that leaves it with no wide one.
    fn shorten_limited(&mut self, ty: Scalar, op: &mut Op) {
        let operands = match op {
            Op::Binary(op, a, b) if ty == Scalar::I32 || compares_values(*op, *a, *b) => [a, b],
            _ => return,
        };
        let is_limited =
            |this: &Self, operand: Operand| operand.value().is_some_and(|value| this.limited.contains(&value));
        if !operands.iter().all(|operand| is_limited(self, **operand) || self.as_small(**operand).is_some()) {
            return;
        }
        for operand in operands {
            if is_limited(self, *operand) {
                *operand = self.convert(*operand, Scalar::I32);
                // The new value stands for a `U64`, as a narrowed one does.
                self.values.resize(self.kernel.values.len(), Scalar::U64);
            }
        }
    }

    /// A comparison of `U64`s as one of `U32`s, if each is small or was extended from one.
    fn unsigned_comparison(&mut self, op: &Op) -> Option<Op> {
        let Op::Binary(op, a, b) = *op else { return None };
        if !compares_values(op, a, b) || self.original(a) != Scalar::U64 {
            return None;
        }
        let short = |operand: Operand| self.as_small(operand).or_else(|| self.extended.get(&operand.value()?).copied());
        let [a, b] = [short(a)?, short(b)?].map(|operand| self.convert(operand, Scalar::U32));
        Some(Op::Binary(op, a, b))
    }

    /// `a`, if `larger` was just computed as the greater of the unsigned numbers `a` and `b`.
    fn saturated(&self, larger: Operand, b: Operand) -> Option<Operand> {
        let StmtKind::Let(value, Op::Binary(Binary::Max, a, other)) = self.out.last()?.kind else { return None };
        (larger == value.into() && self.original(larger).is_unsigned() && self.as_small(b) == Some(other)).then_some(a)
    }

    /// `op` without widening its operands, where that means the same.
    fn natively(&mut self, ty: Scalar, op: &Op) -> Option<Op> {
        let is_small = ty == Scalar::I32;
        Some(match *op {
            Op::Geometry(..) => op.clone(),
            Op::Read(cell) if self.kernel[cell].ty == Scalar::I32 && !is_small => {
                let read = self.compute(Op::Read(cell));
                Op::Cast(ty, self.restore(read, self.cells[cell]))
            }
            Op::Element { base, index, ref element } => {
                Op::Element { base, index: self.as_small(index)?, element: element.clone() }
            }
            Op::Cast(_, a) if self.original(a).is_unsigned() && ty.is_integer() && ty.size() == 8 => return None,
            // `as` looks only at the number, and a cast that gives a small one has not changed it.
            Op::Cast(_, a) if self.original(a).is_integer() => Op::Cast(ty, a),
            // A small result has not saturated at the top, and an unsigned type still saturates at zero.
            Op::Cast(to, a) if is_small && self.original(a).is_float() && to.is_unsigned() => {
                Op::Cast(ty, self.compute(Op::Cast(Scalar::U32, a)))
            }
            Op::Cast(_, a) if is_small && self.original(a).is_float() => Op::Cast(ty, a),
            Op::Unary(Unary::Neg, a) if is_small => Op::Unary(Unary::Neg, self.as_small(a)?),
            Op::Select(cond, a, b) if is_small => Op::Select(cond, self.convert(a, ty), self.convert(b, ty)),
            Op::Binary(op, a, b) if op.is_comparison() => Op::Binary(op, self.as_small(a)?, self.as_small(b)?),
            // An `I32` operation is as it was, and may wrap.
            Op::Binary(_, a, _) if !is_small || self.original(a) == Scalar::I32 => return None,
            // Where the high half starts depends on the type.
            Op::Binary(Binary::MulHigh, ..) => return None,
            // With a sign to spare, `saturating_sub` is `max(a - b, 0)`, whose constant merges with one in `a`.
            Op::Binary(Binary::Sub, larger, b) if self.saturated(larger, b).is_some() => {
                let difference = Op::Binary(Binary::Sub, self.saturated(larger, b)?, self.as_small(b)?);
                Op::Binary(Binary::Max, self.compute(difference), Operand::integer(ty, 0))
            }
            Op::Binary(Binary::Shl, a, Operand::Const(amount)) if amount.word < 31 => {
                Op::Binary(Binary::Mul, self.as_small(a)?, Operand::integer(ty, 1 << amount.word))
            }
            Op::Binary(op @ (Binary::Shl | Binary::Shr), a, b) => Op::Binary(op, self.as_small(a)?, b),
            // Division is cheaper unsigned.
            Op::Binary(op @ (Binary::Div | Binary::Rem), a, b) if self.original(a).is_unsigned() => {
                let [a, b] = [self.as_small(a)?, self.as_small(b)?].map(|operand| self.unsigned(operand));
                Op::Cast(ty, self.compute(Op::Binary(op, a, b)))
            }
            Op::Binary(op, a, b) => Op::Binary(op, self.as_small(a)?, self.as_small(b)?),
            _ => return None,
        })
    }
}
