//! Confirms that what lowering found by name or derived by itself is what rustc chose: each callee, variant and field,
//! and the type of each value that is taken apart.

use std::rc::Rc;

use super::value::Place;
use super::{Lowered, Lowerer};
use crate::front::description::{Callee, Fact};
use crate::front::identity::Choice;
use crate::front::syntax::{Path, Slot};
use crate::front::ty::{Kind, Struct, Ty};
use crate::front::variant;

impl Lowerer<'_> {
    /// The twin in this slot. A refusal points at the current position.
    pub(super) fn callee_at(&mut self, slot: Slot) -> Lowered<Callee> {
        let Fact::Callee(callee, choice) = self.fact(slot)? else { return self.wrong_fact() };
        let description = &self.instance(callee)?.description;
        let has_scalar_receiver = match (choice, description.params.first()) {
            (Choice::Method { .. }, Some(&receiver)) => self.describe(receiver)?.referent().is_primitive(),
            _ => false,
        };
        choice.confirm(description.name, description.identity, has_scalar_receiver).or_else(|why| self.refuse(why))?;
        Ok(callee)
    }

    /// `place`, coerced to the type in this slot.
    ///
    /// Lowering does not see every coercion that rustc makes: not those into a closure's inferred parameter, say, nor to
    /// the type of a branch that a constant condition leaves out.
    pub(super) fn typed(&mut self, place: Place, slot: Slot) -> Lowered<Place> {
        let ty = self.type_at(slot)?;
        // rustc can describe every type that has the derive.
        if *ty.referent() == Ty::Opaque
            && place.ty.referent().declaration().is_some_and(|declared| !declared.is_outline)
        {
            return self.mismatch("use this value");
        }
        if place.ty.conforms_to(&ty) {
            return Ok(place);
        }
        let value = self.read(&place)?;
        self.coerce(value, &ty).map(Place::from)
    }

    /// The field that `place.name` reaches. Rust passes over a field that is private, and goes on through `Deref`.
    pub(super) fn visible_field(&mut self, place: Place, name: &str, may_change: bool) -> Lowered<Place> {
        let module = self.frame.context.tree.module;
        let is_visible = |fields: &Rc<Struct>| {
            let position = fields.position(name);
            position.is_some_and(|at| fields.declaration.is_none_or(|declared| declared.is_visible(at, module)))
        };
        let place = self.autoderef(place, may_change, &|ty| ty.as_struct().is_some_and(is_visible))?;
        if !place.ty.referent().as_struct().is_some_and(is_visible) {
            return self.mismatch(&format!("reach the field `{name}`"));
        }
        self.peel(place, 0).and_then(|place| self.named_field(&place, name))
    }

    /// The fields of a struct, or the number and the fields of an enum's variant.
    pub(super) fn variant(&mut self, ty: &Ty, path: Path) -> Lowered<(Option<usize>, Rc<Struct>)> {
        let Some(whole) = ty.as_struct() else { return self.mismatch("match this") };
        let Kind::Enum(discriminants) = &whole.kind else { return Ok((None, whole.clone())) };
        let named = |name: &str| whole.record.fields[1..].iter().position(|variant| variant.name == name);
        let number = match path {
            Path::Named(name) => named(name),
            Path::Resolved(slot, name) => {
                if !ty.conforms_to(&self.type_at(slot)?) {
                    return self.mismatch("match this");
                }
                let Fact::Sampled(_, sampler) = self.fact(slot)? else { return self.wrong_fact() };
                let (key, responders) = ((self.frame.context.instance.id, slot), self.responders());
                *self.variants.entry(key).or_insert_with(|| {
                    variant::find(discriminants.len(), name.and_then(named), slot, sampler, &responders)
                })
            }
        };
        match number.and_then(|number| Some((number, whole.fields[number + 1].as_struct()?))) {
            Some((number, fields)) => Ok((Some(number), fields.clone())),
            None => self.refuse(format!(
                "device code cannot tell which variant of `{0}` this is: a constant hides its name, or several variants \
                 hold iterators or refer to huge arrays; rename the constant, or write `{0}::` before the variant",
                whole.record.name
            )),
        }
    }
}
