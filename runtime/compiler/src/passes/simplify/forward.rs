//! Copy propagation, constant propagation and common subexpression elimination, in one forward walk.
//!
//! ```text
//! x <- a                             x <- a
//! b = x
//! c = Add(a, 1)                =>    c = Add(a, 1)
//! d = Add(b, 1)
//! store p <- d                       store p <- c
//! ```
//!
//! Branches and checks whose conditions become known are resolved on the way, and unreachable code is dropped.

use index_vec::IndexVec;

use super::identities::{Reduced, reduce};
use super::known::Knowledge;
use crate::analysis::control::cells_set;
use crate::analysis::dataflow::{Flow, JoinPoint};
use crate::ir::*;

struct Forwarder<'a> {
    kernel: &'a mut Kernel,
    knowledge: Knowledge,
    /// What each cell holds. A value here may have left scope since.
    flow: Flow<Option<Operand>>,
    replacements: IndexVec<Value, Option<Operand>>,
    changed: bool,
}

pub fn run(kernel: &mut Kernel) -> bool {
    let mut body = std::mem::take(&mut kernel.body);
    let mut forwarder = Forwarder {
        knowledge: Knowledge::new(kernel),
        flow: Flow::new(kernel.per_cell(None)),
        replacements: kernel.per_value(None),
        changed: false,
        kernel,
    };
    forwarder.scope(&mut body, |_| {});
    forwarder.kernel.body = body;
    forwarder.changed
}

