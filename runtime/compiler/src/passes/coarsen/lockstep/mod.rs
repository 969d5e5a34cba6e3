//! The code that runs a thread's members together.
//!
//! A statement on which the members agree is copied once, and any other once for each. Where they may disagree about a
//! branch or a loop, they are *parted*: each runs a whole copy of that statement in turn. Which cells differ and which
//! statements are parted is found by trying: a try that learns of one more starts again.

mod accesses;
mod control;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::members::{Members, index};
use super::spread::{Spread, Trend};
use super::{Obstacle, Tally};
use crate::ir::*;

/// What earlier tries have learnt.
#[derive(Default)]
struct Lessons {
    varying_cells: FxHashSet<Cell>,
    parted: FxHashSet<*const Stmt>,
}

/// What stands for one of the original's values.
#[derive(Clone)]
struct Copies {
    spread: Spread,
    /// One for each member.
    each: Vec<Operand>,
}

struct Lockstep<'a> {
    builder: Builder,
    members: &'a Members,
    lessons: &'a mut Lessons,
    /// Whether this try has learnt something, and so must be thrown away.
    is_stale: bool,
    /// A parameter has none, and stands for itself.
    values: IndexVec<Value, Option<Copies>>,
    /// The operation of each of the original's values so far.
    ops: FxHashMap<Value, &'a Op>,
    cells: FxHashMap<(Cell, usize), Cell>,
    labels: FxHashMap<Label, Label>,
    /// The block that the members leave to give up.
    together: Label,
    /// Whether a member may have written to memory, so that it is too late to give up.
    has_written: bool,
    /// For each member, the stores that it has put off. A member's stores tend to share a sector, which the memory system
    /// writes fastest if they come together.
    stores: Vec<Body>,
    /// How often the current statement runs, as far as constant bounds say, and whether a loop with others encloses it.
    repeats: u64,
    is_in_long_loop: bool,
    is_in_loop: bool,
    /// The original's values that may change from one iteration of such a loop to the next.
    changing: FxHashSet<Value>,
    obstacle: Option<Obstacle>,
    tally: Tally,
}

/// Gives a builder for `start`, with the code that runs `body` in lockstep appended.
pub fn append(start: &Kernel, body: &[Stmt], members: &Members) -> Result<(Builder, Tally), Obstacle> {
    let mut lessons = Lessons::default();
    loop {
        let mut builder = Builder::resume(start.clone());
        let together = builder.label(Some("together"));
        let mut lockstep = Lockstep {
            builder,
            members,
            lessons: &mut lessons,
            is_stale: false,
            values: start.per_value(None),
            ops: FxHashMap::default(),
            cells: FxHashMap::default(),
            labels: FxHashMap::default(),
            together,
            has_written: false,
            stores: vec![Vec::new(); members.coarsening.factor as usize],
            repeats: 1,
            is_in_long_loop: false,
            is_in_loop: false,
            changing: FxHashSet::default(),
            obstacle: None,
            tally: Tally::default(),
        };
        lockstep.whole(body);
        if !lockstep.is_stale {
            return lockstep.obstacle.map_or(Ok((lockstep.builder, lockstep.tally)), Err);
        }
    }
}

impl<'a> Lockstep<'a> {
    fn whole(&mut self, body: &'a [Stmt]) {
        let Members { coarsening, block, blocks, .. } = *self.members;
        self.builder.open();
        if !coarsening.are_neighbours {
            let last = self.builder.binary(Binary::Add, block, index(coarsening.factor - 1));
            let is_past_end = self.builder.binary(Binary::Ge, last, blocks);
            self.give_up_if(is_past_end);
        }
        self.body(body, None, &[StmtKind::Return]);
        self.builder.push(StmtKind::Return);
        let body = self.builder.close();
        self.builder.loc = self.builder.kernel.loc;
        self.builder.push(StmtKind::Block { label: self.together, body });
    }

    fn count(&self) -> usize {
        self.members.coarsening.factor as usize
    }

