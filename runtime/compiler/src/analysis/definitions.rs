//! What each value of a kernel is made from.

use crate::ir::{Cell, Kernel, Op, Operand, Stmt, StmtKind, Value, walk};

pub struct Definitions<'k> {
    pub kernel: &'k Kernel,
    /// Every statement, in the order of the text.
    pub statements: Vec<&'k Stmt>,
    /// By value. A parameter has none.
    defining: Vec<Option<&'k Stmt>>,
    /// What is stored in each cell, anywhere.
    stored: Vec<Vec<Operand>>,
}

/// For each value, the nearest one of some kind that it is computed from, or is.
pub struct Nearest(Vec<Option<Value>>);

impl Nearest {
    pub fn of(&self, operand: Operand) -> Option<Value> {
        if let Operand::Value(value) = operand { self.0[value.index()] } else { None }
    }
}

impl<'k> Definitions<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let (mut defining, mut stored) = (vec![None; kernel.values.len()], vec![Vec::new(); kernel.cells.len()]);
        let mut statements = Vec::new();
        walk(&kernel.body, &mut |stmt| statements.push(stmt));
        for &stmt in &statements {
            match &stmt.kind {
                StmtKind::Let(value, _) | StmtKind::Effect(Some(value), _) => defining[value.index()] = Some(stmt),
                StmtKind::Load { values, .. } => values.iter().for_each(|value| defining[value.index()] = Some(stmt)),
                StmtKind::For(counted) => defining[counted.counter.index()] = Some(stmt),
                StmtKind::Set(cell, operand) => stored[cell.index()].push(*operand),
                _ => {}
            }
        }
        Self { kernel, statements, defining, stored }
    }

    pub fn statement(&self, value: Value) -> Option<&'k Stmt> {
        self.defining[value.index()]
    }

    pub fn op(&self, operand: Operand) -> Option<&'k Op> {
        let Operand::Value(value) = operand else { return None };
        if let StmtKind::Let(_, op) = &self.statement(value)?.kind { Some(op) } else { None }
    }

    pub fn stored(&self, cell: Cell) -> &[Operand] {
        &self.stored[cell.index()]
    }

    /// Marks `roots` and all that they are computed from, as far back as loads, effects and floats. Gives the newly marked.
    pub fn mark(&self, mut roots: Vec<Operand>, marked: &mut [bool]) -> Vec<Value> {
        let (mut found, mut followed) = (Vec::new(), vec![false; self.stored.len()]);
        while let Some(operand) = roots.pop() {
            let Operand::Value(value) = operand else { continue };
            if self.kernel[value].ty.is_float() || std::mem::replace(&mut marked[value.index()], true) {
                continue;
            }
            found.push(value);
            match self.statement(value).map(|stmt| &stmt.kind) {
                Some(StmtKind::Let(_, Op::Read(cell))) if !std::mem::replace(&mut followed[cell.index()], true) => {
                    roots.extend_from_slice(self.stored(*cell));
                }
                Some(kind @ (StmtKind::Let(..) | StmtKind::For(_))) => kind.push_operands(&mut roots),
                _ => {}
            }
        }
        found
    }

    /// All that `operands` are computed from.
    pub fn origins(&self, operands: Vec<Operand>) -> Vec<Value> {
        self.mark(operands, &mut vec![false; self.defining.len()])
    }

    /// Finds one of the [`origins`](Self::origins) of every value at once, by a breadth-first search from all that are
    /// wanted.
    pub fn nearest(&self, is_wanted: &dyn Fn(Value) -> bool) -> Nearest {
        // Values and then cells are the nodes. `edges` chains the users of each, from its entry in `first`.
        let cells = self.defining.len();
        let (mut first, mut edges) = (vec![None; cells + self.stored.len()], Vec::new());
        let mut link = |from: usize, to: usize| edges.push((to, first[from].replace(edges.len())));
        for Stmt { kind, .. } in &self.statements {
            let user = match kind {
                StmtKind::Let(value, _) => value.index(),
                StmtKind::For(counted) => counted.counter.index(),
                StmtKind::Set(cell, _) => cells + cell.index(),
                _ => continue,
            };
            if let StmtKind::Let(_, Op::Read(cell)) = kind {
                link(cells + cell.index(), user);
            }
            kind.for_each_operand(&mut |operand| match operand {
                Operand::Value(value) if !self.kernel[value].ty.is_float() => link(value.index(), user),
                _ => {}
            });
        }
        let mut nearest = vec![None; first.len()];
        let mut queue: Vec<usize> = (0..cells).filter(|&index| is_wanted(Value(index as u32))).collect();
        queue.iter().for_each(|&index| nearest[index] = Some(Value(index as u32)));
        let mut next = 0;
        while let Some(&node) = queue.get(next) {
            next += 1;
            let mut edge = first[node];
            while let Some((user, older)) = edge.map(|edge| edges[edge]) {
                if nearest[user].is_none() {
                    nearest[user] = nearest[node];
                    queue.push(user);
                }
                edge = older;
            }
        }
        Nearest(nearest)
    }

    /// Whether `value` comes straight from memory, another thread or a float.
    pub fn is_opaque(&self, value: Value) -> bool {
        match self.statement(value).map(|stmt| &stmt.kind) {
            Some(StmtKind::Let(_, Op::Cast(_, a) | Op::Bitcast(_, a) | Op::Binary(_, a, _))) => {
                self.kernel.type_of(*a).is_float()
            }
            Some(StmtKind::Load { .. } | StmtKind::Effect(..)) => true,
            _ => false,
        }
    }
}
