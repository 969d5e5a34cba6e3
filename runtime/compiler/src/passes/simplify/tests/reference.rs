//! Runs one thread of a kernel and lists what it does that others can see. Panics on anything undefined.

use std::collections::HashMap;

use crate::ir::*;

pub const OUT_LEN: u64 = 6;

#[derive(Debug, PartialEq)]
pub enum Event {
    Store(u64, u64),
    Atomic(u64),
    Barrier,
    Fault(SiteId, Vec<u64>),
}

enum Exit {
    Break(Label),
    Continue(Label),
    Return,
}

/// A pointer is one more than its region's index in the high half, and a byte offset in the low half.
struct Thread<'a> {
    kernel: &'a Kernel,
    values: Vec<u64>,
    cells: Vec<Option<u64>>,
    memory: HashMap<u64, u64>,
    events: Vec<Event>,
}

fn address(region: RegionId) -> u64 {
    u64::from(region.0 + 1) << 32
}

pub fn run(kernel: &Kernel, a: u64, b: u64) -> Vec<Event> {
    let (mut values, mut memory) = (kernel.per_value(0).raw, HashMap::new());
    values[..3].copy_from_slice(&[a, b, OUT_LEN]);
    memory.extend((0..OUT_LEN).map(|index| (address(RegionId(0)) + 8 * index, index ^ a)));
    for (id, region) in (0..).zip(&kernel.regions) {
        if let RegionKind::Constant(words) = &region.kind {
            let mut words = words.iter();
            region.layout.for_each_scalar(address(RegionId(id)), &mut |at, _| {
                memory.insert(at, *words.next().unwrap());
            });
        }
    }
    let mut thread = Thread { kernel, values, cells: kernel.per_cell(None).raw, memory, events: Vec::new() };
    _ = thread.body(&kernel.body);
    thread.events
}

impl Thread<'_> {
    fn get(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Value(value) => self.values[value.index()],
            Operand::Const(constant) => constant.word,
        }
    }

    fn op(&self, op: &Op) -> u64 {
        let ty = |operand| self.kernel.type_of(operand);
        match *op {
            Op::Read(cell) => self.cells[cell.index()].expect("a set cell"),
            Op::Geometry(geometry, axis) => 1 + geometry as u64 + axis as u64,
            Op::Unary(op, a) => eval::unary(op, ty(a), self.get(a)),
            Op::Binary(op, a, b) => eval::binary(op, ty(a), self.get(a), self.get(b)).expect("a guarded divisor"),
            Op::Int128(op, ref words) => eval::int128(op, words.map(|word| self.get(word))),
            Op::MulAdd(a, b, c) => eval::mul_add(ty(a), self.get(a), self.get(b), self.get(c)),
            Op::Packed(op, a, b, c) => eval::packed(op, ty(a), self.get(a), self.get(b), self.get(c)),
            Op::Select(cond, a, b) => self.get(if self.get(cond) != 0 { a } else { b }),
            Op::Cast(to, a) => eval::cast(ty(a), to, self.get(a)),
            Op::Bitcast(_, a) => self.get(a),
            Op::Address(region) => address(region),
            Op::Element { base, index, ref element } => {
                assert!(self.get(index) <= OUT_LEN, "an address is computed ahead of its guard");
                self.get(base) + self.get(index) * element.size()
            }
            Op::Field { base, ref record, field } => self.get(base) + record.fields[field].offset,
        }
    }

    fn body(&mut self, body: &[Stmt]) -> Result<(), Exit> {
        body.iter().try_for_each(|stmt| self.statement(&stmt.kind))
    }

    /// Gives whether the loop goes on.
    fn run_labelled(&mut self, label: Label, body: &[Stmt]) -> Result<bool, Exit> {
        match self.body(body) {
            Err(Exit::Break(to)) if to == label => Ok(false),
            Err(Exit::Continue(to)) if to == label => Ok(true),
            other => other.map(|()| true),
        }
    }

    fn statement(&mut self, kind: &StmtKind) -> Result<(), Exit> {
        match kind {
            StmtKind::Let(value, op) => self.values[value.index()] = self.op(op),
            StmtKind::Set(cell, operand) => self.cells[cell.index()] = Some(self.get(*operand)),
            StmtKind::Load { values, ptr } => {
                for (nth, value) in (0..).zip(values) {
                    self.values[value.index()] = self.memory[&(self.get(*ptr) + nth * self.kernel[*value].ty.size())];
                }
            }
            StmtKind::Store { ptr, values } => {
                for (nth, value) in (0..).zip(values) {
                    let at = self.get(*ptr) + nth * self.kernel.type_of(*value).size();
                    self.memory.insert(at, self.get(*value));
                    if at < address(RegionId(1)) {
                        self.events.push(Event::Store(at, self.get(*value)));
                    }
                }
            }
            StmtKind::Effect { effect: Effect::Atomic(_), operands, results } => {
                let (ptr, value, result) = (&operands[0], &operands[1], results.first());
                let old = self.memory[&self.get(*ptr)];
                self.memory.insert(self.get(*ptr), old.wrapping_add(self.get(*value)));
                self.events.push(Event::Atomic(old));
                result.iter().for_each(|result| self.values[result.index()] = old);
            }
            StmtKind::Effect { .. } => {
                // Other threads change the buffer meanwhile.
                (0..OUT_LEN).for_each(|index| *self.memory.get_mut(&(address(RegionId(0)) + 8 * index)).unwrap() ^= 1);
                self.events.push(Event::Barrier);
            }
            StmtKind::Check { ok, .. } if self.get(*ok) != 0 => {}
            StmtKind::Check { site, args, .. } | StmtKind::Fail { site, args } => {
                self.events.push(Event::Fault(*site, args.iter().map(|arg| self.get(*arg)).collect()));
                return Err(Exit::Return);
            }
            StmtKind::Reserve { .. } => {}
            StmtKind::If { cond, then, otherwise } => self.body(if self.get(*cond) != 0 { then } else { otherwise })?,
            StmtKind::Block { label, body } => _ = self.run_labelled(*label, body)?,
            StmtKind::Loop { label, body } => {
                let mut iterations = 0;
                while self.run_labelled(*label, body)? {
                    iterations += 1;
                    assert!(iterations < 100, "a loop does not end");
                }
            }
            StmtKind::For(counted) => {
                let range = self.get(counted.start)..self.get(counted.end) + u64::from(counted.inclusive);
                let counts: Vec<u64> = match counted.direction {
                    Direction::Up { step } => range.step_by(self.get(step) as usize).collect(),
                    Direction::Down => range.rev().collect(),
                };
                for count in counts {
                    self.values[counted.counter.index()] = count;
                    if !self.run_labelled(counted.label, &counted.body)? {
                        break;
                    }
                }
            }
            StmtKind::Break(label) => return Err(Exit::Break(*label)),
            StmtKind::Continue(label) => return Err(Exit::Continue(*label)),
            StmtKind::Return => return Err(Exit::Return),
        }
        Ok(())
    }
}
