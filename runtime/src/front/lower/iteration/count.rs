//! How many items an indexed iterator has left.

use warpsmith_compiler::ir::{Binary, Operand, Scalar};

use super::{ARGUMENT, Cursor, DROPPED, SOURCE, TAKEN, adapter, is_indexed};
use crate::front::lower::value::{Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::ty::{Adapter, Kind, Ty};

/// A number of items up to 2^64, which is how many `0..=u64::MAX` has.
#[derive(Clone, Copy)]
struct Count {
    /// At most `u64::MAX`.
    items: Operand,
    /// Whether there is one more than that, if there can be.
    has_more: Option<Operand>,
}

impl From<Operand> for Count {
    fn from(items: Operand) -> Self {
        Self { items, has_more: None }
    }
}

impl Lowerer<'_> {
    pub fn remaining(&mut self, iterator: Val) -> Lowered<Operand> {
        let cursor = self.cursor(iterator.into())?;
        if !is_indexed(&cursor.place.ty) {
            return self.refuse("device code cannot tell this iterator's `len`; call it earlier in the chain");
        }
        self.count(&cursor)
    }

    fn saturating_sub(&mut self, a: Operand, b: Operand) -> Operand {
        let larger = self.ir.binary(Binary::Max, a, b);
        self.ir.binary(Binary::Sub, larger, b)
    }

    fn div_ceil(&mut self, a: Operand, b: Operand) -> Operand {
        let (whole, rest) = (self.ir.binary(Binary::Div, a, b), self.ir.binary(Binary::Rem, a, b));
        let has_rest = self.ir.binary(Binary::Ne, rest, Operand::usize(0));
        let extra = self.ir.cast(Scalar::U64, has_rest);
        self.ir.binary(Binary::Add, whole, extra)
    }

    /// `high - low` as a `usize`, or 0 if that is negative.
    pub fn distance(&mut self, low: Operand, high: Operand) -> Operand {
        let difference = self.saturating_sub(high, low);
        let difference = self.ir.cast(self.ir.kernel.type_of(low).unsigned(), difference);
        self.ir.cast(Scalar::U64, difference)
    }

    /// More than `usize::MAX` counts as that many.
    pub fn count(&mut self, cursor: &Cursor) -> Lowered<Operand> {
        self.exact_count(cursor).map(|count| count.items)
    }

    fn exact_count(&mut self, cursor: &Cursor) -> Lowered<Count> {
        let total = match adapter(&cursor.state.ty) {
            None => self.range_count(&cursor.state)?,
            Some(kind) => self.adapter_count(kind, cursor)?,
        };
        let mut left = total;
        for field in [TAKEN, DROPPED] {
            let gone = self.gone(cursor, field)?;
            if gone.word() != Some(0) {
                let items = self.ir.binary(Binary::Sub, left.items, gone);
                left = self.carry_in(Count { items, ..left }, gone);
            }
        }
        Ok(left)
    }

    /// Moves the extra item into `items`, if taking `removed` from them has made room.
    fn carry_in(&mut self, count: Count, removed: Operand) -> Count {
        let Some(has_more) = count.has_more else { return count };
        let has_room = self.ir.binary(Binary::Ne, removed, Operand::usize(0));
        let moves = self.ir.binary(Binary::And, has_more, has_room);
        let extra = self.ir.cast(Scalar::U64, moves);
        let items = self.ir.binary(Binary::Add, count.items, extra);
        Count { items, has_more: Some(self.ir.binary(Binary::Xor, has_more, moves)) }
    }

    fn range_count(&mut self, range: &Place) -> Lowered<Count> {
        let [Some(start), Some(end)] = self.range_ends(range)? else { return Ok(Operand::usize(u64::MAX).into()) };
        let distance = self.distance(start, end);
        if range.ty.kind() != Some(&Kind::Range { inclusive: true }) {
            return Ok(distance.into());
        }
        let has_items = self.ir.binary(Binary::Le, start, end);
        let last = self.ir.cast(Scalar::U64, has_items);
        if self.ir.kernel.type_of(start).unsigned() != Scalar::U64 {
            return Ok(self.ir.binary(Binary::Add, distance, last).into());
        }
        let has_more = self.ir.binary(Binary::Eq, distance, Operand::usize(u64::MAX));
        let distance = self.ir.binary(Binary::Min, distance, Operand::usize(u64::MAX - 1));
        Ok(Count { items: self.ir.binary(Binary::Add, distance, last), has_more: Some(has_more) })
    }

    fn adapter_count(&mut self, kind: Adapter, cursor: &Cursor) -> Lowered<Count> {
        let (source, argument) = (self.part(cursor, SOURCE)?, self.part(cursor, ARGUMENT)?);
        let count = match kind {
            Adapter::Items | Adapter::Owned | Adapter::Chunks | Adapter::ChunksExact | Adapter::Windows => {
                self.peel(source.state, 0).and_then(|items| self.len(&items))?.into()
            }
            _ => self.exact_count(&source)?,
        };
        let Count { items: n, has_more } = match (kind, &argument.state.ty) {
            (Adapter::Zip, _) => self.exact_count(&argument)?,
            (_, Ty::Scalar(_)) => self.read_scalar(&argument.state)?.into(),
            _ => return Ok(count),
        };
        Ok(match kind {
            Adapter::Chunks | Adapter::StepBy => self.step_count(count, n),
            Adapter::ChunksExact => self.ir.binary(Binary::Div, count.items, n).into(),
            Adapter::Windows => {
                let overlap = self.ir.binary(Binary::Sub, n, Operand::usize(1));
                self.saturating_sub(count.items, overlap).into()
            }
            Adapter::Skip => {
                let items = self.saturating_sub(count.items, n);
                self.carry_in(Count { items, ..count }, n)
            }
            _ => Count {
                items: self.ir.binary(Binary::Min, count.items, n),
                has_more: count.has_more.zip(has_more).map(|(a, b)| self.ir.binary(Binary::And, a, b)),
            },
        })
    }

    fn step_count(&mut self, count: Count, step: Operand) -> Count {
        let items = self.div_ceil(count.items, step);
        let Some(has_more) = count.has_more else { return items.into() };
        let rest = self.ir.binary(Binary::Rem, count.items, step);
        let lands_on_it = self.ir.binary(Binary::Eq, rest, Operand::usize(0));
        let has_more = Some(self.ir.binary(Binary::And, has_more, lands_on_it));
        let passed_over = self.ir.binary(Binary::Sub, step, Operand::usize(1));
        self.carry_in(Count { items, has_more }, passed_over)
    }
}
