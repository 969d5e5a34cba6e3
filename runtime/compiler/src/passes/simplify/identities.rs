//! Constant folding and algebraic simplification: rewrites one operation by identities that hold bit for bit.
//!
//! ```text
//! Add(2, 3)                    =>    5
//! Mul(a, 1)                    =>    a
//! Not(Lt(a, b))                =>    Ge(a, b)
//! Eq(Select(c, 1, 0), 1)       =>    c
//! ```
//!
//! No identity applies to float arithmetic, where even `x + 0.0` changes `-0.0`.

use super::known::Knowledge;
use crate::ir::*;

pub enum Reduced {
    /// The result is already at hand.
    To(Operand),
    /// A simpler operation gives the same result.
    Op(Op),
}

/// Simplifies `op` by one step, if an identity applies. `ty` is the type of its result.
pub fn reduce(op: &Op, ty: Scalar, knowledge: &Knowledge) -> Option<Reduced> {
    if let Some(word) = fold(op) {
        return Some(Reduced::To(Operand::Const(Const { ty, word })));
    }
    match *op {
        Op::Unary(op, a) if !ty.is_float() => unary(op, a, knowledge),
        Op::Binary(op, a, b) if op.is_comparison() => comparison(op, a, b, knowledge),
        Op::Binary(op, a, b) if !ty.is_float() => {
            binary(op, a, b, knowledge.type_of(a)).or_else(|| cancelled(op, a, b, knowledge)).map(Reduced::To)
        }
        Op::Select(cond, a, b) => select(cond, a, b, ty, knowledge),
        Op::Cast(_, a) | Op::Bitcast(_, a) if knowledge.type_of(a) == ty => Some(Reduced::To(a)),
        Op::Cast(to, a) => cast(to, a, knowledge),
        Op::Element { base, index, ref element } => match *knowledge.op_of(base)? {
            // A lone `a[0]` stays: its layout tells the emitter how to spell the access.
            Op::Element { element: ref inner, .. } if inner != element => None,
            Op::Element { .. } if index.word() == Some(0) => Some(Reduced::To(base)),
            Op::Element { base, index: first, .. } if first.word() == Some(0) => {
                Some(Reduced::Op(Op::Element { base, index, element: element.clone() }))
            }
            _ => None,
        },
        _ => None,
    }
}

fn not(a: Operand) -> Reduced {
    Reduced::Op(Op::Unary(Unary::Not, a))
}

fn unary(op: Unary, a: Operand, knowledge: &Knowledge) -> Option<Reduced> {
    match (op, knowledge.op_of(a)?) {
        (Unary::Not | Unary::Neg | Unary::ReverseBits, &Op::Unary(inner, x)) if inner == op => Some(Reduced::To(x)),
        (Unary::Not, &Op::Binary(inner, x, y)) if !knowledge.type_of(x).is_float() => {
            let opposite = match inner {
                Binary::Eq => Binary::Ne,
                Binary::Ne => Binary::Eq,
                Binary::Lt => Binary::Ge,
                Binary::Ge => Binary::Lt,
                Binary::Gt => Binary::Le,
                Binary::Le => Binary::Gt,
                _ => return None,
            };
            Some(Reduced::Op(Op::Binary(opposite, x, y)))
        }
        _ => None,
    }
}

fn comparison(op: Binary, a: Operand, b: Operand, knowledge: &Knowledge) -> Option<Reduced> {
    if let Some(holds) = knowledge.compare(op, a, b) {
        return Some(Reduced::To(Operand::bool(holds)));
    }
    // Comparing a choice between two constants with a third gives the choice's condition, its negation or a constant.
    let (ty, limit) = (knowledge.type_of(a), b.word()?);
    let (cond, yes, no) = match knowledge.op_of(a) {
        _ if ty == Scalar::Bool => (a, 1, 0),
        Some(&Op::Select(cond, yes, no)) => (cond, yes.word()?, no.word()?),
        Some(&Op::Cast(_, cond)) if ty.is_integer() && knowledge.type_of(cond) == Scalar::Bool => (cond, 1, 0),
        _ => return None,
    };
    Some(match (eval::binary(op, ty, yes, limit)?, eval::binary(op, ty, no, limit)?) {
        (1, 0) => Reduced::To(cond),
        (0, 1) => not(cond),
        (both, _) => Reduced::To(Operand::bool(both == 1)),
    })
}

/// `ty` is the type of `a`.
fn binary(op: Binary, a: Operand, b: Operand, ty: Scalar) -> Option<Operand> {
    use Binary::*;
    let (zero, no) = (Operand::integer(ty, 0), Operand::bool(false));
    let commutes = matches!(op, Add | Mul | Min | Max | And | Or | Xor | AddOverflows | MulOverflows);
    let (a, b) = if commutes && a.word().is_some() { (b, a) } else { (a, b) };
    match op {
        Min | Max | And | Or if a == b => return Some(a),
        Sub | Xor if a == b => return Some(zero),
        SubOverflows if a == b => return Some(no),
        Shl | Shr => return (a == zero || b.word()? % u64::from(ty.bits()) == 0).then_some(a),
        _ => {}
    }
    let word = b.word()?;
    let (lowest, highest) = (ty.integer(word) == ty.min(), ty.integer(word) == ty.max());
    match (op, word) {
        (Add | Sub | Or | Xor, 0) | (Mul | Div, 1) => Some(a),
        (Mul | And, 0) | (Rem, 1) => Some(zero),
        (AddOverflows | SubOverflows, 0) | (MulOverflows, 0 | 1) => Some(no),
        (And, _) if word == ty.mask() => Some(a),
        (Or, _) if word == ty.mask() => Some(b),
        (Max, _) if lowest => Some(a),
        (Min, _) if highest => Some(a),
        (Min, _) if lowest => Some(b),
        (Max, _) if highest => Some(b),
        _ => None,
    }
}

/// `(b + x) - b`, which is the length of `&items[b..b + x]`.
fn cancelled(op: Binary, a: Operand, b: Operand, knowledge: &Knowledge) -> Option<Operand> {
    match (op, knowledge.op_of(a)?) {
        (Binary::Sub, &Op::Binary(Binary::Add, x, y)) => (x == b).then_some(y).or((y == b).then_some(x)),
        _ => None,
    }
}

fn select(cond: Operand, a: Operand, b: Operand, ty: Scalar, knowledge: &Knowledge) -> Option<Reduced> {
    if let Some(word) = cond.word() {
        return Some(Reduced::To(if word != 0 { a } else { b }));
    }
    if let Some(&Op::Unary(Unary::Not, opposite)) = knowledge.op_of(cond) {
        return Some(Reduced::Op(Op::Select(opposite, b, a)));
    }
    match (a.word(), b.word()) {
        _ if a == b => Some(Reduced::To(a)),
        _ if ty != Scalar::Bool => None,
        (Some(0), Some(1)) => Some(not(cond)),
        (_, Some(0)) => Some(Reduced::Op(Op::Binary(Binary::And, cond, a))),
        (Some(1), _) => Some(Reduced::Op(Op::Binary(Binary::Or, cond, b))),
        _ => None,
    }
}

fn cast(to: Scalar, a: Operand, knowledge: &Knowledge) -> Option<Reduced> {
    let &Op::Cast(middle, source) = knowledge.op_of(a)? else { return None };
    let from = knowledge.type_of(source);
    if from.is_float() || middle.is_float() || to.is_float() {
        return None;
    }
    let lossless = middle.min() <= from.min() && from.max() <= middle.max();
    (lossless || to.size() <= middle.size()).then_some(Reduced::Op(Op::Cast(to, source)))
}
