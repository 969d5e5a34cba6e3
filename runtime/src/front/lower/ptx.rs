//! A call of a function with inline PTX: `if runs_ptx { ptx } else { body }`.
//!
//! Until a launch answers the question, both arms may run, so nothing that follows can rest on what the body does.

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
        let runs_ptx = self.ir.effect(Effect::RunsPtx, &[], &[Scalar::Bool])[0];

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
        self.ir.push(StmtKind::If { cond: runs_ptx, then, otherwise });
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
        let types: Vec<_> = zeros.iter().map(|&zero| self.ir.kernel.type_of(zero)).collect();
        let mut outputs =
            self.ir.effect(Effect::Ptx(Assembly { pieces, synchronisation }), &inputs, &types).into_iter();
        self.map_scalars(shape.into(), &mut |_, zero| outputs.next().unwrap_or(zero))
    }

    fn push_scalars(&mut self, value: Val, all: &mut Vec<Operand>) -> Lowered<()> {
        let mut push = |_: &mut Self, scalar| {
            all.push(scalar);
            scalar
        };
        self.map_scalars(value.into(), &mut push).map(drop)
    }
}
