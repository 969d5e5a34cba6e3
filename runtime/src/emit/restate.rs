//! Restates checks in equal forms that the CUDA compiler can see through.
//!
//! After unrolling a loop that halves `s`, the compiler does not see that `t < 64` settles `t + 64 < 256`, but it
//! does see that it settles `t < 256 - 64`. Without this, each step of a tree reduction keeps a check and a branch.

use std::borrow::Cow;
use std::collections::HashMap;

use super::ranges::Ranges;
use crate::ir::{Binary, Body, Kernel, Op, Operand, Scalar, Stmt, StmtKind, Value, Variable, walk};
use crate::plan::Variant;

/// The condition `index < len - offset`.
#[derive(Clone, Copy)]
struct Restated {
    index: Operand,
    len: Operand,
    offset: Operand,
}

pub fn restate<'k>(kernel: &'k Kernel, variant: &Variant) -> Cow<'k, Kernel> {
    let ranges = Ranges::new(kernel, variant.block());
    let (mut ops, mut restated) = (HashMap::new(), HashMap::new());
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let(value, op) => {
            ops.insert(Operand::Value(*value), op);
        }
        StmtKind::Check { ok: Operand::Value(ok), .. } => {
            restated.extend(find(kernel, &ranges, &ops, *ok).map(|form| (*ok, form)));
        }
        _ => {}
    });
    if restated.is_empty() {
        return Cow::Borrowed(kernel);
    }
    let mut kernel = kernel.clone();
    rewrite(&mut kernel.body, &restated, &mut kernel.values);
    Cow::Owned(kernel)
}

/// Matches `index + offset < len`, with `offset` a cell and `len` a constant, where neither form can wrap.
fn find(kernel: &Kernel, ranges: &Ranges, ops: &HashMap<Operand, &Op>, ok: Value) -> Option<Restated> {
    let &&Op::Binary(Binary::Lt, sum, len) = ops.get(&ok.into())? else { return None };
    let &&Op::Binary(Binary::Add, a, b) = ops.get(&sum)? else { return None };
    if kernel.type_of(sum) != Scalar::U64 || !ranges.of_binary(Binary::Add, a, b)?.fits(Scalar::U64) {
        return None;
    }
    let room = ranges.of(len);
    let is_offset = |x| matches!(ops.get(&x), Some(Op::Read(_))) && ranges.of(x).high <= room.low;
    let (index, offset) = [(a, b), (b, a)].into_iter().find(|&(_, offset)| is_offset(offset))?;
    (room.low == room.high).then_some(Restated { index, len, offset })
}

fn rewrite(body: &mut Body, restated: &HashMap<Value, Restated>, values: &mut Vec<Variable>) {
    for mut stmt in std::mem::take(body) {
        stmt.kind.bodies_mut().for_each(|inner| rewrite(inner, restated, values));
        if let StmtKind::Let(ok, op) = &mut stmt.kind
            && let Some(&Restated { index, len, offset }) = restated.get(ok)
        {
            let room = Value(values.len() as u32);
            values.push(Variable { ty: Scalar::U64, name: None });
            body.push(Stmt { kind: StmtKind::Let(room, Op::Binary(Binary::Sub, len, offset)), loc: stmt.loc });
            *op = Op::Binary(Binary::Lt, index, room.into());
        }
        body.push(stmt);
    }
}
