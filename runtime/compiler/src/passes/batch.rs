//! Lets the loads of a loop with kept checks be in flight together.
//!
//! The CUDA compiler neither unrolls a loop that a check may leave nor moves a load ahead of a check, so each pass would
//! wait for its own loads. A counted loop that only reads is therefore first run [`PASSES`] passes at a time with no
//! branch: a check only switches off the loads behind it. If any fails, the batch is thrown away, and the plain loop,
//! which also takes the last few passes, goes on from the batch's start and reports the fault.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{
    Binary, Body, Builder, Cell, Const, Direction, For, Kernel, Label, Op, Operand, Scalar, SiteKind, Stmt, StmtKind,
    Unary, Unroll, Variable, walk,
};

/// Eight was no faster on a sparse matrix product, and slower on short rows.
const PASSES: u64 = 4;

/// A longer body has enough work of its own to hide its loads behind.
const LONGEST_BODY: usize = 48;

/// `original` is `kernel` with all its checks.
pub fn batch(kernel: Kernel, original: &Kernel) -> Kernel {
    // What the author of a `get_unchecked` relies on is not known.
    let mut unchecked = BTreeSet::new();
    walk(&original.body, &mut |stmt| {
        let is_unchecked = |stmt: &Stmt| match stmt.kind {
            StmtKind::Check { site, .. } => original[site].kind == SiteKind::UncheckedBounds,
            _ => false,
        };
        if let StmtKind::For(counted) = &stmt.kind
            && counted.body.iter().any(is_unchecked)
        {
            unchecked.insert(counted.label);
        }
    });
    let mut builder = Builder::resume(kernel);
    let body = builder.close();
    rewrite(&mut builder, body, &unchecked);
    builder.kernel
}

fn rewrite(builder: &mut Builder, body: Body, unchecked: &BTreeSet<Label>) {
    for Stmt { mut kind, loc } in body {
        for inner in kind.bodies_mut() {
            builder.open();
            rewrite(builder, std::mem::take(inner), unchecked);
            *inner = builder.close();
        }
        builder.loc = loc;
        if let StmtKind::For(counted) = &mut kind
            && let Direction::Up { step } = counted.direction
            && gains(&builder.kernel, counted)
        {
            let is_chained = unchecked.contains(&counted.label) || carries_addresses(&counted.body);
            counted.start = batches(builder, counted, step, is_chained);
            counted.unroll = Unroll::By(1);
            builder.loc = loc;
        }
        builder.push(kind);
    }
}

/// Whether the loop has a load behind a check, and nothing that would matter in a pass that is thrown away.
fn gains(kernel: &Kernel, counted: &For) -> bool {
    let is_harmless = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Let(_, Op::Binary(Binary::Div | Binary::Rem, _, b)) => {
            kernel.type_of(*b).is_float() || b.word().is_some_and(|word| kernel.type_of(*b).integer(word) > 0)
        }
        StmtKind::Load { values, .. } => matches!(values[..], [value] if kernel[value].ty != Scalar::Ptr),
        StmtKind::Let(..) | StmtKind::Set(..) | StmtKind::Check { .. } => true,
        _ => false,
    };
    let mut behind_check = counted.body.iter().skip_while(|stmt| !matches!(stmt.kind, StmtKind::Check { .. }));
    // Constant bounds may be what keeps a local array in registers.
    counted.start.word().and(counted.end.word()).is_none()
        && counted.unroll == Unroll::Auto
        && counted.body.len() <= LONGEST_BODY
        && counted.body.iter().all(is_harmless)
        && behind_check.any(|stmt| matches!(stmt.kind, StmtKind::Load { .. }))
}

/// Whether what one pass leaves in a cell bears on a later pass's checks or addresses. The proofs about that pass may
/// then rest on the earlier one having passed its checks.
fn carries_addresses(body: &[Stmt]) -> bool {
    let mut carried = BTreeSet::<Operand>::new();
    let is_set = |cell: Cell| body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Set(own, _) if own == cell));
    body.iter().any(|Stmt { kind, .. }| {
        let mut operands = Vec::new();
        kind.push_operands(&mut operands);
        let depends = operands.iter().any(|operand| carried.contains(operand));
        match *kind {
            StmtKind::Let(value, Op::Read(cell)) if is_set(cell) => drop(carried.insert(value.into())),
            StmtKind::Let(value, _) if depends => drop(carried.insert(value.into())),
            _ => {}
        }
        depends && matches!(kind, StmtKind::Load { .. } | StmtKind::Check { .. })
    })
}

fn cell_from(builder: &mut Builder, first: Operand, name: Option<String>) -> Cell {
    let cell = builder.kernel.new_cell(builder.kernel.type_of(first), name);
    builder.push(StmtKind::Set(cell, first));
    cell
}

fn both(builder: &mut Builder, a: Operand, b: Operand) -> Operand {
    if a == Operand::bool(true) { b } else { builder.binary(Binary::And, a, b) }
}

fn leave_unless(builder: &mut Builder, cond: Operand, label: Label) {
    let cond = builder.unary(Unary::Not, cond);
    builder.push(StmtKind::If {
        cond,
        then: vec![Stmt { kind: StmtKind::Break(label), loc: builder.loc }],
        otherwise: Vec::new(),
    });
}