    fn spread(&self, operand: Operand) -> Spread {
        match operand {
            Operand::Const(constant) => Spread { zeros: constant.word.trailing_zeros(), ..Spread::SAME },
            Operand::Value(value) => self.values[value].as_ref().map_or(Spread::SAME, |copies| copies.spread),
        }
    }

    fn operand(&self, operand: Operand, member: usize) -> Operand {
        operand.value().and_then(|value| self.values[value].as_ref()).map_or(operand, |copies| copies.each[member])
    }

    fn each(&self, operand: Operand) -> Vec<Operand> {
        (0..self.count()).map(|member| self.operand(operand, member)).collect()
    }

    fn agree_on(&self, kind: &StmtKind) -> bool {
        let mut agree = true;
        kind.for_each_operand(&mut |operand| agree &= self.spread(operand).is_same());
        agree
    }

    /// Whether a statement is in a loop of unknown length, and the CUDA compiler cannot hoist it out.
    fn changes_in_loop(&self, kind: &StmtKind) -> bool {
        let mut changes = matches!(kind, StmtKind::Let(_, Op::Read(_)) | StmtKind::For(_) | StmtKind::Effect { .. });
        kind.for_each_operand(&mut |operand| {
            changes |= operand.value().is_some_and(|value| self.changing.contains(&value))
        });
        changes && self.is_in_long_loop
    }

    fn note_changes(&mut self, kind: &StmtKind) {
        if self.changes_in_loop(kind) {
            self.changing.extend(kind.results());
        }
    }

    /// A new value like `original`, which from now on stands for it in this member. The first member's stands for all
    /// the others too, until they get their own.
    fn define(&mut self, original: Value, member: usize, spread: Spread) -> Value {
        let (variable, count) = (self.builder.kernel[original].clone(), self.count());
        let value = self.builder.kernel.values.push(variable);
        match &mut self.values[original] {
            Some(copies) if member > 0 => copies.each[member] = value.into(),
            copies => *copies = Some(Copies { spread, each: vec![value.into(); count] }),
        }
        value
    }

    fn cell(&mut self, original: Cell, member: usize) -> Cell {
        let member = if self.lessons.varying_cells.contains(&original) { member } else { 0 };
        let kernel = &mut self.builder.kernel;
        *self.cells.entry((original, member)).or_insert_with(|| kernel.cells.push(kernel[original].clone()))
    }

    fn vary(&mut self, cell: Cell) {
        self.is_stale |= self.lessons.varying_cells.insert(cell);
    }

