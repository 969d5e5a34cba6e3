//! Value-range analysis: an interval for each integer value that holds in every launch with one block shape.
//!
//! It does not depend on the prover. The emitter uses it only to pick between C forms of equal meaning, such as a plain
//! `i += step` and a step that is guarded against wrapping.

use index_vec::IndexVec;

use super::interval::Range;
use crate::ir::{Binary, Cell, Geometry, Kernel, Op, Operand, Param, StmtKind, Value, walk};

/// After this many rounds over a kernel, every cell gets the range of its type.
const MAX_ROUNDS: usize = 4;

pub struct Ranges(IndexVec<Value, Range>);

impl Ranges {
    pub fn new(kernel: &Kernel) -> Self {
        let mut ranges = Self(kernel.values.iter().map(|value| Range::whole(value.ty)).collect());
        for param in &kernel.params {
            // No allocation has more than `isize::MAX` bytes.
            if let Param::Slice { region, len } = *param {
                let most = (i64::MAX as u64).checked_div(kernel[region].layout.size());
                let high = kernel[len].ty.max().min(most.unwrap_or(u64::MAX).into());
                ranges.0[len] = Range { low: 0, high };
            }
        }
        // Iterates to a fixed point: the cells' ranges are sound once a whole round finds no `Set` outside them.
        let mut cells = kernel.per_cell(None);
        for round in 0.. {
            if round == MAX_ROUNDS {
                cells = kernel.cells.iter().map(|cell| Some(Range::whole(cell.ty))).collect();
            }
            if !ranges.round(kernel, &mut cells, round > 0) {
                break;
            }
        }
        ranges
    }

    /// Gives whether a cell's range grew. With `widen`, such a range grows to the whole type.
    fn round(&mut self, kernel: &Kernel, cells: &mut IndexVec<Cell, Option<Range>>, widen: bool) -> bool {
        let mut grew = false;
        walk(&kernel.body, &mut |stmt| match &stmt.kind {
            StmtKind::Let(value, op) if kernel[*value].ty.is_integer() => {
                let ty = kernel[*value].ty;
                let range = if let Op::Read(cell) = op { cells[*cell] } else { self.of_op(kernel, op) };
                self.0[*value] = range.filter(|range| range.fits(ty)).unwrap_or(Range::whole(ty));
            }
            StmtKind::Set(cell, value) if kernel[*cell].ty.is_integer() => {
                let (old, new) = (cells[*cell], self.of(*value));
                let both = old.map_or(new, |old| old.hull(new));
                if old != Some(both) {
                    cells[*cell] = Some(if widen { Range::whole(kernel[*cell].ty) } else { both });
                    grew = true;
                }
            }
            StmtKind::For(counted) => {
                let low = self.of(counted.start).low;
                let high = self.of(counted.end).high - i128::from(!counted.inclusive);
                self.0[counted.counter] = Range { low, high: high.max(low) };
            }
            _ => {}
        });
        grew
    }

    pub fn of(&self, operand: Operand) -> Range {
        match operand {
            Operand::Value(value) => self.0[value],
            Operand::Const(c) => Range::only(c.ty.integer(c.word)),
        }
    }

    /// The range of an integer operation's exact result, before it wraps.
    pub fn of_binary(&self, op: Binary, a: Operand, b: Operand) -> Option<Range> {
        let (a, b) = (self.of(a), self.of(b));
        let (low, high) = match op {
            Binary::Add => return Some(a.plus(b)),
            Binary::Sub => return Some(a.minus(b)),
            Binary::Mul => return Some(a.times(b)),
            Binary::Min => (a.low.min(b.low), a.high.min(b.high)),
            Binary::Max => (a.low.max(b.low), a.high.max(b.high)),
            _ if a.low < 0 || b.low < 0 => return None,
            Binary::And => (0, a.high.min(b.high)),
            Binary::Div => (0, a.high / b.low.max(1)),
            Binary::Shr => (0, a.high),
            Binary::Rem => (0, a.high.min(b.high.max(1) - 1)),
            _ => return None,
        };
        Some(Range { low, high })
    }

    fn of_op(&self, kernel: &Kernel, op: &Op) -> Option<Range> {
        match *op {
            Op::Geometry(geometry, axis) => {
                let threads = i128::from(kernel.block.map_or(kernel.most_threads, |block| block[axis as usize]));
                let (low, high) = match geometry {
                    Geometry::ThreadIdx => (0, threads - 1),
                    Geometry::BlockDim => (if kernel.block.is_some() { threads } else { 1 }, threads),
                    Geometry::BlockIdx | Geometry::GridDim => (0, u32::MAX.into()),
                };
                Some(Range { low, high })
            }
            Op::Cast(_, a) if !kernel.type_of(a).is_float() => Some(self.of(a)),
            Op::Binary(op, a, b) => self.of_binary(op, a, b),
            _ => None,
        }
    }
}
