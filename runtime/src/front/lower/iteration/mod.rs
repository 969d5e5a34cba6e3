//! Iterators as values, and the *indexed* ones: those whose length and `k`th item can be computed directly.
//!
//! An indexed iterator makes a counted loop. Its state is the number of items taken, kept by its outermost adapter,
//! or for `a..b` in its `start`. `map` and `copied` have no state of their own.

mod count;
mod loops;
mod pull;

pub use pull::End;
use warpsmith_compiler::ir::{Binary, Op, Operand, Scalar, SiteKind};

use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::description::Lookup;
use crate::front::ty::{Adapter, Kind, Ty};

pub const SOURCE: usize = 0;
pub const ARGUMENT: usize = 1;
pub const TAKEN: usize = 2;
pub const DROPPED: usize = 3;

/// An iterator: the memory that its closures and arrays live in, and its state at some moment.
#[derive(Clone)]
pub struct Cursor {
    pub place: Place,
    pub state: Place,
}

pub fn adapter(ty: &Ty) -> Option<Adapter> {
    if let Some(Kind::Iterator(adapter)) = ty.kind() { Some(*adapter) } else { None }
}

pub fn is_indexed(ty: &Ty) -> bool {
    let Some(fields) = ty.as_struct() else { return false };
    let source = || is_indexed(&fields.fields[SOURCE]);
    match adapter(ty) {
        None => matches!(fields.kind, Kind::Range { .. }),
        Some(Adapter::Items | Adapter::Owned | Adapter::Chunks | Adapter::ChunksExact | Adapter::Windows) => true,
        Some(Adapter::Filter | Adapter::Stepped | Adapter::Custom) => false,
        Some(Adapter::Zip) => source() && is_indexed(&fields.fields[ARGUMENT]),
        // Rust runs `map`'s closure on the items that these pass over.
        Some(Adapter::Skip | Adapter::StepBy) => source() && !ty.contains(|ty| adapter(ty) == Some(Adapter::Map)),
        Some(Adapter::Copied | Adapter::Map | Adapter::Enumerate | Adapter::Take | Adapter::Rev) => source(),
    }
}

/// Whether passing over items of this iterator has no effect, so that it can be done in one step. A range with no end
/// can do that only by itself, where the overflow that it must report is plain to see, and never `to_end`.
pub fn can_jump(ty: &Ty, to_end: bool) -> bool {
    let runs_code = ty.contains(|ty| adapter(ty) == Some(Adapter::Map));
    is_indexed(ty) && !runs_code && (!ty.contains(is_endless) || (is_endless(ty) && !to_end))
}

fn is_endless(ty: &Ty) -> bool {
    ty.as_struct().is_some_and(|fields| matches!(fields.kind, Kind::Range { .. }) && fields.position("end").is_none())
}

/// Whether this iterator never runs out, because nothing limits its range with no end.
pub fn never_ends(ty: &Ty) -> bool {
    let part = |index: usize| ty.as_struct().is_some_and(|fields| never_ends(&fields.fields[index]));
    match adapter(ty) {
        None => is_endless(ty),
        Some(Adapter::Take | Adapter::Stepped | Adapter::Custom) => false,
        Some(Adapter::Zip) => part(SOURCE) && part(ARGUMENT),
        Some(_) => part(SOURCE),
    }
}

fn make(adapter: Adapter, source: Val, argument: Val) -> Val {
    let types = [("source", source.ty), ("argument", argument.ty), ("taken", Ty::USIZE), ("dropped", Ty::USIZE)];
    let ty = Ty::structure("Iterator", Kind::Iterator(adapter), types.map(|(name, ty)| (name.to_owned(), ty)).into());
    let none = Data::Scalar(Operand::usize(0));
    Val { ty, data: Data::Parts(vec![source.data, argument.data, none.clone(), none]) }
}

/// `items` in a form that adapters and loops can step, given the twin of its `next` unless that is built in.
pub fn custom(items: Val, next: Lookup) -> Val {
    match next {
        Some(next) => make(Adapter::Custom, items, Val::function(next())),
        None => items,
    }
}

