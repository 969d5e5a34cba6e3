//! `for` loops and `next`. A loop is counted wherever its iterator allows; otherwise it pulls item by item.

use warpsmith_compiler::ir::{Binary, Direction, Label, Operand, StmtKind, Unroll};

use super::expr::enum_value;
use super::iterator::{ARGUMENT, Cursor, SOURCE, TAKEN, adapter, is_indexed, never_ends};
use super::memory::Progression;
use super::merge::Merge;
use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::syntax::{For, Path};
use crate::front::ty::{Adapter, Kind, Ty};

#[derive(Clone, Copy)]
struct Drive {
    label: Label,
    unroll: Unroll,
    /// Whether the iterator is only borrowed, so that its state matters after the loop.
    is_borrowed: bool,
}

type Each<'a, 'b> = &'a mut dyn FnMut(&mut Lowerer<'b>, Val) -> Lowered<()>;

impl<'b> Lowerer<'b> {
    pub(super) fn for_loop(&mut self, each: &'static For) -> Lowered<Val> {
        let loc = self.ir.loc;
        let items = self.value(&each.items)?;
        self.ir.loc = loc;
        let iterator = match items.ty {
            // Nothing else can reach the array, so it need not move into an iterator.
            Ty::Array(..) => {
                let items = self.borrow(&items.into(), false).and_then(|items| self.iterator_over(items))?;
                self.adapt(Adapter::Copied, vec![items])?
            }
            _ => self.iterator_over(items)?,
        };
        let is_borrowed = matches!(iterator.ty, Ty::Ref(..));
        let cursor = match is_borrowed {
            true => self.cursor(iterator.into())?,
            false => Cursor { place: self.spill(&iterator, None), state: iterator.into() },
        };
        let target = self.new_target(None, each.label);
        let drive = Drive { label: target.label, unroll: each.unroll, is_borrowed };
        self.with_target(target, |this| {
            this.deliver_to(each.label.0, Val::unit())?;
            this.drive(&cursor, drive, &mut |this, item| {
                this.bind_argument(&each.pattern, item)?;
                this.value(&each.body).map(drop)
            })
        })
    }

    fn drive(&mut self, cursor: &Cursor, drive: Drive, each: Each<'_, 'b>) -> Lowered<()> {
        let (Drive { label, unroll, is_borrowed }, is_indexed) = (drive, is_indexed(&cursor.place.ty));
        if let Some(kind @ (Adapter::Map | Adapter::Copied | Adapter::Filter | Adapter::Enumerate)) =
            adapter(&cursor.place.ty)
            && (kind != Adapter::Enumerate || !is_indexed)
        {
            let source = self.part(cursor, SOURCE)?;
            return self.drive(&source, drive, &mut |this, item| {
                let item = this.pass_through(&cursor.place, item, StmtKind::Continue(label))?;
                each(this, item)
            });
        }
        // A counted loop is taken to end. Without overflow checks, a range with no end wraps round for ever.
        if !is_indexed || (never_ends(&cursor.place.ty) && !self.frame.context.checks_overflow) {
            return self.forever(label, |this| {
                let item = this.pull(cursor.place.clone(), label)?;
                each(this, item)
            });
        }
        if let Some(progression) = self.progression(cursor)?.filter(|_| !is_borrowed) {
            return self.counted(label, progression, unroll, |this, item| each(this, this.wrap(item)));
        }
        let count = self.count(cursor)?;
        self.counted(label, Progression::below(count), unroll, |this, k| {
            if is_borrowed {
                let taken = this.ir.binary(Binary::Add, k, Operand::usize(1));
                this.advance(cursor, taken)?;
            }
            let item = this.nth(cursor, k)?;
            each(this, item)
        })
    }

    /// The items of a fresh range, with at most one `step_by` or `rev`, which a loop can count through directly.
    fn progression(&mut self, cursor: &Cursor) -> Lowered<Option<Progression>> {
        let (range, direction) = match adapter(&cursor.state.ty) {
            None => (cursor.clone(), Direction::Up { step: Operand::usize(1) }),
            Some(Adapter::Rev) => (self.part(cursor, SOURCE)?, Direction::Down),
            Some(Adapter::StepBy) => {
                (self.part(cursor, SOURCE)?, Direction::Up { step: self.number_in(&cursor.state, ARGUMENT)? })
            }
            Some(_) => return Ok(None),
        };
        let is_fresh = self.taken(cursor)?.word() == Some(0) && self.taken(&range)?.word() == Some(0);
        Ok(match (range.state.ty.kind(), self.range_ends(&range.state)?) {
            (Some(&Kind::Range { inclusive }), [Some(start), Some(end)]) if is_fresh => {
                Some(Progression { start, end, inclusive, direction })
            }
            _ => None,
        })
    }

    /// `Iterator::next`, which gives an `option`.
    pub(super) fn next(&mut self, iterator: Val, option: Ty) -> Lowered<Val> {
        let (_, some) = self.variant(&option, Path::Named("Some"))?;
        let mut merge = Merge::new(None);
        self.block(|this, done| {
            this.block(|this, exhausted| {
                let item = this.pull(iterator.into(), exhausted)?;
                let fields = Data::Parts(vec![this.fit(item, &some.fields[0])?]);
                this.deliver(&mut merge, enum_value(option.clone(), 1, fields))?;
                this.jump(StmtKind::Break(done))
            })?;
            this.deliver(&mut merge, Val { data: Data::zero(&option), ty: option })
        })?;
        self.collect(merge)
    }

    /// Takes the next item from the iterator in `place`, or leaves `exhausted`.
    fn pull(&mut self, place: Place, exhausted: Label) -> Lowered<Val> {
        let place = self.peel(place, 0)?;
        if is_indexed(&place.ty) {
            let cursor = self.cursor(place)?;
            if !never_ends(&cursor.place.ty) {
                let count = self.count(&cursor)?;
                self.expect(count, Binary::Ne, Operand::usize(0), Some(exhausted))?;
            }
            self.advance(&cursor, Operand::usize(1))?;
            return self.nth(&cursor, Operand::usize(0));
        }
        let Some(kind) = adapter(&place.ty) else { return self.mismatch("loop over this") };
        let source = self.field(&place, SOURCE)?;
        match kind {
            Adapter::Zip => {
                let other = self.field(&place, ARGUMENT)?;
                Ok(Val::tuple(vec![self.pull(source, exhausted)?, self.pull(other, exhausted)?]))
            }
            Adapter::Take => {
                let (taken, n) = (self.number_in(&place, TAKEN)?, self.number_in(&place, ARGUMENT)?);
                self.expect(taken, Binary::Lt, n, Some(exhausted))?;
                self.count_one(&place)?;
                self.pull(source, exhausted)
            }
            _ => {
                let (again, mut merge) = (self.ir.label(None), Merge::new(None));
                self.forever(again, |this| {
                    let item = this.pull(source, exhausted)?;
                    let item = this.pass_through(&place, item, StmtKind::Continue(again))?;
                    this.deliver(&mut merge, item)?;
                    this.jump(StmtKind::Break(again))
                })?;
                self.collect(merge)
            }
        }
    }

    /// What the adapter in `place` makes of its source's next item. If it drops the item, this takes the jump `skip`.
    fn pass_through(&mut self, place: &Place, item: Val, skip: StmtKind) -> Lowered<Val> {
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
