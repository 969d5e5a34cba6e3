//! Checks, assertions, panics and printing, and the words that their messages are made from.

use std::panic;
use std::sync::Arc;

use warpsmith_compiler::ir::{
    Binary, Effect, MAX_FAULT_WORDS, MAX_PRINT_WORDS, Operand, Render, Scalar, SiteKind, StmtKind,
};

use super::merge::Merge;
use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer, panic_text};
use crate::front::Decoder;
use crate::front::query::{Query, Reply};
use crate::front::syntax::{Message, Node};
use crate::front::ty::{Kind, Ty};

impl Lowerer<'_> {
    /// `text` gets one word for each of `args`.
    pub(super) fn check(
        &mut self,
        kind: SiteKind,
        ok: Operand,
        args: Vec<Operand>,
        text: impl Fn(&[u64]) -> String + Send + Sync + 'static,
    ) {
        if ok != Operand::bool(true) {
            let site = self.ir.site(kind, Arc::new(text));
            self.ir.push(StmtKind::Check { ok, site, args });
        }
    }

    pub(super) fn assert(&mut self, cond: Node, message: &'static Message) -> Lowered<Val> {
        let ok = self.operand(cond)?;
        self.move_to(message.at);
        if message.args.is_empty() {
            let render = self.render(message);
            self.check(SiteKind::Panic, ok, Vec::new(), move |words| render(words));
        } else {
            // The arguments are evaluated only on failure.
            self.either(ok, |this, holds| if holds { Ok(()) } else { this.panic(message).map(drop) })?;
        }
        Ok(Val::unit())
    }

    pub(super) fn panic(&mut self, message: &'static Message) -> Lowered<Val> {
        let args = self.record(message, MAX_FAULT_WORDS)?;
        let site = self.ir.site(SiteKind::Panic, self.render(message));
        self.jump(StmtKind::Fail { site, args })
    }

    pub(super) fn print(&mut self, message: &'static Message) -> Lowered<Val> {
        let args = self.record(message, MAX_PRINT_WORDS)?;
        let site = self.ir.site(SiteKind::Print, self.render(message));
        self.ir.effect(Effect::Print(site), &args, &[]);
        Ok(Val::unit())
    }

    fn render(&self, message: &Message) -> Render {
        let (slot, responders, texts) = (message.text, self.responders(), self.final_texts.clone());
        Arc::new(move |words| {
            let words = Decoder { words, texts: texts.get().map_or(&[], Vec::as_slice) };
            // This runs the user's `Display` and `Debug` impls.
            match panic::catch_unwind(|| Query { words, ..Query::about(slot) }.ask(&responders)) {
                Ok(Reply::Text(text)) => text,
                Ok(_) => String::new(),
                Err(payload) => format!("(formatting this message panicked: {})", panic_text(&*payload)),
            }
        })
    }

    /// Evaluates a message's arguments, and gives their words.
    fn record(&mut self, message: &'static Message, limit: usize) -> Lowered<Vec<Operand>> {
        let places = message.args.iter().map(|arg| self.place(arg)).collect::<Result<Vec<_>, _>>()?;
        self.move_to(message.at);
        if places.iter().map(|place| shown_types(&place.ty, limit).len()).sum::<usize>() > limit {
            return self
                .refuse(format!("a message can show at most {limit} numbers; show fewer, or only part of an array"));
        }
        for &position in message.counts {
            let count = self.read_scalar(&places[position])?;
            self.check_order(SiteKind::Panic, count, Binary::Le, Operand::usize(u16::MAX.into()), |count, most| {
                format!("formatting argument out of range: a width or precision is at most {most}, but this is {count}")
            });
        }
        let mut words = Vec::new();
        places.into_iter().try_for_each(|place| self.words(place, &mut words))?;
        Ok(words)
    }

    fn words(&mut self, place: Place, words: &mut Vec<Operand>) -> Lowered<()> {
        let place = self.peel(place, 0)?;
        match &place.ty {
            Ty::Array(element, _) if element.layout().size() == 0 => {}
            Ty::Array(_, len) => {
                for index in 0..*len {
                    let item = self.item(&place, Operand::usize(index))?;
                    self.words(item, words)?;
                }
            }
            Ty::Struct(fields) => {
                for index in 0..fields.fields.len() {
                    let field = self.field(&place, index)?;
                    if matches!(fields.kind, Kind::Enum(_)) && field.ty.contains(|ty| matches!(ty, Ty::Ref(..))) {
                        self.variant_words(&place, index - 1, field, words)?;
                    } else {
                        self.words(field, words)?;
                    }
                }
            }
            _ => match self.read(&place)?.data {
                Data::Scalar(word) => words.push(word),
                _ => return self.mismatch("print this"),
            },
        }
        Ok(())
    }

    /// The words of a variant that holds references, which may be followed only if it is the active one.
    fn variant_words(&mut self, place: &Place, number: usize, fields: Place, words: &mut Vec<Operand>) -> Lowered<()> {
        let is_active = self.is_variant(place, number)?;
        let mut merge = Merge::new(None);
        self.either(is_active, |this, is_active| {
            let mut shown = Vec::new();
            match is_active {
                true => this.words(fields.clone(), &mut shown)?,
                false => {
                    shown.extend(shown_types(&fields.ty, usize::MAX).into_iter().map(|ty| Operand::integer(ty, 0)))
                }
            }
            this.deliver(&mut merge, Val::tuple(shown.into_iter().map(|word| this.wrap(word)).collect()))
        })?;
        self.collect(merge)?.parts().into_iter().try_for_each(|part| self.words(part.into(), words))
    }
}

/// The type of each word that shows a value of type `ty`. An array is cut short once it is past `limit`.
fn shown_types(ty: &Ty, limit: usize) -> Vec<Scalar> {
    match ty {
        Ty::Scalar(scalar) => vec![*scalar],
        Ty::Text => vec![Scalar::U32],
        Ty::Ref(to, _) => shown_types(to, limit),
        Ty::Array(element, len) => {
            let item = shown_types(element, limit);
            item.iter()
                .copied()
                .cycle()
                .take(item.len().saturating_mul(*len as usize).min(limit.saturating_add(1)))
                .collect()
        }
        Ty::Struct(fields) => fields.fields.iter().flat_map(|field| shown_types(field, limit)).collect(),
        Ty::Slice(_) | Ty::Opaque | Ty::Hidden(_) => Vec::new(),
    }
}