/// Where batches must stop for the checks of the counter against a fixed length to hold, and those checks' conditions.
fn safe_end(builder: &mut Builder, counted: &For) -> (Operand, BTreeSet<Operand>) {
    let (mut end, mut settled) = (counted.end, BTreeSet::new());
    // What each value of the loop is ahead of it, if it is the same on every pass.
    let mut ahead = BTreeMap::<Operand, Option<Operand>>::default();
    ahead.insert(counted.counter.into(), None);
    for Stmt { kind, .. } in &counted.body {
        let fixed = |operand| ahead.get(&operand).copied().unwrap_or(Some(operand));
        match *kind {
            StmtKind::Let(value, Op::Cast(to, a)) => {
                _ = ahead.insert(value.into(), fixed(a).map(|a| builder.cast(to, a)))
            }
            StmtKind::Let(value, ref op) => {
                let is_checked = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Check { ok, .. } if ok == value.into());
                if let Op::Binary(Binary::Lt, index, len) = *op
                    && let Some(len) = fixed(len)
                    && index == counted.counter.into()
                    && counted.body.iter().any(is_checked)
                {
                    end = builder.binary(Binary::Min, end, len);
                    settled.insert(value.into());
                }
                ahead.insert(value.into(), None);
            }
            StmtKind::Load { ref values, .. } => _ = ahead.insert(values[0].into(), None),
            _ => {}
        }
    }
    (end, settled)
}

/// Adds the loop over whole batches, and gives where the plain loop goes on from.
fn batches(builder: &mut Builder, counted: &For, step: Operand, is_chained: bool) -> Operand {
    let (ty, label, loc) = (builder.kernel[counted.counter].ty, builder.label(None), builder.loc);
    let (end, settled) = safe_end(builder, counted);
    let next = cell_from(builder, counted.start, Some("batch".into()));
    builder.open();
    let mut counter = builder.op(Op::Read(next));
    let room = builder.binary(Binary::Sub, end, counter);
    let room = builder.cast(ty.unsigned(), room);
    let room = builder.binary(Binary::Div, room, Operand::integer(ty.unsigned(), PASSES.into()));
    let (room, wide_step) = (builder.cast(Scalar::U64, room), builder.cast(Scalar::U64, step));
    let (any, enough) = (builder.binary(Binary::Lt, counter, end), builder.binary(Binary::Ge, room, wide_step));
    let is_whole = both(builder, any, enough);
    leave_unless(builder, is_whole, label);
    let (step, mut cells, mut all_ok) = (builder.cast(ty, step), BTreeMap::new(), Operand::bool(true));
    for _ in 0..PASSES {
        let ok = pass(
            builder,
            counted,
            &settled,
            counter,
            &mut cells,
            if is_chained { all_ok } else { Operand::bool(true) },
        );
        builder.loc = loc;
        all_ok = if is_chained { ok } else { both(builder, all_ok, ok) };
        counter = builder.binary(Binary::Add, counter, step);
    }
    leave_unless(builder, all_ok, label);
    cells.insert(next, counter);
    cells.into_iter().for_each(|(cell, operand)| builder.push(StmtKind::Set(cell, operand)));
    let body = builder.close();
    builder.push(StmtKind::Loop { label, body });
    builder.op(Op::Read(next))
}

/// Copies one pass, which leaves what it would set in `cells`. Gives whether `ok` and all its checks hold.
///
/// The copies are new values, of which nothing is claimed, so their arithmetic is defined for any operands.
fn pass(
    builder: &mut Builder,
    counted: &For,
    settled: &BTreeSet<Operand>,
    counter: Operand,
    cells: &mut BTreeMap<Cell, Operand>,
    mut ok: Operand,
) -> Operand {
    let mut copies = BTreeMap::new();
    copies.insert(Operand::from(counted.counter), counter);
    for stmt in &counted.body {
        let mut kind = stmt.kind.clone();
        kind.for_each_operand_mut(&mut |operand| *operand = *copies.get(operand).unwrap_or(operand));
        builder.loc = stmt.loc;
        match kind {
            StmtKind::Let(value, Op::Read(cell)) if cells.contains_key(&cell) => {
                _ = copies.insert(value.into(), cells[&cell])
            }
            StmtKind::Let(value, op) => {
                let copy = builder.value(builder.kernel[value].ty, None);
                builder.push(StmtKind::Let(copy, op));
                copies.insert(value.into(), copy.into());
            }
            StmtKind::Set(cell, operand) => _ = cells.insert(cell, operand),
            StmtKind::Check { .. } if matches!(stmt.kind, StmtKind::Check { ok, .. } if settled.contains(&ok)) => {}
            StmtKind::Check { ok: holds, .. } => ok = both(builder, ok, holds),
            StmtKind::Load { values, ptr } => {
                let Variable { ty, name } = builder.kernel[values[0]].clone();
                let cell = cell_from(builder, Operand::Const(Const::zero(ty)), name);
                builder.open();
                let loaded = builder.load(ty, ptr);
                builder.push(StmtKind::Set(cell, loaded));
                let then = builder.close();
                builder.push(StmtKind::If { cond: ok, then, otherwise: Vec::new() });
                copies.insert(values[0].into(), builder.op(Op::Read(cell)));
            }
            _ => unreachable!("`gains` allows no other statement"),
        }
    }
    ok
}
