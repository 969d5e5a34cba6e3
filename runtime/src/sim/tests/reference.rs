//! What one thread does, worked out straight from the tree, with no lanes, jumps or registers to get wrong.

use warpsmith_compiler::ir::*;

/// Runs a kernel whose only memory is one `u64` for each thread, and gives what this thread leaves in it.
pub fn last_store(kernel: &Kernel, thread: u64) -> u64 {
    let mut state =
        State { kernel, thread, values: vec![0; kernel.values.len()], cells: vec![0; kernel.cells.len()], stored: 0 };
    let _ = state.body(&kernel.body);
    state.stored
}

struct State<'a> {
    kernel: &'a Kernel,
    thread: u64,
    values: Vec<u64>,
    cells: Vec<u64>,
    stored: u64,
}

impl State<'_> {
    fn word(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Value(value) => self.values[value.index()],
            Operand::Const(constant) => constant.word,
        }
    }

    /// Fails with the jump that leaves the body.
    fn body<'b>(&mut self, body: &'b [Stmt]) -> Result<(), &'b StmtKind> {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Let(value, op) => self.values[value.index()] = self.op(op),
                StmtKind::Set(cell, operand) => self.cells[cell.index()] = self.word(*operand),
                StmtKind::Store { values, .. } => self.stored = self.word(values[0]),
                StmtKind::If { cond, then, otherwise } => {
                    self.body(if self.word(*cond) == 1 { then } else { otherwise })?;
                }
                StmtKind::Block { label, body } => _ = self.pass(*label, body)?,
                StmtKind::Loop { label, body } => while self.pass(*label, body)? {},
                StmtKind::For(counted) => {
                    for word in self.counters(counted) {
                        self.values[counted.counter.index()] = word;
                        if !self.pass(counted.label, &counted.body)? {
                            break;
                        }
                    }
                }
                jump if jump.is_jump() => return Err(jump),
                other => panic!("no test generates {other:?}"),
            }
        }
        Ok(())
    }

    /// Gives whether a loop with this label goes on.
    fn pass<'b>(&mut self, label: Label, body: &'b [Stmt]) -> Result<bool, &'b StmtKind> {
        match self.body(body) {
            Err(&StmtKind::Break(target)) if target == label => Ok(false),
            Err(&StmtKind::Continue(target)) if target == label => Ok(true),
            other => other.map(|()| true),
        }
    }

    fn counters(&self, counted: &For) -> Vec<u64> {
        let ty = self.kernel[counted.counter].ty;
        let [start, end] = [counted.start, counted.end].map(|bound| ty.integer(self.word(bound)));
        let all = (start..end + i128::from(counted.inclusive)).map(|number| Const::integer(ty, number).word);
        match counted.direction {
            Direction::Up { step } => all.step_by(self.word(step) as usize).collect(),
            Direction::Down => all.rev().collect(),
        }
    }

    fn op(&self, op: &Op) -> u64 {
        match *op {
            Op::Read(cell) => self.cells[cell.index()],
            Op::Geometry(Geometry::ThreadIdx, Axis::X) => self.thread,
            Op::Binary(op, a, b) => eval::binary(op, self.kernel.type_of(a), self.word(a), self.word(b)).unwrap(),
            Op::Cast(to, a) => eval::cast(self.kernel.type_of(a), to, self.word(a)),
            Op::Address(_) | Op::Element { .. } => 0,
            _ => panic!("no test generates {op:?}"),
        }
    }
}
