//! Constants that the host has evaluated: as values, and as patterns.

use std::panic::UnwindSafe;
use std::sync::Arc;

use warpsmith_compiler::ir::{Binary, Const, Label, Op, Operand, RegionKind, Scalar};

use super::expr::enum_value;
use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::description::{Evaluate, Fact};
use crate::front::encode::{Encoded, GlobalRef, MAX_CONSTANT_WORDS, Pointee};
use crate::front::query::{Query, Reply};
use crate::front::syntax::Slot;
use crate::front::ty::{Kind, Ty};

/// Part of a constant.
#[derive(Clone)]
struct Part<'a> {
    ty: Ty,
    words: &'a [u64],
    pointees: &'a [Pointee],
}

fn word_count(ty: &Ty) -> usize {
    match ty {
        Ty::Array(element, len) => word_count(element) * *len as usize,
        Ty::Struct(fields) => fields.fields.iter().map(word_count).sum(),
        _ => 1,
    }
}

impl<'a> Part<'a> {
    /// The fields or items.
    fn parts(&self) -> Vec<Self> {
        let types = match &self.ty {
            Ty::Array(element, len) => vec![(**element).clone(); *len as usize],
            Ty::Struct(fields) => fields.fields.clone(),
            _ => Vec::new(),
        };
        let mut rest = self.words;
        let part = |ty| Self { words: rest.split_off(..word_count(&ty)).unwrap_or_default(), ty, ..*self };
        types.into_iter().map(part).collect()
    }

    /// Whether this is the field at `index` of an enum's inactive variant, whose references point nowhere.
    fn is_inactive(&self, index: usize) -> bool {
        matches!(self.ty.kind(), Some(Kind::Enum(_))) && index > 0 && index as u64 != self.words[0] + 1
    }

    fn pointee(&self) -> Option<&'a Pointee> {
        self.pointees.get(*self.words.first()? as usize)
    }

    /// What this reference points to. A slice comes as an array.
    fn target(&self) -> Option<Self> {
        let (Ty::Ref(to, _), Pointee::Words(words)) = (&self.ty, self.pointee()?) else { return None };
        Some(match &**to {
            Ty::Slice(element) => Self { ty: Ty::Array(element.clone(), *words.first()?), words: &words[1..], ..*self },
            ty => Self { ty: ty.clone(), words, ..*self },
        })
    }
}