impl Forwarder<'_> {
    /// Rewrites `body`, knowing inside it what `enter` adds.
    fn scope(&mut self, body: &mut Body, enter: impl FnOnce(&mut Knowledge)) {
        let mark = self.knowledge.mark();
        enter(&mut self.knowledge);
        let stmts = std::mem::replace(body, Vec::with_capacity(body.len()));
        self.append(stmts, body);
        self.knowledge.forget(mark);
    }

    fn append(&mut self, stmts: Body, out: &mut Body) {
        for mut stmt in stmts {
            if self.flow.reachable && self.statement(&mut stmt.kind, out) {
                out.push(stmt);
            } else {
                self.changed = true;
            }
        }
    }

    /// Gives whether the statement stays.
    fn statement(&mut self, kind: &mut StmtKind, out: &mut Body) -> bool {
        kind.for_each_operand_mut(&mut |operand| self.resolve(operand));
        match kind {
            StmtKind::Let(value, Op::Read(cell)) => return self.read(*value, *cell),
            StmtKind::Let(value, op) => return self.compute(*value, op),
            StmtKind::Set(cell, operand) if self.flow.get(*cell) == Some(*operand) => return false,
            StmtKind::Set(cell, operand) => self.flow.set(*cell, Some(*operand)),
            StmtKind::Load { values, .. } | StmtKind::Effect { results: values, .. } => {
                values.iter().for_each(|value| self.knowledge.define(*value))
            }
            StmtKind::Check { ok, site, args } => match ok.word() {
                None => self.knowledge.assume(*ok, true),
                Some(0) => {
                    *kind = StmtKind::Fail { site: *site, args: std::mem::take(args) };
                    (self.changed, self.flow.reachable) = (true, false);
                }
                Some(_) => return false,
            },
            StmtKind::If { cond, then, otherwise } => match cond.word() {
                None => self.branch(cond, then, otherwise),
                Some(word) => {
                    self.append(std::mem::take(if word != 0 { then } else { otherwise }), out);
                    return false;
                }
            },
            StmtKind::Block { label, body } => {
                self.flow.open(JoinPoint::Break(*label));
                self.scope(body, |_| {});
                self.arrive(JoinPoint::Break(*label));
                self.flow.close();
            }
            StmtKind::Loop { label, body } => {
                self.open_loop(*label, body);
                self.scope(body, |_| {});
                self.flow.close();
            }
            StmtKind::For(counted) => return self.counted(counted),
            StmtKind::Break(label) => self.arrive(JoinPoint::Break(*label)),
            StmtKind::Continue(_) | StmtKind::Return | StmtKind::Fail { .. } => self.flow.reachable = false,
            StmtKind::Store { .. } | StmtKind::Reserve { .. } => {}
        }
        true
    }

    fn resolve(&mut self, operand: &mut Operand) {
        let Operand::Value(value) = *operand else { return };
        *operand = self.replacements[value].unwrap_or(*operand);
        if let Some(holds) = self.knowledge.truth(*operand) {
            *operand = Operand::bool(holds);
            self.changed = true;
        }
    }

    fn replace(&mut self, value: Value, by: Operand) {
        self.replacements[value] = Some(by);
        if let Operand::Value(by) = by
            && self.kernel[by].name.is_none()
        {
            self.kernel[by].name = self.kernel[value].name.take();
        }
    }

    fn read(&mut self, value: Value, cell: Cell) -> bool {
        let Some(known) = self.flow.get(cell).filter(|known| self.knowledge.is_visible(*known)) else {
            self.knowledge.define(value);
            self.flow.set(cell, Some(value.into()));
            return true;
        };
        self.replace(value, known);
        if let Operand::Value(known) = known
            && self.kernel[known].name.is_none()
            && self.knowledge.op_of(known.into()).is_some()
        {
            self.kernel[known].name = self.kernel[cell].name.clone();
        }
        false
    }

    fn compute(&mut self, value: Value, op: &mut Op) -> bool {
        let known = loop {
            match reduce(op, self.kernel[value].ty, &self.knowledge) {
                Some(Reduced::To(operand)) => break Some(operand),
                Some(Reduced::Op(simpler)) => (*op, self.changed) = (simpler, true),
                None => break self.knowledge.result_of(op).map(Operand::from),
            }
        };
        match known {
            Some(operand) => self.replace(value, operand),
            None => self.knowledge.define_as(value, op),
        }
        known.is_none()
    }

    fn arrive(&mut self, point: JoinPoint) {
        self.flow.arrive(point, |_, _| None);
    }

    fn branch(&mut self, cond: &mut Operand, then: &mut Body, otherwise: &mut Body) {
        if let Some(&Op::Unary(Unary::Not, opposite)) = self.knowledge.op_of(*cond)
            && !otherwise.is_empty()
        {
            std::mem::swap(then, otherwise);
            (*cond, self.changed) = (opposite, true);
        }
        self.flow.open(JoinPoint::EndIf);
        let [then_continues, otherwise_continues] = [(then, true), (otherwise, false)].map(|(arm, holds)| {
            self.flow.rewind();
            self.scope(arm, |knowledge| knowledge.assume(*cond, holds));
            let continues = self.flow.reachable;
            self.arrive(JoinPoint::EndIf);
            continues
        });
        self.flow.close();
        if then_continues != otherwise_continues {
            self.knowledge.assume(*cond, then_continues);
        }
    }

    fn open_loop(&mut self, label: Label, body: &Body) {
        cells_set(body).into_iter().for_each(|cell| self.flow.set(cell, None));
        self.flow.open(JoinPoint::Break(label));
    }

    fn counted(&mut self, counted: &mut For) -> bool {
        let For { label, counter, start, end, .. } = *counted;
        let within = if counted.inclusive { Binary::Le } else { Binary::Lt };
        let constant = fold(&Op::Binary(within, start, end)).map(|word| word != 0);
        if constant.or_else(|| self.knowledge.compare(within, start, end)) == Some(false) {
            return false;
        }
        self.open_loop(label, &counted.body);
        // The loop also exits from its head, when the counter runs out.
        self.arrive(JoinPoint::Break(label));
        self.flow.rewind();
        self.scope(&mut counted.body, |knowledge| {
            knowledge.define(counter);
            knowledge.assume_comparison(Binary::Le, start, counter.into(), true);
            knowledge.assume_comparison(within, counter.into(), end, true);
        });
        self.flow.close();
        true
    }
}
