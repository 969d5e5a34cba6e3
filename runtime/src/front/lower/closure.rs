//! Closures: a struct of captures, whose type also says what code to inline.
//!
//! A closure that borrows a local holds a copy of it, which is what Rust's precise captures amount to while nothing
//! changes it. It holds a reference only to an array, to spare the copy, to a `Cell`, or once it has been seen to
//! change the local.

use std::rc::Rc;

use super::value::{Data, Place, Spot, Val};
use super::{Binding, Context, Frame, Lowered, Lowerer};
use crate::front::syntax::{Closure, LocalId};
use crate::front::ty::{Kind, Ty};

#[derive(Clone)]
pub struct ClosureType {
    tree: &'static Closure,
    context: Context,
    /// The local behind each field, and whether the field is a reference to it.
    captures: Rc<[(LocalId, bool)]>,
}

impl PartialEq for ClosureType {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.context.instance.id == other.context.instance.id
    }
}

impl Lowerer<'_> {
    pub(super) fn closure(&mut self, tree: &'static Closure) -> Lowered<Val> {
        let mut outer: Vec<_> = tree.uses.iter().copied().filter(|&local| local < tree.first_local).collect();
        outer.sort_unstable();
        outer.dedup();
        let (mut captures, mut fields, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for local in outer {
            let Some(place) = self.local_place(local) else { continue };
            let is_changed = self.hints.changed_captures.contains(&(self.key(tree), local));
            let by_reference = !tree.is_move && (is_changed || place.ty.has_array() || place.ty.has_cell());
            let Val { ty, data } = if by_reference { self.borrow(&place, is_changed)? } else { self.read(&place)? };
            captures.push((local, by_reference));
            fields.push((self.local(local).name.to_owned(), ty));
            parts.push(data);
        }
        let kind = Kind::Closure(ClosureType { tree, context: self.frame.context.clone(), captures: captures.into() });
        Ok(Val { ty: Ty::structure("Closure", kind, fields), data: Data::Parts(parts) })
    }

    /// Calls the closure or function in `place`, or behind the references there.
    pub(super) fn invoke(&mut self, place: Place, args: Vec<Val>) -> Lowered<Val> {
        let mut place = self.peel(place, 0)?;
        let ClosureType { tree, context, captures } = match place.ty.kind() {
            Some(Kind::Closure(closure)) => closure.clone(),
            Some(&Kind::Function(callee)) => return self.call(callee, args),
            _ => return self.mismatch("call this"),
        };
        // A closure that is called once may change what it owns, although nothing holds it mutably.
        let may_change = captures.iter().any(|&(local, _)| context.tree.locals[local as usize].is_mutable);
        if tree.is_move && may_change && !matches!(place.spot, Spot::Memory { frozen: false, .. }) {
            let value = self.read(&place)?;
            place = Place { copy_of: place.copy_of, ..self.spill(&value, None) };
        }
        self.in_frame(Frame::new(context), |this| {
            for (index, &(local, by_reference)) in captures.iter().enumerate() {
                let mut capture = this.field(&place, index)?;
                if by_reference {
                    capture = this.read(&capture).and_then(|reference| this.deref(reference))?;
                }
                if !tree.is_move {
                    capture.copy_of = Some((this.key(tree), local));
                }
                this.frame.locals.insert(local, Binding::Place(capture));
            }
            this.move_to(tree.at);
            for ((pattern, ty), arg) in tree.params.iter().zip(args) {
                let ty = ty.map_or(Ok(Ty::Opaque), |slot| this.type_at(slot))?;
                let arg = this.coerce(arg, &ty)?;
                this.bind_argument(pattern, arg)?;
            }
            let result = tree.result.map_or(Ok(Ty::Opaque), |slot| this.type_at(slot))?;
            this.function_body("closure", &tree.body, tree.returns, result)
        })
    }
}
