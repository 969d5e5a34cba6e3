//! Keeps the CUDA compiler from misjudging comparisons in loops.
//!
//! **Input:** a loop that compares an induction variable with its own start, such as `a + i < a` in a loop over `i`.
//!
//! **Failure:** NVRTC 13.0 decides the comparison as if by the step alone, which is wrong when the sum wraps.
//!
//! **Remedy:** wherever a loop orders two integers that arithmetic has derived from a common value, the emitter hides
//! one of them from the optimiser (`opaque.cuh`). That costs no instruction.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use crate::ir::{Binary, Body, Kernel, Op, Operand, StmtKind, Unary, Value, walk};

/// The set of values that a value is derived from, hashed to bits. A collision only hides a comparison needlessly.
type Roots = u128;

/// Set once arithmetic that may wrap has gone into a value.
const COMPUTED: Roots = 1;

/// After this many rounds over a kernel, every cell counts as made from everything.
const MAX_ROUNDS: usize = 16;

/// The operands of each comparison that needs the remedy.
pub fn related_comparisons(kernel: &Kernel) -> FxHashSet<(Operand, Operand)> {
    let mut found = FxHashSet::default();
    collect(kernel, &kernel.body, false, &roots(kernel), &mut found);
    found
}

fn roots_of(roots: &IndexVec<Value, Roots>, operand: Operand) -> Roots {
    if let Operand::Value(value) = operand { roots[value] } else { 0 }
}

fn roots(kernel: &Kernel) -> IndexVec<Value, Roots> {
    let (mut values, mut cells) = (kernel.per_value(0), kernel.per_cell(0));
    let mut bits = (1..Roots::BITS).cycle().map(|bit| 1 << bit);
    // Every value that is not made by arithmetic is a root of its own.
    let mut is_derived = kernel.per_value(false);
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, op) = &stmt.kind {
            is_derived[*value] = is_arithmetic(op) || matches!(op, Op::Cast(..));
        }
        stmt.kind.for_each_operand(&mut |operand| {
            if let Operand::Value(value) = operand
                && !is_derived[value]
                && values[value] == 0
            {
                values[value] = bits.next().unwrap_or(0);
            }
        });
    });
    let (mut changed, mut rounds) = (true, 0);
    while std::mem::take(&mut changed) {
        rounds += 1;
        if rounds == MAX_ROUNDS {
            cells.raw.fill(Roots::MAX);
        }
        walk(&kernel.body, &mut |stmt| {
            let mut sources = 0;
            stmt.kind.for_each_operand(&mut |operand| sources |= roots_of(&values, operand));
            let (entry, added) = match &stmt.kind {
                StmtKind::Let(value, Op::Read(cell)) => (&mut values[*value], cells[*cell]),
                StmtKind::Let(value, Op::Cast(..)) => (&mut values[*value], sources),
                StmtKind::Let(value, op) if is_arithmetic(op) => (&mut values[*value], sources | COMPUTED),
                StmtKind::Set(cell, _) => (&mut cells[*cell], sources),
                StmtKind::For(counted) => {
                    let start = roots_of(&values, counted.start);
                    (&mut values[counted.counter], start)
                }
                _ => return,
            };
            changed |= *entry | added != *entry;
            *entry |= added;
        });
    }
    values
}

fn is_arithmetic(op: &Op) -> bool {
    matches!(
        op,
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl, ..) | Op::Unary(Unary::Neg | Unary::Not, _)
    )
}

fn collect(
    kernel: &Kernel,
    body: &Body,
    in_loop: bool,
    roots: &IndexVec<Value, Roots>,
    found: &mut FxHashSet<(Operand, Operand)>,
) {
    for stmt in body {
        if let StmtKind::Let(_, Op::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, a, b)) = stmt.kind {
            let (left, right) = (roots_of(roots, a), roots_of(roots, b));
            let are_related = left & right & !COMPUTED != 0 && (left | right) & COMPUTED != 0;
            if in_loop && are_related && kernel.type_of(a).is_integer() {
                found.insert((a, b));
            }
        }
        let in_loop = in_loop || stmt.kind.as_loop().is_some();
        stmt.kind.bodies().for_each(|inner| collect(kernel, inner, in_loop, roots, found));
    }
}
