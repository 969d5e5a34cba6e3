//! Takes one item from either end of any iterator.

use warpsmith_compiler::ir::{Binary, Label, Operand, StmtKind};

use super::{ARGUMENT, SOURCE, TAKEN, adapter, is_indexed, never_ends};
use crate::front::description::Reversals;
use crate::front::lower::merge::Merge;
use crate::front::lower::value::{Data, Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::ty::{Adapter, Kind, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

impl Lowerer<'_> {
    pub fn note_reversals(&mut self, reversals: Reversals) {
        let mut pairs = Vec::new();
        reversals(&mut pairs);
        self.hints.reversals.extend(pairs.into_iter().map(|(next, next_back)| (next.id, next_back)));
    }

    /// `next` or `next_back`, which gives an `option`.
    pub fn next(&mut self, iterator: Val, end: End, option: Ty) -> Lowered<Val> {
        let mut merge = Merge::new(None);
        self.block(|this, done| {
            this.block(|this, exhausted| {
                let item = this.pull(iterator.into(), end, exhausted)?;
                let some = this.call_constructor(option.clone(), "Some", vec![item])?;
                this.deliver(&mut merge, some)?;
                this.jump(StmtKind::Break(done))
            })?;
            let none = this.assembled(option, Some(0), Data::Parts(Vec::new()));
            this.deliver(&mut merge, none)
        })?;
        self.collect(merge)
    }

    /// Takes an item from the iterator in `place`, or leaves `exhausted`.
    pub(super) fn pull(&mut self, place: Place, end: End, exhausted: Label) -> Lowered<Val> {
        let place = self.peel(place, 0)?;
        let passes_on = matches!(adapter(&place.ty), Some(Adapter::Map | Adapter::Copied | Adapter::Filter));
        if is_indexed(&place.ty) && (end == End::Front || !passes_on) {
            return self.pull_indexed(place, end, exhausted);
        }
        let Some(kind) = adapter(&place.ty) else { return self.mismatch("loop over this") };
        let (source, argument) = (self.field(&place, SOURCE)?, self.field(&place, ARGUMENT)?);
        match kind {
            Adapter::Rev => self.pull(source, if end == End::Front { End::Back } else { End::Front }, exhausted),
            Adapter::Stepped => {
                let args = vec![self.borrow(&source, true)?, self.wrap(Operand::bool(end == End::Back))];
                self.invoke(argument, args).and_then(|item| self.payload(item, "Some", exhausted))
            }
            Adapter::Custom => {
                let Some(Kind::Function(next)) = argument.ty.kind() else { return self.wrong_fact() };
                let step = if end == End::Front { Some(next) } else { self.hints.reversals.get(&next.id) };
                let Some(&step) = step else { return self.wrong_fact() };
                let receiver = self.peel(source, 0).and_then(|source| self.borrow(&source, true))?;
                self.call(step, vec![receiver]).and_then(|item| self.payload(item, "Some", exhausted))
            }
            _ if end == End::Back && !passes_on => {
                self.refuse("device code cannot reverse this iterator; call `rev` earlier in the chain")
            }
            Adapter::Zip => {
                Ok(Val::tuple(vec![self.pull(source, end, exhausted)?, self.pull(argument, end, exhausted)?]))
            }
            Adapter::Take => {
                let (taken, n) = (self.number_in(&place, TAKEN)?, self.read_scalar(&argument)?);
                self.expect(taken, Binary::Lt, n, Some(exhausted))?;
                self.count_one(&place)?;
                self.pull(source, end, exhausted)
            }
            Adapter::Map | Adapter::Copied => {
                self.pull(source, end, exhausted).and_then(|item| self.transform(&place, item))
            }
            _ => {
                let (again, mut merge) = (self.ir.label(None), Merge::new(None));
                self.forever(again, |this| {
                    let item = this.pull(source, end, exhausted)?;
                    let item = this.pass_through(&place, item, StmtKind::Continue(again))?;
                    this.deliver(&mut merge, item)?;
                    this.jump(StmtKind::Break(again))
                })?;
                self.collect(merge)
            }
        }
    }

    fn pull_indexed(&mut self, place: Place, end: End, exhausted: Label) -> Lowered<Val> {
        let (cursor, first) = (self.cursor(place)?, Operand::usize(0));
        if !never_ends(&cursor.place.ty) {
            let count = self.count(&cursor)?;
            self.expect(count, Binary::Ne, first, Some(exhausted))?;
            if end == End::Back {
                self.retreat(&cursor, count)?;
                return self.nth_back(&cursor, first);
            }
        }
        self.advance(&cursor, Operand::usize(1))?;
        self.nth(&cursor, first)
    }

    /// What the adapter in `place` makes of its source's next item. If it drops the item, this takes the jump `skip`.
    pub(super) fn pass_through(&mut self, place: &Place, item: Val, skip: StmtKind) -> Lowered<Val> {
        let keep = match adapter(&place.ty) {
            Some(Adapter::Enumerate) => return self.count_one(place).map(|k| Val::tuple(vec![self.wrap(k), item])),
            Some(Adapter::Filter) => {
                let (test, reference) = (self.field(place, ARGUMENT)?, self.borrow(&item.clone().into(), false)?);
                self.invoke(test, vec![reference]).and_then(|keep| self.scalar(keep))?
            }
            Some(Adapter::Skip) => {
                let (k, n) = (self.count_one(place)?, self.number_in(place, ARGUMENT)?);
                self.ir.binary(Binary::Ge, k, n)
            }
            Some(Adapter::StepBy) => {
                let (k, n) = (self.count_one(place)?, self.number_in(place, ARGUMENT)?);
                let phase = self.ir.binary(Binary::Rem, k, n);
                self.ir.binary(Binary::Eq, phase, Operand::usize(0))
            }
            _ => return self.transform(place, item),
        };
        self.jump_unless(keep, skip)?;
        Ok(item)
    }

    /// Adds one to an adapter's count of items, and gives the count before.
    fn count_one(&mut self, place: &Place) -> Lowered<Operand> {
        let taken = self.field(place, TAKEN)?;
        let before = self.read_scalar(&taken)?;
        let after = self.ir.binary(Binary::Add, before, Operand::usize(1));
        self.write(&taken, self.wrap(after))?;
        Ok(before)
    }
}
