//! Extends a program slice to the floats that its integers are converted from.
//!
//! Each argument in the slice is part of the key under which a verdict is cached. A float argument, such as a time or a
//! rate, often changes with every launch. So the slice takes in only the floats that can bound an integer in it.

use index_vec::IndexVec;

use crate::analysis::definitions::Definitions;
use crate::ir::{Binary, Op, Operand, Stmt, StmtKind, Unary, Value};

/// Adds to `used`, and marks, the floats behind the conversions in it, with all that those are computed from.
pub fn extend(definitions: &Definitions<'_>, marked: &mut IndexVec<Value, bool>, used: &mut Vec<Value>) {
    let kernel = definitions.kernel;
    let converted = |value: &Value| match definitions.op((*value).into()) {
        Some(&Op::Cast(_, a)) if kernel.type_of(a).is_float() => Some(a),
        _ => None,
    };
    let mut pending: Vec<Operand> = used.iter().filter_map(converted).collect();
    if pending.is_empty() {
        return;
    }
    let rivals = rivals(definitions);
    let (has_bounds, mut followed) = (has_bounds(definitions, &rivals), kernel.per_cell(false));
    // Only what a conversion needs is compared with its rivals, and not those rivals with theirs.
    let (mut compared, mut takes_rivals) = (Vec::new(), true);
    while let Some(operand) = pending.pop().or_else(|| {
        takes_rivals = false;
        compared.pop()
    }) {
        let Some(value) = operand.value().filter(|&value| !marked[value]) else { continue };
        if !kernel[value].ty.is_float() {
            let found = definitions.mark(vec![operand], marked);
            pending.extend(found.iter().filter_map(converted));
            used.extend(found);
            continue;
        }
        marked[value] = true;
        used.push(value);
        if takes_rivals {
            compared.extend_from_slice(&rivals[value]);
        }
        match definitions.op(operand) {
            Some(&Op::Read(cell)) if !std::mem::replace(&mut followed[cell], true) => {
                pending.extend_from_slice(&definitions.stored[cell]);
            }
            Some(op) if has_bounds[value] => op.for_each_operand(&mut |operand| pending.push(operand)),
            _ => {}
        }
    }
}

/// For each float, what it is compared with.
fn rivals(definitions: &Definitions<'_>) -> IndexVec<Value, Vec<Operand>> {
    let mut rivals = definitions.kernel.per_value(Vec::new());
    for Stmt { kind, .. } in &definitions.statements {
        if let StmtKind::Let(_, Op::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, a, b)) = *kind
            && definitions.kernel.type_of(a).is_float()
        {
            a.value().into_iter().for_each(|value| rivals[value].push(b));
            b.value().into_iter().for_each(|value| rivals[value].push(a));
        }
    }
    rivals
}

/// For each float that a statement defines, whether its operands may give it bounds. A product with a loaded float has none.
fn has_bounds(definitions: &Definitions<'_>, rivals: &IndexVec<Value, Vec<Operand>>) -> IndexVec<Value, bool> {
    let kernel = definitions.kernel;
    let mut has_bounds = kernel.per_value(true);
    for Stmt { kind, .. } in &definitions.statements {
        let is_known =
            |operand: Operand| operand.value().is_none_or(|value| has_bounds[value] || !rivals[value].is_empty());
        let is_bounded = match *kind {
            StmtKind::Let(_, Op::Binary(Binary::Min | Binary::Max, a, b)) => is_known(a) || is_known(b),
            StmtKind::Let(
                _,
                Op::Select(_, a, b) | Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div, a, b),
            ) => is_known(a) && is_known(b),
            StmtKind::Let(_, Op::MulAdd(a, b, c)) => is_known(a) && is_known(b) && is_known(c),
            StmtKind::Let(_, Op::Unary(Unary::Math(_) | Unary::FromHalf(_), _)) => false,
            StmtKind::Let(_, Op::Unary(_, a) | Op::Cast(_, a)) => is_known(a),
            StmtKind::Let(_, Op::Read(_)) => true,
            _ => false,
        };
        kind.results()
            .iter()
            .filter(|&&value| kernel[value].ty.is_float())
            .for_each(|&value| has_bounds[value] = is_bounded);
    }
    has_bounds
}
