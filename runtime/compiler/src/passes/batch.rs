//! Speculative loop unrolling: lets the loads of a loop with kept checks be in flight together.
//!
//! ```text
//! for i in 0..n {                    loop {    four iterations at a time, while that many are left
//!   check k[i] < len                   ok0 = k[i] < len; if ok0 { a0 = load x[k[i]] }; ...
//!   sum <- sum + x[k[i]]       =>      if !(ok0 & ok1 & ok2 & ok3) { break }
//! }                                    sum <- sum + a0 + a1 + a2 + a3; i <- i + 4
//!                                    }
//!                                    for i in i..n { as before }
//! ```
//!
//! The CUDA compiler neither unrolls a loop that a check may leave nor moves a load ahead of a check, so each iteration
//! would wait for its own loads. In a batch, a check only switches off the loads behind it. If any fails, the batch is
//! thrown away, and the plain loop goes on from the batch's start and reports the fault. So a batch puts off
//! its stores and atomics until all its checks have held, and a loop that has any may load only what nothing writes.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::control::cells_set;
use crate::analysis::dependence::Dependents;
use crate::analysis::pointers::Pointers;
use crate::ir::*;

/// The iterations in a batch. Eight was no faster on a sparse matrix product, and slower on short rows.
const ITERATIONS: u64 = 4;

/// A longer body has enough work of its own to hide its loads behind.
const LONGEST_BODY: usize = 48;

pub fn run(kernel: &mut Kernel) {
    let (pointers, body) = (Pointers::new(kernel), std::mem::take(&mut kernel.body));
    let mut builder = Builder::resume(kernel.clone());
    rewrite(&mut builder, &pointers, body);
    *kernel = builder.kernel;
}

fn rewrite(builder: &mut Builder, pointers: &Pointers, body: Body) {
    for Stmt { mut kind, loc, fact } in body {
        for inner in kind.bodies_mut() {
            builder.open();
            rewrite(builder, pointers, std::mem::take(inner));
            *inner = builder.close();
        }
        builder.loc = loc;
        if let StmtKind::For(counted) = &mut kind
            && let Direction::Up { step } = counted.direction
            && builder.depth() + 2 <= MAX_NESTING
            && gains(&builder.kernel, pointers, counted)
        {
            // A `get_unchecked` may rely on any earlier check, even one in an earlier iteration.
            let is_chained =
                contains(&counted.body, &|kind| builder.kernel.is_unchecked(kind)) || carries_addresses(&counted.body);
            counted.start = batches(builder, counted, step, is_chained);
            counted.unroll = Unroll::By(1);
            builder.loc = loc;
        }
        builder.push_with(kind, fact);
    }
}

/// The condition of `stmt`, if it is a check that the GPU will run.
fn kept_check(kernel: &Kernel, stmt: &Stmt) -> Option<Operand> {
    match stmt.kind {
        StmtKind::Check { ok, .. } if !kernel.is_unchecked(&stmt.kind) => Some(ok),
        _ => None,
    }
}

/// Whether a batch can put this statement off, since it writes to memory and gives nothing.
fn is_write(kind: &StmtKind) -> bool {
    match kind {
        StmtKind::Effect { effect: Effect::Atomic(_), results, .. } => results.is_empty(),
        other => matches!(other, StmtKind::Store { .. }),
    }
}

/// Whether a check of the loop holds up a load, and an iteration that is thrown away would do no harm.
fn gains(kernel: &Kernel, pointers: &Pointers, counted: &For) -> bool {
    let writes = contains(&counted.body, &is_write);
    let is_read_only = |ptr| {
        pointers.place(ptr).is_some_and(|place| {
            matches!(
                kernel[place.region].kind,
                RegionKind::Buffer { writable: false } | RegionKind::Constant(_) | RegionKind::Argument
            )
        })
    };
    let is_harmless = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Let(_, Op::Binary(Binary::Div | Binary::Rem, _, b)) => {
            kernel.type_of(*b).is_float() || b.word().is_some_and(|word| kernel.type_of(*b).integer(word) > 0)
        }
        StmtKind::Load { values, ptr } => kernel[values[0]].ty != Scalar::Ptr && (!writes || is_read_only(*ptr)),
        StmtKind::Let(..) | StmtKind::Set(..) | StmtKind::Check { .. } => true,
        other => is_write(other),
    };
    let first_check = counted.body.iter().position(|stmt| kept_check(kernel, stmt).is_some());
    // A loop that only reads gains too little from batching the loads that come before its checks.
    let held_up = first_check.map_or(&[][..], |first| &counted.body[if writes { 0 } else { first }..]);
    // Constant bounds may be what keeps a local array in registers.
    counted.start.word().and(counted.end.word()).is_none()
        && counted.unroll == Unroll::Auto
        && counted.body.len() <= LONGEST_BODY
        && counted.body.iter().all(is_harmless)
        && held_up.iter().any(|stmt| matches!(stmt.kind, StmtKind::Load { .. }))
}

/// Whether a check or an address depends on a cell that an earlier iteration set. What was proven of it may then assume
/// that the earlier iteration's checks held.
fn carries_addresses(body: &[Stmt]) -> bool {
    let mut carried = Dependents { cells: cells_set(body).into_iter().collect(), ..Dependents::default() };
    carried.close(body);
    body.iter()
        .any(|Stmt { kind, .. }| matches!(kind, StmtKind::Load { .. } | StmtKind::Check { .. }) && carried.feeds(kind))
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
        then: vec![Stmt::new(StmtKind::Break(label), builder.loc)],
        otherwise: Vec::new(),
    });
}

