//! The types of iterators and closures, which rustc can name but not describe.
//!
//! Each such Rust type has one representation in lowering. That is learnt when a value of it is first stored in
//! something that has a type of its own, such as an `Option`. The kernel is then lowered again, so that a `None` from
//! before that point has room for the value too.

use std::rc::Rc;

use super::Lowerer;
use crate::front::ty::{Kind, Ty};

impl Lowerer<'_> {
    /// `ty`, with what is known of its hidden parts filled in.
    pub(super) fn revealed(&self, ty: Ty) -> Ty {
        let inner = |ty: &Ty| self.revealed(ty.clone());
        match &ty {
            _ if self.hints.hidden_types.is_empty() || !ty.is_vague() => ty,
            Ty::Hidden(id) => self.hints.hidden_types.get(id).map_or(ty.clone(), inner),
            Ty::Ref(to, is_mutable) => inner(to).reference(*is_mutable),
            Ty::Slice(element) => Ty::Slice(Rc::new(inner(element))),
            Ty::Array(element, len) => Ty::Array(Rc::new(inner(element)), *len),
            Ty::Struct(fields) => fields.with_fields(fields.fields.iter().map(inner)).into(),
            _ => ty,
        }
    }

    /// Learns the hidden parts of `expected` from a value of that Rust type.
    pub(super) fn learn(&mut self, expected: &Ty, actual: &Ty) {
        match (expected, actual) {
            _ if !expected.is_vague() => {}
            (_, Ty::Hidden(_)) => {}
            (Ty::Hidden(id), _) => self.hints.changed |= self.hints.hidden_types.insert(*id, actual.clone()).is_none(),
            (Ty::Ref(a, _), Ty::Ref(b, _)) | (Ty::Slice(a) | Ty::Array(a, _), Ty::Slice(b) | Ty::Array(b, _)) => {
                self.learn(a, b);
            }
            (Ty::Struct(a), Ty::Struct(b)) => a.fields.iter().zip(&b.fields).for_each(|(a, b)| self.learn(a, b)),
            _ => {}
        }
    }
}

/// Whether the kernel makes no value of this type, since it would have had to store one of a type that is still hidden.
pub(super) fn is_never_made(ty: &Ty) -> bool {
    match ty {
        Ty::Hidden(_) => true,
        Ty::Ref(inner, _) | Ty::Array(inner, 1..) => is_never_made(inner),
        Ty::Struct(fields) => {
            ty.is_vague()
                && !matches!(fields.kind, Kind::Enum(_) | Kind::Uninit)
                && fields.fields.iter().any(is_never_made)
        }
        _ => false,
    }
}
