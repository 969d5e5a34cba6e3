//! `Clone`: a copy, in which each part whose impl was written by hand is replaced by what that impl gives.

use warpsmith_compiler::ir::{Operand, Unroll};

use crate::front::lower::memory::Progression;
use crate::front::lower::value::{Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::ty::{Kind, Ty};

impl Ty {
    pub fn clones_by_copy(&self) -> bool {
        !self.contains(|ty| ty.declaration().is_some_and(|declared| !declared.derives_clone))
    }
}

impl Lowerer<'_> {
    pub fn cloned(&mut self, place: &Place) -> Lowered<Val> {
        let copy = self.read(place)?;
        if copy.ty.clones_by_copy() {
            return Ok(copy);
        }
        let copy = self.spill(&copy, None);
        self.clone_parts(place, &copy)?;
        self.read(&copy)
    }

    fn clone_parts(&mut self, from: &Place, to: &Place) -> Lowered<()> {
        match (&from.ty, from.ty.declaration()) {
            (ty, _) if ty.clones_by_copy() => Ok(()),
            (Ty::Struct(fields), Some(declared)) if !declared.derives_clone => {
                let Some(twin) = declared.impls.clone else {
                    return self.refuse(format!(
                        "the `Clone` impl of `{}` is host code, or has bounds that its type lacks; add `#[device]` to \
                         it, or put `#[derive(Clone)]` beside its `DeviceType`",
                        fields.record.name
                    ));
                };
                let original = self.borrow(from, false)?;
                self.call(twin(), vec![original]).and_then(|clone| self.write(to, clone))
            }
            (Ty::Struct(fields), _) => (0..fields.fields.len()).try_for_each(|index| {
                let (from_part, to_part) = (self.field(from, index)?, self.field(to, index)?);
                match (&fields.kind, index.checked_sub(1)) {
                    (Kind::Enum(_), Some(number)) => {
                        self.if_variant(from, number, |this| this.clone_parts(&from_part, &to_part))
                    }
                    _ => self.clone_parts(&from_part, &to_part),
                }
            }),
            (Ty::Array(_, len), _) => {
                let label = self.ir.label(None);
                self.counted(label, Progression::below(Operand::usize(*len)), Unroll::Auto, |this, index| {
                    let (from, to) = (this.item(from, index)?, this.item(to, index)?);
                    this.clone_parts(&from, &to)
                })
            }
            _ => Ok(()),
        }
    }
}