/// Lowers the end of the batched range so that each check of `counter < len`, with a loop-invariant `len`, holds in
/// every batch. Gives that end, and the conditions of those checks.
fn safe_end(builder: &mut Builder, counted: &For) -> (Operand, BTreeSet<Operand>) {
    let (mut end, mut settled) = (counted.end, BTreeSet::new());
    // For each value that the loop defines, its copy ahead of the loop, or `None` if it was not hoisted.
    let mut ahead = BTreeMap::<Operand, Option<Operand>>::default();
    ahead.insert(counted.counter.into(), None);
    for Stmt { kind, .. } in &counted.body {
        let fixed = |operand| ahead.get(&operand).copied().unwrap_or(Some(operand));
        match *kind {
            StmtKind::Let(value, Op::Cast(to, a)) => {
                _ = ahead.insert(value.into(), fixed(a).map(|a| builder.cast(to, a)))
            }
            StmtKind::Let(value, ref op) => {
                let is_checked = |stmt: &Stmt| kept_check(&builder.kernel, stmt) == Some(value.into());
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
            StmtKind::Load { ref values, .. } => ahead.extend(values.iter().map(|&value| (value.into(), None))),
            _ => {}
        }
    }
    (end, settled)
}

/// What a batch does only once all its checks have held.
#[derive(Default)]
struct Pending {
    cells: BTreeMap<Cell, Operand>,
    writes: Vec<Stmt>,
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
    let room = builder.binary(Binary::Div, room, Operand::integer(ty.unsigned(), ITERATIONS.into()));
    let (room, wide_step) = (builder.cast(Scalar::U64, room), builder.cast(Scalar::U64, step));
    let (any, enough) = (builder.binary(Binary::Lt, counter, end), builder.binary(Binary::Ge, room, wide_step));
    let is_whole = both(builder, any, enough);
    leave_unless(builder, is_whole, label);
    let (step, mut pending, mut all_ok) = (builder.cast(ty, step), Pending::default(), Operand::bool(true));
    for _ in 0..ITERATIONS {
        let ok = iteration(
            builder,
            counted,
            &settled,
            counter,
            &mut pending,
            if is_chained { all_ok } else { Operand::bool(true) },
        );
        builder.loc = loc;
        all_ok = if is_chained { ok } else { both(builder, all_ok, ok) };
        counter = builder.binary(Binary::Add, counter, step);
    }
    leave_unless(builder, all_ok, label);
    for Stmt { kind, loc, fact } in pending.writes {
        builder.loc = loc;
        builder.push_with(kind, fact);
    }
    builder.loc = loc;
    pending.cells.insert(next, counter);
    pending.cells.into_iter().for_each(|(cell, operand)| builder.push(StmtKind::Set(cell, operand)));
    let body = builder.close();
    builder.push_with(StmtKind::Loop { label, body }, Some(Fact::Ends));
    builder.op(Op::Read(next))
}

/// Copies one iteration, leaving its assignments and writes pending. Gives whether `ok` and all of
/// its checks hold.
///
/// The copies may run where the original would have faulted, so they keep no fact, and their arithmetic is defined for
/// any operands. A load runs only behind its checks, so it stays aligned.
fn iteration(
    builder: &mut Builder,
    counted: &For,
    settled: &BTreeSet<Operand>,
    counter: Operand,
    Pending { cells, writes }: &mut Pending,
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
            StmtKind::Check { .. } if kept_check(&builder.kernel, stmt).is_none_or(|ok| settled.contains(&ok)) => {}
            StmtKind::Check { ok: holds, .. } => ok = both(builder, ok, holds),
            StmtKind::Load { values, ptr } if ok == Operand::bool(true) => {
                let copy = |&value: &Value| builder.kernel.values.push(builder.kernel[value].clone());
                let loaded: Vec<_> = values.iter().map(copy).collect();
                copies.extend(values.iter().zip(&loaded).map(|(&value, &copy)| (value.into(), Operand::Value(copy))));
                builder.push_with(StmtKind::Load { values: loaded, ptr }, stmt.fact);
            }
            StmtKind::Load { values, ptr } => {
                let ty = builder.kernel[values[0]].ty;
                let names: Vec<_> = values.iter().map(|&value| builder.kernel[value].name.clone()).collect();
                let zero = Operand::Const(Const::zero(ty));
                let held: Vec<_> = names.into_iter().map(|name| cell_from(builder, zero, name)).collect();
                builder.open();
                let loaded: Vec<_> = values.iter().map(|_| builder.value(ty, None)).collect();
                builder.push_with(StmtKind::Load { values: loaded.clone(), ptr }, stmt.fact);
                held.iter().zip(loaded).for_each(|(&cell, value)| builder.push(StmtKind::Set(cell, value.into())));
                let then = builder.close();
                builder.push(StmtKind::If { cond: ok, then, otherwise: Vec::new() });
                copies.extend(values.iter().zip(held).map(|(&value, cell)| (value.into(), builder.op(Op::Read(cell)))));
            }
            write => {
                writes.push(Stmt { kind: write, loc: stmt.loc, fact: stmt.fact.filter(|&fact| fact == Fact::Aligned) })
            }
        }
    }
    ok
}
