//! The scoped tables of the forward walk: the values in scope, the expressions available, and the conditions that hold.
//!
//! Inside `if i < n { .. }`, for example, `i >= n` is known to be false. Every addition is logged, so that leaving a
//! scope can undo it.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::ir::*;

/// A set of the ways in which two integers can compare.
type Orders = u8;
const LESS: Orders = 1;
const EQUAL: Orders = 2;
const GREATER: Orders = 4;
const ANY: Orders = LESS | EQUAL | GREATER;

/// How far `assume` looks into a chain of `!`, `&` and `|`.
const MAX_CONDITION_DEPTH: u32 = 8;

enum Undo {
    Defined(Value),
    Truth(Value),
    Orders((Operand, Operand), Orders),
}

pub struct Knowledge {
    /// Whether the parts of `a && b` are known apart. A thread of a kernel with tiles goes on after a failed check of its
    /// own, so such a check must say nothing of what the whole block computes.
    splits_conditions: bool,
    types: IndexVec<Value, Scalar>,
    in_scope: IndexVec<Value, bool>,
    ops: IndexVec<Value, Option<Op>>,
    /// The available expressions. An entry is `None` once its value has left scope.
    computed: FxHashMap<Op, Option<Value>>,
    truths: IndexVec<Value, Option<bool>>,
    orders: FxHashMap<(Operand, Operand), Orders>,
    undo: Vec<Undo>,
}

/// The orders for which a comparison holds.
fn orders_of(op: Binary) -> Option<Orders> {
    Some(match op {
        Binary::Lt => LESS,
        Binary::Le => LESS | EQUAL,
        Binary::Eq => EQUAL,
        Binary::Ne => LESS | GREATER,
        Binary::Ge => GREATER | EQUAL,
        Binary::Gt => GREATER,
        _ => return None,
    })
}

fn mirrored(orders: Orders) -> Orders {
    (orders & EQUAL) | ((orders & LESS) << 2) | ((orders & GREATER) >> 2)
}

impl Knowledge {
    pub fn new(kernel: &Kernel) -> Self {
        let mut knowledge = Self {
            splits_conditions: kernel.tiles.is_none(),
            types: kernel.values.iter().map(|value| value.ty).collect(),
            in_scope: kernel.per_value(false),
            ops: kernel.per_value(None),
            computed: FxHashMap::default(),
            truths: kernel.per_value(None),
            orders: FxHashMap::default(),
            undo: Vec::new(),
        };
        for param in &kernel.params {
            if let Param::Scalar(value) | Param::Entry { value, .. } | Param::Slice { len: value, .. } = *param {
                knowledge.define(value);
            }
        }
        knowledge
    }

    /// A point that `forget` can go back to.
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn forget(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Defined(value) => {
                    self.in_scope[value] = false;
                    if let Some(op) = self.ops[value].take() {
                        self.computed.insert(op, None);
                    }
                }
                Undo::Truth(value) => self.truths[value] = None,
                Undo::Orders(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    pub fn define(&mut self, value: Value) {
        self.in_scope[value] = true;
        self.undo.push(Undo::Defined(value));
    }

    /// Defines `value` as the result of `op`, which is not a `Read`.
    pub fn define_as(&mut self, value: Value, op: &Op) {
        self.define(value);
        self.ops[value] = Some(op.clone());
        self.computed.insert(op.clone(), Some(value));
    }

    pub fn is_visible(&self, operand: Operand) -> bool {
        !matches!(operand, Operand::Value(value) if !self.in_scope[value])
    }

    pub fn type_of(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Value(value) => self.types[value],
            Operand::Const(constant) => constant.ty,
        }
    }

    pub fn op_of(&self, operand: Operand) -> Option<&Op> {
        match operand {
            Operand::Value(value) => self.ops[value].as_ref(),
            Operand::Const(_) => None,
        }
    }

    /// A value in scope that holds the result of `op`.
    pub fn result_of(&self, op: &Op) -> Option<Value> {
        *self.computed.get(op)?
    }

    pub fn assume(&mut self, cond: Operand, holds: bool) {
        self.assume_within(cond, holds, MAX_CONDITION_DEPTH);
    }

    fn assume_within(&mut self, cond: Operand, holds: bool, depth: u32) {
        let Operand::Value(value) = cond else { return };
        if depth == 0 || self.truths[value].is_some() {
            return;
        }
        self.truths[value] = Some(holds);
        self.undo.push(Undo::Truth(value));
        match (self.op_of(cond), holds) {
            (Some(&Op::Unary(Unary::Not, a)), _) => self.assume_within(a, !holds, depth - 1),
            (Some(&Op::Binary(Binary::And, a, b)), true) | (Some(&Op::Binary(Binary::Or, a, b)), false)
                if self.splits_conditions =>
            {
                self.assume_within(a, holds, depth - 1);
                self.assume_within(b, holds, depth - 1);
            }
            (Some(&Op::Binary(op, a, b)), _) => self.assume_comparison(op, a, b, holds),
            _ => {}
        }
    }

    pub fn assume_comparison(&mut self, op: Binary, a: Operand, b: Operand, holds: bool) {
        let Some(orders) = orders_of(op).filter(|_| !self.type_of(a).is_float()) else { return };
        let orders = if holds { orders } else { ANY & !orders };
        for (pair, orders) in [((a, b), orders), ((b, a), mirrored(orders))] {
            let known = self.orders.entry(pair).or_insert_with(|| ANY);
            self.undo.push(Undo::Orders(pair, *known));
            *known &= orders;
        }
    }

    /// The value of `operand`, if it is a `Bool` that is known here.
    pub fn truth(&self, operand: Operand) -> Option<bool> {
        match operand {
            _ if self.type_of(operand) != Scalar::Bool => None,
            Operand::Const(constant) => Some(constant.word != 0),
            Operand::Value(value) => self.truths[value].or_else(|| match *self.op_of(operand)? {
                Op::Binary(op, a, b) => self.compare(op, a, b),
                _ => None,
            }),
        }
    }

    /// The result of `op`, if it is a comparison of integers or `Bool`s that is settled here.
    pub fn compare(&self, op: Binary, a: Operand, b: Operand) -> Option<bool> {
        let ty = self.type_of(a);
        let wanted = orders_of(op).filter(|_| !ty.is_float())?;
        let against = |limit: Operand| match limit.word().map(|word| ty.integer(word)) {
            Some(limit) if limit == ty.min() => ANY & !LESS,
            Some(limit) if limit == ty.max() => ANY & !GREATER,
            _ => ANY,
        };
        let known = if a == b { EQUAL } else { self.orders.get(&(a, b)).copied().unwrap_or(ANY) };
        let possible = known & against(b) & mirrored(against(a));
        if possible & wanted == 0 { Some(false) } else { (possible & !wanted == 0).then_some(true) }
    }
}
