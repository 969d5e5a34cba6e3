//! Numbers a kernel's statements, and finds the one that defines each value (use-def chains).

use index_vec::IndexVec;

use crate::ir::{Cell, Kernel, Op, Operand, Stmt, StmtKind, Value};

index_vec::define_index_type! {
    /// A statement's place in the order of the text, in which each comes before those inside it.
    pub struct StmtId = u32;
}

pub struct Definitions<'k> {
    pub kernel: &'k Kernel,
    pub statements: IndexVec<StmtId, &'k Stmt>,
    pub nesting: IndexVec<StmtId, Nesting>,
    /// A parameter has none.
    pub defining: IndexVec<Value, Option<StmtId>>,
    /// What is stored in each cell, anywhere.
    pub stored: IndexVec<Cell, Vec<Operand>>,
}

#[derive(Clone, Copy)]
pub struct Nesting {
    /// The statement that holds this one, and which of its bodies does.
    pub parent: Option<(StmtId, usize)>,
    /// The number after those of this statement and all inside it.
    pub end: StmtId,
}

impl<'k> Definitions<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let (defining, stored) = (kernel.per_value(None), kernel.per_cell(Vec::new()));
        let mut all = Self { kernel, statements: IndexVec::new(), nesting: IndexVec::new(), defining, stored };
        all.add(&kernel.body, None);
        all
    }

    fn add(&mut self, body: &'k [Stmt], parent: Option<(StmtId, usize)>) {
        for stmt in body {
            let id = self.statements.push(stmt);
            self.nesting.push(Nesting { parent, end: id });
            stmt.kind.results().iter().for_each(|&value| self.defining[value] = Some(id));
            if let StmtKind::Set(cell, operand) = stmt.kind {
                self.stored[cell].push(operand);
            }
            stmt.kind.bodies().enumerate().for_each(|(which, inner)| self.add(inner, Some((id, which))));
            self.nesting[id].end = self.statements.next_idx();
        }
    }

    pub fn statement(&self, value: Value) -> Option<&'k Stmt> {
        Some(self.statements[self.defining[value]?])
    }

    /// The operation that computes `operand`, if a `Let` defines it.
    pub fn op(&self, operand: Operand) -> Option<&'k Op> {
        if let StmtKind::Let(_, op) = &self.statement(operand.value()?)?.kind { Some(op) } else { None }
    }

    /// The statement `id`, and then each that encloses it.
    pub fn outwards(&self, id: StmtId) -> impl Iterator<Item = StmtId> {
        std::iter::successors(Some(id), |&id| self.nesting[id].parent.map(|(parent, _)| parent))
    }
}
