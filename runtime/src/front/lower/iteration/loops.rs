//! `for` loops. A loop is counted wherever its iterator allows; otherwise it pulls item by item.

use warpsmith_compiler::ir::{Binary, Direction, Label, Operand, StmtKind, Unroll};

use super::{ARGUMENT, Cursor, DROPPED, End, SOURCE, TAKEN, adapter, custom, is_indexed, never_ends};
use crate::front::description::{Fact, Intrinsic, Source};
use crate::front::lower::memory::Progression;
use crate::front::lower::value::Val;
use crate::front::lower::{Lowered, Lowerer};
use crate::front::syntax::For;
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
    pub fn for_loop(&mut self, each: &'static For) -> Lowered<Val> {
        let loc = self.ir.loc;
        let items = self.value(&each.items)?;
        self.ir.loc = loc;
        let Fact::Iteration(into_iter, next) = self.fact(each.iteration)? else { return self.wrong_fact() };
        let is_built_in =
            matches!(self.instance(into_iter)?.description.source, Source::Intrinsic(Intrinsic::IntoIter));
        let iterator = match items.ty {
            _ if !is_built_in => self.call(into_iter, vec![items])?,
            // Nothing else can reach the array, so it need not move into an iterator.
            Ty::Array(..) => {
                let items = self.borrow(&items.into(), false).and_then(|items| self.iterator_over(items))?;
                self.adapt(Adapter::Copied, items, Val::unit())?
            }
            _ => self.iterator_over(items)?,
        };
        let iterator = custom(iterator, next);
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
                let item = this.pull(cursor.place.clone(), End::Front, label)?;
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
        let gone = [self.gone(cursor, TAKEN)?, self.gone(cursor, DROPPED)?, self.gone(&range, TAKEN)?];
        let is_fresh = gone.iter().all(|count| count.word() == Some(0));
        Ok(match (range.state.ty.kind(), self.range_ends(&range.state)?) {
            (Some(&Kind::Range { inclusive }), [Some(start), Some(end)]) if is_fresh => {
                Some(Progression { start, end, inclusive, direction })
            }
            _ => None,
        })
    }
}