impl Lowerer<'_> {
    pub(super) fn evaluate(
        &self,
        what: &str,
        evaluate: impl FnOnce() -> Option<Encoded> + UnwindSafe,
    ) -> Lowered<Encoded> {
        self.on_host(what, evaluate)?.map_or_else(|| self.too_many_constants(), Ok)
    }

    fn too_many_constants<T>(&self) -> Lowered<T> {
        self.refuse(format!(
            "this kernel's constants have more than {MAX_CONSTANT_WORDS} numbers, which is the limit; upload the table to \
             a buffer, and pass it as a `&[T]`"
        ))
    }

    fn constant_at(&mut self, slot: Slot) -> Lowered<(Ty, Encoded)> {
        let responders = self.responders();
        let evaluate = move || if let Reply::Value(value) = Query::about(slot).ask(&responders) { value } else { None };
        Ok((self.type_at(slot)?, self.evaluate("this constant", evaluate)?))
    }

    pub(super) fn constant(&mut self, slot: Slot, name: &str) -> Lowered<Val> {
        if let Fact::Callee(constructor, _) = self.fact(slot)? {
            return Ok(Val::function(constructor));
        }
        self.constant_at(slot).and_then(|(ty, value)| self.evaluated(ty, value, name))
    }

    /// A `default()` that the host runs for the whole kernel. That is only what Rust means if each run gives the same.
    pub(super) fn host_default(&mut self, ty: Ty, evaluate: Evaluate) -> Lowered<Val> {
        let what = "a `Default` impl that is unmarked, derived, or generic and not called as `Type::default()`";
        let [value, again] = [self.evaluate(what, evaluate)?, self.evaluate(what, evaluate)?];
        if value != again {
            return self.refuse(
                "this `default()` is host code and gives a different value at each call; pass the values to the kernel",
            );
        }
        self.evaluated(ty, value, "default")
    }

    pub(super) fn evaluated(&mut self, ty: Ty, Encoded { words, pointees }: Encoded, name: &str) -> Lowered<Val> {
        let is_unreadable = |ty: &Ty| {
            matches!(ty.kind(), Some(Kind::Uninit | Kind::Iterator(_) | Kind::Closure(_) | Kind::Function(_)))
        };
        if ty.is_vague() || ty.contains(is_unreadable) || word_count(&ty) != words.len() {
            let number = words.first().map_or(0, |&number| number as usize);
            let variant = ty.as_struct().filter(|fields| matches!(fields.kind, Kind::Enum(_)));
            if variant.and_then(|all| all.fields.get(number + 1)?.as_struct()).is_some_and(|own| own.fields.is_empty())
            {
                return Ok(enum_value(ty, number, Data::Parts(Vec::new())));
            }
            return self.refuse(
                "device code cannot take an iterator, a closure, a `MaybeUninit` or a `Discriminant` from the host; \
                 make it in the function",
            );
        }
        self.materialise(&Part { ty, words: &words, pointees: &pointees }, name)
    }

    fn materialise(&mut self, part: &Part<'_>, name: &str) -> Lowered<Val> {
        let is_table = !part.ty.has_cell() && !part.ty.contains(|ty| matches!(ty, Ty::Ref(..) | Ty::Text));
        let data = match (&part.ty, part.pointee()) {
            (&Ty::Scalar(ty), _) => Data::Scalar(Operand::Const(Const { ty, word: part.words[0] })),
            (Ty::Text, Some(Pointee::Text(text))) => Data::Scalar(self.text(text)),
            (Ty::Ref(to, _), Some(Pointee::Global(GlobalRef(global)))) => return Ok(self.global(global, to, name)),
            (Ty::Ref(..), _) => {
                let Some(target) = part.target() else { return self.wrong_fact() };
                let target = self.materialise(&target, name)?;
                let reference = self.borrow(&target.into(), false)?;
                return self.coerce(reference, &part.ty);
            }
            (Ty::Array(..), _) if is_table => {
                let (layout, words): (_, Arc<[u64]>) = (part.ty.layout(), part.words.into());
                let region = *self.tables.entry((layout.clone(), words.clone())).or_insert_with(|| {
                    self.table_words += words.len();
                    self.ir.region(Some(name.to_owned()), layout, RegionKind::Constant(words))
                });
                if self.table_words > MAX_CONSTANT_WORDS {
                    return self.too_many_constants();
                }
                Data::Stored(self.ir.op(Op::Address(region)))
            }
            _ => {
                let inner = |(index, inner): (usize, &Part<'_>)| match part.is_inactive(index) {
                    true => Ok(Data::zero(&inner.ty)),
                    false => self.within_limits(|this| this.materialise(inner, name)).map(|value| value.data),
                };
                Data::Parts(part.parts().iter().enumerate().map(inner).collect::<Result<Vec<_>, _>>()?)
            }
        };
        Ok(Val { ty: part.ty.clone(), data })
    }

    /// Equal texts have equal numbers.
    fn text(&mut self, text: &str) -> Operand {
        let next = self.texts.len();
        let number = *self.texts.entry(text.to_owned()).or_insert(next);
        Operand::integer(Scalar::U32, number as i128)
    }

    /// `text.as_bytes()`, which is a `slice`.
    pub(super) fn bytes(&mut self, text: Val, slice: Ty) -> Lowered<Val> {
        let number = if let Data::Scalar(number) = text.data { number.word() } else { None };
        let Some((text, _)) = self.texts.iter().find(|&(_, &other)| Some(other as u64) == number) else {
            return self
                .refuse("device code can read a `&str` only if it is a constant; use a byte string, as in `b\"..\"`");
        };
        let words = std::iter::once(text.len() as u64).chain(text.bytes().map(u64::from)).collect();
        self.materialise(&Part { ty: slice, words: &[0], pointees: &[Pointee::Words(words)] }, "bytes")
    }

    pub(super) fn match_constant(&mut self, slot: Slot, place: &Place, fail: Option<Label>) -> Lowered<()> {
        let (ty, Encoded { words, pointees }) = self.constant_at(slot)?;
        self.match_part(&Part { ty, words: &words, pointees: &pointees }, place.clone(), fail)
    }

    fn match_part(&mut self, part: &Part<'_>, place: Place, fail: Option<Label>) -> Lowered<()> {
        let place = self.peel(place, 0)?;
        match &part.ty {
            Ty::Scalar(_) | Ty::Text => match (self.read(&place)?.data, self.materialise(part, "")?.data) {
                (Data::Scalar(actual), Data::Scalar(expected)) => self.expect(actual, Binary::Eq, expected, fail),
                _ => self.mismatch("match this"),
            },
            Ty::Ref(..) => part.target().map_or(Ok(()), |target| self.match_part(&target, place, fail)),
            Ty::Array(_, len) => {
                self.expect(self.len(&place)?, Binary::Eq, Operand::usize(*len), fail)?;
                part.parts().iter().zip(0..).try_for_each(|(inner, index)| {
                    let item = self.item(&place, Operand::usize(index))?;
                    self.match_part(inner, item, fail)
                })
            }
            _ => part.parts().iter().enumerate().filter(|&(index, _)| !part.is_inactive(index)).try_for_each(
                |(index, inner)| {
                    let field = self.field(&place, index)?;
                    self.match_part(inner, field, fail)
                },
            ),
        }
    }
}
