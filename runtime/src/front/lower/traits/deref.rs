//! Automatic dereferencing and indexing, through references and through users' `Deref` and `Index` impls.

use crate::front::description::Fact;
use crate::front::lower::value::Place;
use crate::front::lower::{Lowered, Lowerer};
use crate::front::syntax::{At, Node, Slot};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    /// `*place`.
    pub fn follow(&mut self, place: &Place, may_change: bool) -> Lowered<Place> {
        let reference = match place.ty.declaration().map(|declared| declared.impls) {
            None => self.read(place)?,
            Some(impls) => {
                let Some(twin) = (if may_change { impls.deref_mut } else { impls.deref }) else {
                    return self.mismatch("dereference this");
                };
                let receiver = self.borrow(place, may_change)?;
                self.within_limits(|this| this.call(twin(), vec![receiver]))?
            }
        };
        self.deref(reference)
    }

    /// Goes through `Deref` impls, and the references before them, until the type behind the references has `arrived`.
    pub fn autoderef(&mut self, mut place: Place, may_change: bool, arrived: &dyn Fn(&Ty) -> bool) -> Lowered<Place> {
        let has_deref = |ty: &Ty| ty.declaration().is_some_and(|declared| declared.impls.deref.is_some());
        while has_deref(place.ty.referent()) && !arrived(place.ty.referent()) {
            let owner = self.peel(place, 0)?;
            place = self.follow(&owner, may_change)?;
        }
        Ok(place)
    }

    /// As `autoderef`, to the type behind the references of `expected`.
    pub fn autoderef_to(&mut self, place: Place, expected: &Ty) -> Lowered<Place> {
        let target = expected.referent();
        self.autoderef(place, matches!(expected, Ty::Ref(_, true)), &|ty| *target == Ty::Opaque || ty == target)
    }

    /// `base[index]`.
    pub fn indexed(&mut self, [base, index]: [Node; 2], slot: Slot, at: At, may_change: bool) -> Lowered<Place> {
        let base = self.place_for(base, may_change)?;
        let Fact::Index(shared, exclusive) = self.fact(slot)? else {
            let base = self.autoderef(base, may_change, &|_| false)?;
            let (base, index) = (self.peel(base, 0)?, self.value(index)?);
            self.move_to(at);
            return self.index(&base, index, true);
        };
        let Some(callee) = (if may_change { exclusive } else { Some(shared) }) else {
            self.move_to(at);
            return self.refuse("this goes through an `IndexMut` impl that is host code; add `#[device]` to it");
        };
        let args = vec![self.receiver(callee, base)?, self.value(index)?];
        self.move_to(at);
        self.call(callee, args).and_then(|reference| self.deref(reference))
    }
}
