//! Keeps the bits of a NaN through `-x`, `abs` and `copysign`.
//!
//! **Input:** a sign operation on a NaN whose bits can be seen afterwards, as in `out[i] = -x`. Rust changes the sign
//! bit and no other.
//!
//! **Failure:** NVRTC compiles the plain C forms to PTX's `neg` and `abs`, which give an unspecified NaN. For `sm_100`
//! and later it even turns integer code such as `bits | 1 << 63` into `neg(abs(x))`.
//!
//! **Remedy:** such a result is computed on integers whose origin is hidden from the optimiser (`sign.cuh`), as is the
//! result of a kernel's own `to_bits`. A sign operation that only feeds arithmetic keeps its plain form.

use index_vec::IndexVec;

use crate::emit::floats::Form;
use crate::emit::helpers::Helper;
use crate::ir::{Binary, Kernel, Op, Operand, StmtKind, Unary, Value, walk};

/// The form of each sign operation that needs the remedy.
pub fn forms(kernel: &Kernel) -> IndexVec<Value, Option<Form>> {
    let (mut forms, seen) = (kernel.per_value(None), seen_bits(kernel));
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(value, ref op) if kernel[value].ty.is_float() && seen[value.index()] => {
            forms[value] = match op {
                Op::Unary(Unary::Neg, _) => Some(Form::Helper(Helper::Sign, "negate")),
                Op::Unary(Unary::Abs, _) => Some(Form::Helper(Helper::Sign, "magnitude")),
                Op::Binary(Binary::Copysign, ..) => Some(Form::Helper(Helper::Sign, "with_sign")),
                _ => None,
            };
        }
        _ => {}
    });
    forms
}

/// For each value and then each cell, whether its bits may reach anything but arithmetic, to which all NaNs are alike.
fn seen_bits(kernel: &Kernel) -> Vec<bool> {
    let cells = kernel.values.len();
    // `sources` lists, for each value or cell, those whose bits it inherits.
    let (mut sources, mut pending) = (vec![Vec::new(); cells + kernel.cells.len()], Vec::new());
    let index = |operand| if let Operand::Value(value) = operand { Some(value.index()) } else { None };
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Set(cell, a) => sources[cells + cell.index()].extend(index(a)),
        StmtKind::Let(value, ref op) => match *op {
            Op::Read(cell) => sources[value.index()].push(cells + cell.index()),
            Op::Unary(Unary::Neg | Unary::Abs, a) => sources[value.index()].extend(index(a)),
            Op::Cast(to, a) if to == kernel.type_of(a) => sources[value.index()].extend(index(a)),
            Op::Select(_, a, b) => sources[value.index()].extend(index(a).into_iter().chain(index(b))),
            Op::Binary(Binary::Copysign, a, sign) => {
                sources[value.index()].extend(index(a));
                pending.extend(index(sign));
            }
            Op::Bitcast(_, a) => pending.extend(index(a)),
            _ => {}
        },
        ref other => other.for_each_operand(&mut |operand| pending.extend(index(operand))),
    });
    let mut seen = vec![false; sources.len()];
    while let Some(next) = pending.pop() {
        seen[next] = true;
        pending.append(&mut sources[next]);
    }
    seen
}
