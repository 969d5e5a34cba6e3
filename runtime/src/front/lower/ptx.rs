//! A call of a function with inline PTX: `if on_gpu { ptx } else { body }`.
//!
//! Until a launch answers the question, both arms may run, so nothing that follows can rest on what the body does.

use std::sync::Arc;

use warpsmith_compiler::ir::{Assembly, Effect, Operand, Piece, Scalar, StmtKind, Synchronisation};

use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer, Stop};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn ptx_or_body(
        &mut self,
        pieces: &'static [Piece],
        args: Vec<Val>,
        result: Ty,
        body: &mut dyn FnMut(&mut Self) -> Lowered<Val>,
    ) -> Lowered<Val> {
        let place = Place::at(result.clone(), self.allocate(&result, None));
        let on_gpu = self.ir.value(Scalar::Bool, None);
        self.ir.push(StmtKind::Effect(Some(on_gpu), Effect::OnGpu));

        let loc = self.ir.loc;
        self.ir.open();
        match body(self) {
            Ok(value) => self.write(&place, value)?,
            Err(Stop::Diverged) => {}
            refused => return refused,
        }
        let otherwise = self.ir.close();

        self.ir.loc = loc;
        self.ir.open();
        let value = self.ptx(pieces, args, result, Synchronisation::of(&otherwise))?;
        self.write(&place, value)?;
        let then = self.ir.close();
        self.ir.push(StmtKind::If { cond: on_gpu.into(), then, otherwise });
        self.read(&place)
    }

    fn ptx(
        &mut self,
        pieces: &'static [Piece],
        args: Vec<Val>,
        result: Ty,
        synchronisation: Synchronisation,
    ) -> Lowered<Val> {
        let mut inputs = Vec::new();
        for arg in args {
            match arg.ty {
                Ty::Ref(..) => inputs.push(self.pointer(arg)?),
                _ => self.push_scalars(arg, &mut inputs)?,
            }
        }
        let (shape, mut zeros) = (Val { data: Data::zero(&result), ty: result }, Vec::new());
        self.push_scalars(shape.clone(), &mut zeros)?;
        let outputs: Vec<_> = zeros.iter().map(|&zero| self.ir.kernel.type_of(zero)).collect();
        let assembly = Arc::new(Assembly { pieces, outputs, loc: self.ir.kernel[self.ir.loc], synchronisation });
        self.effect(Effect::Ptx { assembly, inputs }, None);
        let mut count = 0;
        self.map_scalars(shape.into(), &mut |this, zero| {
            let (index, ty) = (count, this.ir.kernel.type_of(zero));
            count += 1;
            this.effect(Effect::PtxOutput { index, ty }, Some(ty)).unwrap_or(zero)
        })
    }

    fn push_scalars(&mut self, value: Val, all: &mut Vec<Operand>) -> Lowered<()> {
        let mut push = |_: &mut Self, scalar| {
            all.push(scalar);
            scalar
        };
        self.map_scalars(value.into(), &mut push).map(drop)
    }
}
