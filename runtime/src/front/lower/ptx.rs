//! A call of a function with inline PTX: `if runs_ptx { ptx } else { body }`.
//!
//! Until a launch answers the question, both arms may run, so nothing that follows can rest on what the body does.

use warpsmith_compiler::ir::{Assembly, Effect, Loc, Operand, Scalar, StmtKind, Synchronisation};

use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer, Stop};
use crate::front::syntax::{Ptx, PtxParam};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn ptx_or_body(
        &mut self,
        ptx: &'static Ptx,
        generics: &[i128],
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
        let value = self.ptx(ptx, generics, args, result, Synchronisation::of(&otherwise))?;
        self.write(&place, value)?;
        let then = self.ir.close();
        self.ir.push(StmtKind::If { cond: runs_ptx, then, otherwise });
        self.read(&place)
    }

    fn ptx(
        &mut self,
        ptx: &'static Ptx,
        generics: &[i128],
        args: Vec<Val>,
        result: Ty,
        synchronisation: Synchronisation,
    ) -> Lowered<Val> {
        let (mut changed, mut inputs) = (Vec::new(), Vec::new());
        for (arg, _) in args.iter().zip(ptx.params).filter(|(_, param)| **param == PtxParam::InOut) {
            let place = self.deref(arg.clone())?;
            self.push_scalars(place.clone(), &mut inputs)?;
            changed.push(place);
        }
        // The in-out scalars are the first of the outputs too.
        let (in_out, mut outputs) = (inputs.len(), inputs.clone());
        for (arg, &param) in args.into_iter().zip(ptx.params) {
            let start = inputs.len();
            match (param, &arg.ty) {
                (PtxParam::InOut, _) => {}
                (_, Ty::Ref(..)) => inputs.push(self.pointer(arg)?),
                _ => self.push_scalars(arg.into(), &mut inputs)?,
            }
            if let PtxParam::Constant(name) = param
                && inputs[start..].iter().any(|input| input.word().is_none())
            {
                return self.not_constant(name);
            }
        }
        for &value in generics {
            let ty = if value < 0 { Scalar::I64 } else { Scalar::U64 };
            if !(ty.min()..=ty.max()).contains(&value) {
                return self.refuse(format!("PTX has no constants of over 64 bits, such as {value}; pass it in parts"));
            }
            inputs.push(Operand::integer(ty, value));
        }
        self.push_scalars(zero(&result), &mut outputs)?;
        if (inputs.len(), outputs.len()) != (ptx.inputs, ptx.outputs) {
            return self.refuse("a type of this function has the name of a number, but is not one; pass its fields");
        }

        let types: Vec<_> = outputs.iter().map(|&output| self.ir.kernel.type_of(output)).collect();
        let assembly = Assembly { pieces: ptx.pieces, in_out, synchronisation };
        let mut outputs = self.ir.effect(Effect::Ptx(assembly), &inputs, &types).into_iter();
        let mut gather =
            |this: &mut Self, ty| this.map_scalars(zero(ty), &mut |_, zero| outputs.next().unwrap_or(zero));
        for place in &changed {
            let value = gather(self, &place.ty)?;
            self.write(place, value)?;
        }
        gather(self, &result)
    }

    /// Refuses the call, at the caller's line.
    fn not_constant<T>(&mut self, param: &str) -> Lowered<T> {
        let Loc { function, caller, .. } = self.ir.kernel[self.ir.loc];
        self.ir.loc = caller.unwrap_or(self.ir.loc);
        self.refuse(format!(
            "`{param}` is written into the PTX of `{function}`, so its argument must be a constant; pass a literal, a \
             `const`, a const generic or a `const {{ .. }}` block, and write out each call of a loop"
        ))
    }

    fn push_scalars(&mut self, place: Place, all: &mut Vec<Operand>) -> Lowered<()> {
        let mut push = |_: &mut Self, scalar| {
            all.push(scalar);
            scalar
        };
        self.map_scalars(place, &mut push).map(drop)
    }
}

fn zero(ty: &Ty) -> Place {
    Val { data: Data::zero(ty), ty: ty.clone() }.into()
}
