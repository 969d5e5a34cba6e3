//! Works out where each value comes from: its statement and, for a read of a cell, the sets that can reach it.

use super::control::cells_set;
use super::dataflow::{Flow, Target};
use crate::ir::*;

/// What a cell holds at some point. The `u32`s index [`Sources::contents`], except in `Set`.
#[derive(Clone, Copy)]
pub enum Content {
    Unset(Cell),
    /// What this entry of [`Sources::stmts`] set.
    Set(u32),
    /// One or the other. After an `If`, the first when its condition held.
    Either(u32, u32, Option<Operand>),
}

pub struct Sources<'a> {
    /// Every statement in the order of `walk`, with the index of the one that it is directly inside.
    pub stmts: Vec<(&'a StmtKind, Option<u32>)>,
    pub contents: Vec<Content>,
    /// For each value, the statement that defines it.
    pub definition: Vec<Option<u32>>,
    /// For each value that a reachable `Read` defines, the content that it reads.
    pub read: Vec<Option<u32>>,
    flow: Flow<u32>,
}

impl<'a> Sources<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let cells = 0..kernel.cells.len() as u32;
        let mut sources = Self {
            stmts: Vec::new(),
            contents: cells.clone().map(|cell| Content::Unset(Cell(cell))).collect(),
            definition: vec![None; kernel.values.len()],
            read: vec![None; kernel.values.len()],
            flow: Flow::new(cells.collect()),
        };
        sources.body(&kernel.body, None);
        sources
    }

    fn body(&mut self, body: &'a [Stmt], parent: Option<u32>) {
        for Stmt { kind, .. } in body {
            let index = self.stmts.len() as u32;
            let here = Some(index);
            self.stmts.push((kind, parent));
            match kind {
                StmtKind::Let(value, op) => {
                    self.definition[value.index()] = here;
                    if let (Op::Read(cell), true) = (op, self.flow.reachable) {
                        self.read[value.index()] = Some(self.flow.get(*cell));
                    }
                }
                StmtKind::Set(cell, _) => _ = self.hold(*cell, Content::Set(index)),
                StmtKind::Load { values, .. } => values.iter().for_each(|value| self.definition[value.index()] = here),
                StmtKind::Effect(Some(value), _) => self.definition[value.index()] = here,
                StmtKind::If { cond, then, otherwise } => {
                    self.flow.open(Target::EndIf);
                    self.body(then, here);
                    self.arrive(Target::EndIf, None);
                    self.flow.rewind();
                    self.body(otherwise, here);
                    self.arrive(Target::EndIf, Some(*cond));
                    self.flow.close();
                }
                StmtKind::Block { label, body } => {
                    self.flow.open(Target::Break(*label));
                    self.body(body, here);
                    self.arrive(Target::Break(*label), None);
                    self.flow.close();
                }
                StmtKind::Loop { label, body } => self.repeat(*label, body, false, here),
                StmtKind::For(counted) => {
                    self.definition[counted.counter.index()] = here;
                    self.repeat(counted.label, &counted.body, true, here);
                }
                StmtKind::Break(label) => self.arrive(Target::Break(*label), None),
                StmtKind::Continue(label) => self.arrive(Target::Continue(*label), None),
                StmtKind::Return | StmtKind::Fail { .. } => self.flow.reachable = false,
                StmtKind::Effect(None, _) | StmtKind::Store { .. } => {}
                StmtKind::Check { .. } | StmtKind::Reserve { .. } => {}
            }
        }
    }

    fn repeat(&mut self, label: Label, body: &'a [Stmt], leaves_at_head: bool, here: Option<u32>) {
        let mut heads = Vec::new();
        for cell in cells_set(body) {
            let before = self.flow.get(cell);
            heads.push((cell, before, self.hold(cell, Content::Either(before, before, None))));
        }
        self.flow.open(Target::Break(label));
        if leaves_at_head {
            self.arrive(Target::Break(label), None);
            self.flow.rewind();
        }
        self.flow.open(Target::Continue(label));
        self.body(body, here);
        self.arrive(Target::Continue(label), None);
        self.flow.close();
        for (cell, before, head) in heads {
            self.contents[head as usize] = Content::Either(before, self.flow.get(cell), None);
        }
        self.flow.close();
    }

    fn hold(&mut self, cell: Cell, content: Content) -> u32 {
        let index = self.contents.len() as u32;
        self.contents.push(content);
        self.flow.set(cell, index);
        index
    }

    fn arrive(&mut self, target: Target, cond: Option<Operand>) {
        self.flow.arrive(target, |a, b| {
            self.contents.push(Content::Either(a, b, cond));
            self.contents.len() as u32 - 1
        });
    }
}

/// The cells that some path reads before setting them. The kernel's ids and labels must be valid.
pub fn unset_cells(kernel: &Kernel) -> Vec<Cell> {
    let sources = Sources::of(kernel);
    let mut pending: Vec<u32> = sources.read.iter().flatten().copied().collect();
    let mut seen = vec![false; sources.contents.len()];
    let mut cells = Vec::new();
    while let Some(content) = pending.pop() {
        if !std::mem::replace(&mut seen[content as usize], true) {
            match sources.contents[content as usize] {
                Content::Unset(cell) => cells.push(cell),
                Content::Set(_) => {}
                Content::Either(a, b, _) => pending.extend([a, b]),
            }
        }
    }
    cells.sort_unstable();
    cells
}