impl Lowerer<'_> {
    /// `IntoIterator::into_iter`.
    pub fn iterator_over(&mut self, items: Val) -> Lowered<Val> {
        Ok(match &items.ty {
            Ty::Array(..) => make(Adapter::Owned, items, Val::unit()),
            Ty::Ref(to, is_mutable) => match &**to {
                Ty::Array(element, _) | Ty::Slice(element) => {
                    let slice = Ty::Slice(element.clone()).reference(*is_mutable);
                    make(Adapter::Items, self.coerce(items, &slice)?, Val::unit())
                }
                _ => items,
            },
            _ => items,
        })
    }

    pub fn adapt(&mut self, kind: Adapter, source: Val, argument: Val) -> Lowered<Val> {
        match (kind, adapter(&source.ty)) {
            (Adapter::StepBy | Adapter::Chunks | Adapter::ChunksExact | Adapter::Windows, _) => {
                let size = self.scalar(argument.clone())?;
                let ok = self.ir.binary(Binary::Ne, size, Operand::usize(0));
                let what = if kind == Adapter::StepBy { "a step" } else { "the size of chunks or windows" };
                self.check(SiteKind::Panic, ok, Vec::new(), move |_| format!("{what} must not be zero"));
            }
            // These work from either end, so reversing can reach the indexed iterator beneath them.
            (Adapter::Rev, Some(outer @ (Adapter::Map | Adapter::Filter | Adapter::Copied))) => {
                let [inner, argument, _, _] = self.take(source.parts())?;
                return Ok(make(outer, self.adapt(Adapter::Rev, inner, Val::unit())?, argument));
            }
            _ => {}
        }
        Ok(make(kind, source, argument))
    }

    /// The iterator in `place`, or behind the references there, as it is now.
    pub fn cursor(&mut self, place: Place) -> Lowered<Cursor> {
        let place = self.peel(place, 0)?;
        Ok(Cursor { state: self.read(&place)?.into(), place })
    }

    pub fn part(&mut self, cursor: &Cursor, index: usize) -> Lowered<Cursor> {
        Ok(Cursor { place: self.field(&cursor.place, index)?, state: self.field(&cursor.state, index)? })
    }

    pub fn number_in(&mut self, place: &Place, index: usize) -> Lowered<Operand> {
        let field = self.field(place, index)?;
        self.read_scalar(&field)
    }

    /// The count in the field [`TAKEN`] or [`DROPPED`], which is 0 where that is kept elsewhere.
    fn gone(&mut self, cursor: &Cursor, field: usize) -> Lowered<Operand> {
        let has_field = cursor.state.ty.as_struct().is_some_and(|fields| fields.fields.len() > field);
        if has_field { self.number_in(&cursor.state, field) } else { Ok(Operand::usize(0)) }
    }

    /// The `k`th of the items that an indexed iterator has left.
    pub fn nth(&mut self, cursor: &Cursor, k: Operand) -> Lowered<Val> {
        let taken = self.gone(cursor, TAKEN)?;
        let k = self.ir.binary(Binary::Add, taken, k);
        let Some(kind) = adapter(&cursor.state.ty) else { return self.range_item(&cursor.state, k) };
        let (source, argument) = (self.part(cursor, SOURCE)?, self.part(cursor, ARGUMENT)?);
        match kind {
            Adapter::Items => {
                let item = self.peel(source.state, 0).and_then(|slice| self.item(&slice, k))?;
                self.borrow(&item, false)
            }
            Adapter::Owned => self.item(&source.place, k).and_then(|item| self.read(&item)),
            Adapter::Chunks | Adapter::ChunksExact | Adapter::Windows => {
                let (slice, mut size) = (self.peel(source.state, 0)?, self.read_scalar(&argument.state)?);
                let start = if kind == Adapter::Windows { k } else { self.ir.binary(Binary::Mul, k, size) };
                if kind == Adapter::Chunks {
                    let rest = self.ir.binary(Binary::Sub, self.len(&slice)?, start);
                    size = self.ir.binary(Binary::Min, size, rest);
                }
                self.subslice(&slice, start, size).and_then(|chunk| self.borrow(&chunk, false))
            }
            Adapter::Enumerate => Ok(Val::tuple(vec![self.wrap(k), self.nth(&source, k)?])),
            Adapter::Zip => Ok(Val::tuple(vec![self.nth(&source, k)?, self.nth(&argument, k)?])),
            Adapter::Skip | Adapter::StepBy => {
                let n = self.read_scalar(&argument.state)?;
                let k = self.ir.binary(if kind == Adapter::Skip { Binary::Add } else { Binary::Mul }, k, n);
                self.nth(&source, k)
            }
            Adapter::Rev => self.nth_back(&source, k),
            Adapter::Take => self.nth(&source, k),
            Adapter::Filter | Adapter::Stepped | Adapter::Custom => self.wrong_fact(),
            Adapter::Copied | Adapter::Map => self.nth(&source, k).and_then(|item| self.transform(&cursor.place, item)),
        }
    }

    fn nth_back(&mut self, cursor: &Cursor, k: Operand) -> Lowered<Val> {
        // The count of `0..=u64::MAX` does not fit, so such a range is read from its end.
        if let (Some(Kind::Range { inclusive: true }), [_, Some(end)]) =
            (cursor.state.ty.kind(), self.range_ends(&cursor.state)?)
        {
            let k = self.ir.cast(self.ir.kernel.type_of(end), k);
            let item = self.ir.binary(Binary::Sub, end, k);
            return Ok(self.wrap(item));
        }
        let count = self.count(cursor)?;
        let last = self.ir.binary(Binary::Sub, count, Operand::usize(1));
        let k = self.ir.binary(Binary::Sub, last, k);
        self.nth(cursor, k)
    }

    fn range_item(&mut self, range: &Place, k: Operand) -> Lowered<Val> {
        let [Some(start), end] = self.range_ends(range)? else { return self.mismatch("loop over this") };
        let ty = self.ir.kernel.type_of(start);
        if end.is_none() && self.frame.context.checks_overflow {
            // `a..` works out the item after the one that it gives.
            let room = self.distance(start, Operand::integer(ty, ty.max()));
            let ok = self.ir.binary(Binary::Lt, k, room);
            self.check(SiteKind::Overflow, ok, Vec::new(), |_| {
                "attempt to add with overflow, in a range with no end".into()
            });
        }
        let k = self.ir.cast(ty, k);
        let item = self.ir.op(Op::Binary(Binary::Add, start, k));
        Ok(self.wrap(item))
    }

    /// What the `map` or `copied` in `place` makes of an item.
    pub fn transform(&mut self, place: &Place, item: Val) -> Lowered<Val> {
        if adapter(&place.ty) == Some(Adapter::Copied) {
            return self.deref(item).and_then(|item| self.read(&item));
        }
        self.field(place, ARGUMENT).and_then(|function| self.invoke(function, vec![item]))
    }

    /// Passes over `n` items of an iterator that [`can_jump`], or over all that it has left.
    pub fn pass_over(&mut self, iterator: Val, n: Operand) -> Lowered<()> {
        let cursor = self.cursor(iterator.into())?;
        let count = self.count(&cursor)?;
        let n = self.ir.binary(Binary::Min, n, count);
        if is_endless(&cursor.state.ty) {
            // This checks for overflow. Rust does not get past the item after them either, if that overflows.
            self.nth(&cursor, n)?;
        }
        if cursor.state.ty.kind() != Some(&Kind::Range { inclusive: true }) {
            return self.advance(&cursor, n);
        }
        // `taken` cannot count all 2^64 items of `0..=u64::MAX`, so while items are left, `start` moves instead.
        let is_last = self.ir.binary(Binary::Eq, n, count);
        let has_passed = self.ir.binary(Binary::Ne, n, Operand::usize(0));
        let counted = self.ir.binary(Binary::And, is_last, has_passed);
        let counted = self.ir.cast(Scalar::U64, counted);
        let moved = self.ir.binary(Binary::Sub, n, counted);
        self.add_to(&cursor, 0, moved)?;
        self.advance(&cursor, counted)
    }

    /// Records that `n` items have been taken from an indexed iterator since `cursor`'s state.
    pub fn advance(&mut self, cursor: &Cursor, n: Operand) -> Lowered<()> {
        if let Some(Adapter::Map | Adapter::Copied) = adapter(&cursor.state.ty) {
            return self.part(cursor, SOURCE).and_then(|source| self.advance(&source, n));
        }
        let has_count = cursor.state.ty.as_struct().is_some_and(|fields| fields.fields.len() > TAKEN);
        self.add_to(cursor, if has_count { TAKEN } else { 0 }, n)
    }

    /// Records that the last item has been taken from an indexed iterator that had `count` left.
    fn retreat(&mut self, cursor: &Cursor, count: Operand) -> Lowered<()> {
        let (one, minus_one) = (Operand::usize(1), Operand::usize(u64::MAX));
        match cursor.state.ty.kind() {
            Some(Kind::Range { inclusive: false }) => self.add_to(cursor, 1, minus_one),
            // `end` cannot move below the lowest number, so the only item that is left is taken from the front.
            Some(Kind::Range { inclusive: true }) => {
                let is_only = self.ir.binary(Binary::Eq, count, one);
                let taken = self.ir.cast(Scalar::U64, is_only);
                let step = self.ir.binary(Binary::Sub, taken, one);
                self.add_to(cursor, 1, step)?;
                self.advance(cursor, taken)
            }
            _ => self.add_to(cursor, DROPPED, one),
        }
    }

    fn add_to(&mut self, cursor: &Cursor, field: usize, n: Operand) -> Lowered<()> {
        let counter = self.part(cursor, field)?;
        let before = self.read_scalar(&counter.state)?;
        let n = self.ir.cast(self.ir.kernel.type_of(before), n);
        let after = self.ir.binary(Binary::Add, before, n);
        self.write(&counter.place, self.wrap(after))
    }
}
