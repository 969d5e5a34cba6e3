//! Reaching definitions: for each read of a cell, the sets that it may see.

use index_vec::IndexVec;

use super::control::cells_set;
use super::dataflow::{Flow, JoinPoint};
use super::definitions::StmtId;
use crate::ir::*;

index_vec::define_index_type! {
    pub struct ContentId = u32;
}

/// What a cell holds at some point.
#[derive(Clone, Copy)]
pub enum Content {
    Unset(Cell),
    /// What this statement set.
    Set(StmtId),
    /// One or the other, as a phi node would choose. After an `If`, it is the first when that condition held.
    Either(ContentId, ContentId, Option<Operand>),
}

pub struct Reaching {
    pub contents: IndexVec<ContentId, Content>,
    /// For each value that a reachable `Read` defines, the content that it reads.
    pub read: IndexVec<Value, Option<ContentId>>,
    flow: Flow<ContentId>,
    /// The number of the next statement, as [`Definitions`](super::definitions::Definitions) counts them.
    next: StmtId,
}

impl Reaching {
    pub fn new(kernel: &Kernel) -> Self {
        let contents: IndexVec<ContentId, _> = kernel.cells.indices().map(Content::Unset).collect();
        let flow = Flow::new(contents.indices().collect());
        let mut reaching = Self { contents, read: kernel.per_value(None), flow, next: StmtId::new(0) };
        reaching.body(&kernel.body);
        reaching
    }

    fn body(&mut self, body: &[Stmt]) {
        for Stmt { kind, .. } in body {
            let id = self.next;
            self.next += 1;
            match kind {
                StmtKind::Let(value, Op::Read(cell)) if self.flow.reachable => {
                    self.read[*value] = Some(self.flow.get(*cell))
                }
                StmtKind::Set(cell, _) => _ = self.hold(*cell, Content::Set(id)),
                StmtKind::If { cond, then, otherwise } => {
                    self.flow.open(JoinPoint::EndIf);
                    self.body(then);
                    self.arrive(JoinPoint::EndIf, None);
                    self.flow.rewind();
                    self.body(otherwise);
                    self.arrive(JoinPoint::EndIf, Some(*cond));
                    self.flow.close();
                }
                StmtKind::Block { label, body } => {
                    self.flow.open(JoinPoint::Break(*label));
                    self.body(body);
                    self.arrive(JoinPoint::Break(*label), None);
                    self.flow.close();
                }
                StmtKind::Loop { label, body } => self.repeat(*label, body, false),
                StmtKind::For(counted) => self.repeat(counted.label, &counted.body, true),
                StmtKind::Break(label) => self.arrive(JoinPoint::Break(*label), None),
                StmtKind::Continue(label) => self.arrive(JoinPoint::Continue(*label), None),
                StmtKind::Return | StmtKind::Fail { .. } => self.flow.reachable = false,
                StmtKind::Let(..) | StmtKind::Load { .. } | StmtKind::Effect { .. } | StmtKind::Store { .. } => {}
                StmtKind::Check { .. } | StmtKind::Reserve { .. } => {}
            }
        }
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], leaves_at_head: bool) {
        let mut heads = Vec::new();
        for cell in cells_set(body) {
            let before = self.flow.get(cell);
            heads.push((cell, before, self.hold(cell, Content::Either(before, before, None))));
        }
        self.flow.open(JoinPoint::Break(label));
        if leaves_at_head {
            self.arrive(JoinPoint::Break(label), None);
            self.flow.rewind();
        }
        self.flow.open(JoinPoint::Continue(label));
        self.body(body);
        self.arrive(JoinPoint::Continue(label), None);
        self.flow.close();
        for (cell, before, head) in heads {
            self.contents[head] = Content::Either(before, self.flow.get(cell), None);
        }
        self.flow.close();
    }

    fn hold(&mut self, cell: Cell, content: Content) -> ContentId {
        let index = self.contents.push(content);
        self.flow.set(cell, index);
        index
    }

    fn arrive(&mut self, target: JoinPoint, cond: Option<Operand>) {
        self.flow.arrive(target, |a, b| self.contents.push(Content::Either(a, b, cond)));
    }
}

/// The cells that some path reads before setting them. The kernel's ids and labels must be valid.
pub fn unset_cells(kernel: &Kernel) -> Vec<Cell> {
    let reaching = Reaching::new(kernel);
    let mut pending: Vec<_> = reaching.read.iter().flatten().copied().collect();
    let mut seen = index_vec::index_vec![false; reaching.contents.len()];
    let mut cells = Vec::new();
    while let Some(content) = pending.pop() {
        if !std::mem::replace(&mut seen[content], true) {
            match reaching.contents[content] {
                Content::Unset(cell) => cells.push(cell),
                Content::Set(_) => {}
                Content::Either(a, b, _) => pending.extend([a, b]),
            }
        }
    }
    cells.sort_unstable();
    cells
}