    /// Appends one member's copy of a statement that has no body, and whose results have this `spread`.
    fn copy(&mut self, stmt: &Stmt, member: usize, spread: Spread) {
        let mut kind = stmt.kind.clone();
        kind.for_each_operand_mut(&mut |operand| *operand = self.operand(*operand, member));
        match &mut kind {
            StmtKind::Let(value, op) => {
                if let Op::Read(cell) = op {
                    *cell = self.cell(*cell, member);
                } else if let Some(mut first) = self.members.first(op) {
                    if member > 0 && matches!(*op, Op::Geometry(geometry, _) if geometry == self.members.varying()) {
                        first = self.builder.binary(Binary::Add, first, index(member as u32));
                    }
                    *op = Op::Cast(self.builder.kernel[*value].ty, first);
                }
                *value = self.define(*value, member, spread);
            }
            StmtKind::Set(cell, _) => *cell = self.cell(*cell, member),
            StmtKind::Load { values, .. } | StmtKind::Effect { results: values, .. } => {
                values.iter_mut().for_each(|value| *value = self.define(*value, member, spread));
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => *label = self.labels[label],
            _ => {}
        }
        self.has_written |= writes(&kind);
        self.builder.push_with(kind, stmt.fact);
    }

    /// Appends a copy for each member, or only one if they agree on the results.
    fn copy_all(&mut self, stmt: &Stmt, spread: Spread) {
        let count = if spread.is_same() { 1 } else { self.count() };
        (0..count).for_each(|member| self.copy(stmt, member, spread));
    }

    fn spread_of(&self, stmt: &Stmt, op: &Op) -> Spread {
        match *op {
            Op::Read(cell) if self.lessons.varying_cells.contains(&cell) => Spread::ERRATIC,
            Op::Geometry(geometry, axis) if axis == self.members.coarsening.axis => {
                let Coarsening { factor, are_neighbours, .. } = self.members.coarsening;
                let spread = Spread { spans_blocks: geometry == Geometry::BlockIdx, ..Spread::SAME };
                let zeros = if are_neighbours { factor.trailing_zeros() } else { 0 };
                if geometry == self.members.varying() {
                    Spread { trend: Trend::Strided(1), zeros, ..spread }
                } else {
                    spread
                }
            }
            _ => Spread::of_op(&self.builder.kernel, stmt, op, &|operand| self.spread(operand)),
        }
    }

    fn compute(&mut self, stmt: &Stmt, value: Value, op: &'a Op) {
        let (spread, ty) = (self.spread_of(stmt, op), self.builder.kernel[value].ty);
        self.ops.insert(value, op);
        self.tally.statements += if spread.is_same() { 0 } else { self.repeats * cost(op, ty) };
        let (Trend::Strided(stride), true) = (spread.trend, ty.is_integer()) else {
            return self.copy_all(stmt, spread);
        };
        // As an offset from the first, an index folds into the instruction that uses it.
        self.copy(stmt, 0, spread);
        let first = self.operand(value.into(), 0);
        for member in 1..self.count() {
            let offset = i128::from(stride) * member as i128;
            let op = Op::Binary(
                if offset < 0 { Binary::Sub } else { Binary::Add },
                first,
                Operand::integer(ty, offset.abs()),
            );
            let copy = self.define(value, member, spread);
            self.builder.kernel[copy].name = None;
            self.builder.push_with(StmtKind::Let(copy, op), stmt.fact);
        }
    }

    /// A statement with no body, which the members reach together.
    fn simple(&mut self, stmt: &'a Stmt) {
        self.note_changes(&stmt.kind);
        let agree = self.agree_on(&stmt.kind);
        match stmt.kind {
            StmtKind::Let(value, ref op) => self.compute(stmt, value, op),
            StmtKind::Set(cell, _) => {
                if !agree {
                    self.vary(cell);
                }
                self.copy_all(
                    stmt,
                    if self.lessons.varying_cells.contains(&cell) { Spread::ERRATIC } else { Spread::SAME },
                );
            }
            StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. } => self.access(stmt, ptr),
            StmtKind::Effect { .. } => self.effect(stmt),
            StmtKind::Check { ok, site, .. } => self.check(site, self.samples(ok)),
            StmtKind::Fail { .. } => self.give_up(),
            _ => self.copy(stmt, 0, Spread::SAME),
        }
    }

    /// Combines `operands`, of which there is at least one, by `op`.
    fn combine(&mut self, op: Binary, operands: &[Operand]) -> Operand {
        operands[1..].iter().fold(operands[0], |all, &next| self.builder.binary(op, all, next))
    }
}

fn writes(kind: &StmtKind) -> bool {
    matches!(kind, StmtKind::Store { .. }) || kind.properties().is_some_and(|row| row.leaves_trace())
}

/// Roughly how many instructions an operation takes.
fn cost(op: &Op, ty: Scalar) -> u64 {
    match *op {
        Op::Unary(Unary::Math(_), _) | Op::Binary(Binary::Powf | Binary::Atan2 | Binary::Hypot, ..) => 5 * ty.size(),
        Op::Unary(Unary::Sqrt, _) | Op::Binary(Binary::Div | Binary::Rem, ..) => ty.size(),
        Op::Read(_)
        | Op::Cast(..)
        | Op::Bitcast(..)
        | Op::Field { .. }
        | Op::Element { index: Operand::Const(_), .. } => 0,
        _ => 1,
    }
}
