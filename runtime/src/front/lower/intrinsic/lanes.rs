//! The intrinsics that treat a vector, a matrix or a tuple as a flat list of scalars, its *lanes*.

use warpsmith_compiler::ir::{Binary, Op, Operand};

use crate::front::description::Intrinsic;
use crate::front::lower::value::{Data, Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    /// The scalars of `value`, or of what it refers to.
    fn lanes(&mut self, value: Val) -> Lowered<Vec<Operand>> {
        let (place, mut lanes) = (self.peel(value.into(), 0)?, Vec::new());
        self.map_scalars(place, &mut |_, lane| {
            lanes.push(lane);
            lane
        })?;
        Ok(lanes)
    }

    pub(super) fn regroup(&mut self, args: Vec<Val>, result: Ty) -> Lowered<Val> {
        let lanes = args.into_iter().map(|arg| self.lanes(arg)).collect::<Result<Vec<_>, _>>()?;
        let mut lanes = lanes.into_iter().flatten();
        let zeros = Place::from(Val { data: Data::zero(&result), ty: result });
        self.map_scalars(zeros, &mut |this, zero| {
            lanes.next().map_or(zero, |lane| this.ir.cast(this.ir.kernel.type_of(zero), lane))
        })
    }

    /// What `each`, which takes and gives scalars, makes of each lane.
    pub(super) fn lanewise(&mut self, each: Intrinsic, args: Vec<Val>) -> Lowered<Vec<Val>> {
        let args = args.into_iter().map(|arg| self.lanes(arg)).collect::<Result<Vec<_>, _>>()?;
        let count = args.iter().map(Vec::len).max().unwrap_or(0);
        if args.iter().any(|lanes| lanes.len() != 1 && lanes.len() != count) {
            return self.wrong_fact();
        }
        let lane = |index: usize| {
            let operands = args.iter().map(|lanes| self.wrap(lanes[index % lanes.len()])).collect();
            self.intrinsic(each, operands, Ty::Opaque)
        };
        (0..count).map(lane).collect()
    }

    pub(super) fn every(&mut self, test: Intrinsic, args: Vec<Val>) -> Lowered<Operand> {
        self.lanewise(test, args)?.into_iter().try_fold(Operand::bool(true), |so_far, holds| {
            self.scalar(holds).map(|holds| self.ir.binary(Binary::And, so_far, holds))
        })
    }

    pub(super) fn part_at(&mut self, whole: Val, index: Val, result: Ty) -> Lowered<Val> {
        let (whole, index) = (self.deref(whole)?, self.scalar(index)?);
        let count = whole.ty.as_struct().map_or(0, |fields| fields.fields.len());
        let mut chosen = None;
        for position in 0..count {
            let (field, _) = self.field(&whole, position).map(|field| self.address(&field))?;
            let is_it = self.ir.binary(Binary::Eq, index, Operand::usize(position as u64));
            chosen = Some(chosen.map_or(field, |earlier| self.ir.op(Op::Select(is_it, field, earlier))));
        }
        chosen.map_or_else(|| self.wrong_fact(), |ptr| Ok(Val { ty: result, data: Data::Scalar(ptr) }))
    }
}
