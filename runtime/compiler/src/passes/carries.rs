//! Carry chain formation: restates the carries of 64-bit sums as 128-bit arithmetic, which is all that NVIDIA's compilers
//! make add-with-carry instructions of.
//!
//! ```text
//! c = AddOverflows(a, b)
//! x = Cast<u64>(c)             =>    x = AddHigh128(a, 0, b, 0)
//! h = MulHigh(p, q)                  h = MulHigh128(p, 0, q, 0)
//! ```
//!
//! Only a carry that is used as a number changes, and products only in a body that has one.

use rustc_hash::FxHashMap;

use super::dead_code;
use crate::ir::*;

pub fn run(kernel: &mut Kernel) {
    let (mut sums, mut carries) = (FxHashMap::default(), FxHashMap::default());
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(flag, Op::Binary(Binary::AddOverflows, a, b)) if kernel.type_of(a) == Scalar::U64 => {
            sums.insert(flag, (a, b));
        }
        StmtKind::Let(value, Op::Cast(Scalar::U64, Operand::Value(flag))) => {
            carries.extend(sums.get(&flag).map(|&terms| (value, terms)));
        }
        _ => {}
    });
    if carries.is_empty() {
        return;
    }
    let widened = |op, a, b| Op::Int128(op, Box::new([a, Operand::usize(0), b, Operand::usize(0)]));
    walk_mut(&mut kernel.body, &mut |stmt| {
        let StmtKind::Let(value, op) = &mut stmt.kind else { return };
        *op = match (carries.get(value), &*op) {
            (Some(&(a, b)), _) => widened(Int128::AddHigh, a, b),
            (_, &Op::Binary(Binary::MulHigh, a, b)) if kernel.values[*value].ty == Scalar::U64 => {
                widened(Int128::MulHigh, a, b)
            }
            _ => return,
        };
        stmt.fact = None;
    });
    dead_code::run(kernel);
}
