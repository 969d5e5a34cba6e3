//! Nested bodies, jumps out of them, and the values that come out of several branches.

use warpsmith_compiler::ir::{Body, Label, Op, Operand, RegionId, RegionKind, StmtKind};

use super::value::{Place, Val};
use super::{Lowered, Lowerer, NodeKey, Stop};
use crate::front::ty::{Kind, Ty};

/// Collects the value of whichever branch runs.
pub struct Merge {
    /// The expression, where its branches' types may differ by a coercion.
    key: Option<NodeKey>,
    /// Absent until a branch has delivered.
    place: Option<(Ty, RegionId)>,
}

impl Merge {
    pub fn new(key: Option<NodeKey>) -> Self {
        Self { key, place: None }
    }
}

/// Somewhere that a jump can go.
pub struct Target {
    /// The tree's number for the label, or `RETURN`.
    pub id: u32,
    pub label: Label,
    pub merge: Merge,
    /// The type that values are coerced to on the way.
    pub expected: Ty,
}

pub const RETURN: u32 = u32::MAX;

/// The type that `a` and `b` both coerce to.
pub fn join(a: &Ty, b: &Ty) -> Ty {
    match (a, b) {
        _ if a == b => a.clone(),
        (Ty::Ref(inner, _), Ty::Ref(..)) if a.indirections() > b.indirections() => join(inner, b),
        (Ty::Ref(..), Ty::Ref(inner, _)) if a.indirections() < b.indirections() => join(a, inner),
        (Ty::Ref(to, is_mutable), Ty::Ref(..)) => match &**to {
            Ty::Array(element, _) => Ty::Slice(element.clone()).reference(*is_mutable),
            _ => a.clone(),
        },
        (Ty::Array(a, len), Ty::Array(b, _)) => Ty::Array(join(a, b).into(), *len),
        (Ty::Struct(a), Ty::Struct(b)) if a.kind == Kind::Tuple => {
            Ty::tuple(a.fields.iter().zip(&b.fields).map(|(a, b)| join(a, b)).collect())
        }
        _ => a.clone(),
    }
}

impl Lowerer<'_> {
    /// Lowers a nested body, and gives its result unless it diverges.
    pub(super) fn body<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Body, Option<T>)> {
        let loc = self.ir.loc;
        self.ir.open();
        let result = lower(self);
        let body = self.ir.close();
        self.ir.loc = loc;
        match result {
            Ok(value) => Ok((body, Some(value))),
            Err(Stop::Diverged) => Ok((body, None)),
            Err(refused) => Err(refused),
        }
    }

    /// Lowers a block that `lower` may leave by its label.
    pub(super) fn block(&mut self, lower: impl FnOnce(&mut Self, Label) -> Lowered<()>) -> Lowered<()> {
        let label = self.ir.label(None);
        let (body, _) = self.body(|this| lower(this, label))?;
        self.ir.push(StmtKind::Block { label, body });
        Ok(())
    }

    /// Lowers a loop that `lower` may leave by its label.
    pub(super) fn forever(&mut self, label: Label, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let (body, _) = self.body(lower)?;
        self.ir.push(StmtKind::Loop { label, body });
        Ok(())
    }

    pub(super) fn either(
        &mut self,
        cond: Operand,
        mut lower: impl FnMut(&mut Self, bool) -> Lowered<()>,
    ) -> Lowered<()> {
        let (then, _) = self.body(|this| lower(this, true))?;
        let (otherwise, _) = self.body(|this| lower(this, false))?;
        self.ir.push(StmtKind::If { cond, then, otherwise });
        Ok(())
    }

    pub(super) fn jump<T>(&mut self, jump: StmtKind) -> Lowered<T> {
        self.ir.push(jump);
        Err(Stop::Diverged)
    }

    pub(super) fn jump_unless(&mut self, cond: Operand, jump: StmtKind) -> Lowered<()> {
        self.either(cond, |this, holds| if holds { Ok(()) } else { this.jump(jump.clone()) })
    }

    pub(super) fn deliver(&mut self, merge: &mut Merge, value: Val) -> Lowered<()> {
        let (ty, region) = merge.place.get_or_insert_with(|| {
            let hint = merge.key.and_then(|key| self.hints.merged_types.get(&key));
            let ty = hint.map_or(value.ty.clone(), |hint| join(&value.ty, hint));
            let region = self.ir.region(None, ty.layout(), RegionKind::Local);
            (ty, region)
        });
        let joint = join(ty, &value.ty);
        if let Some(key) = merge.key.filter(|_| joint != *ty) {
            self.hints.changed |= self.hints.merged_types.insert(key, joint.clone()).is_none_or(|old| old != joint);
            return if self.hints.changed { Ok(()) } else { self.mismatch("give these branches one type") };
        }
        let ptr = self.ir.op(Op::Address(*region));
        self.write(&Place::at(ty.clone(), ptr), value)
    }

    /// The merged value. If no branch delivered one, control does not get here.
    pub(super) fn collect(&mut self, merge: Merge) -> Lowered<Val> {
        let Some((ty, region)) = merge.place else { return self.jump(StmtKind::Return) };
        let ptr = self.ir.op(Op::Address(region));
        Ok(Val { data: self.load(&ty, ptr, true), ty })
    }

    /// Runs `lower` with a new target in reach, and gives what was delivered to it.
    pub(super) fn with_target(&mut self, target: Target, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Val> {
        self.frame.targets.push(target);
        let result = lower(self);
        let merge = self.frame.targets.pop().map_or(Merge::new(None), |target| target.merge);
        result?;
        self.collect(merge)
    }

    /// Lowers a block whose value is that of `lower`, or one that a jump to `id` brings.
    pub(super) fn exitable(&mut self, target: Target, lower: impl FnOnce(&mut Self) -> Lowered<Val>) -> Lowered<Val> {
        let (id, label) = (target.id, target.label);
        self.with_target(target, |this| {
            let (body, _) = this.body(|this| {
                let value = lower(this)?;
                this.deliver_to(id, value)
            })?;
            this.ir.push(StmtKind::Block { label, body });
            Ok(())
        })
    }

    pub(super) fn target(&self, id: u32) -> Lowered<usize> {
        self.frame.targets.iter().rposition(|target| target.id == id).map_or_else(|| self.wrong_fact(), Ok)
    }

    /// Gives the label to leave by.
    pub(super) fn deliver_to(&mut self, id: u32, value: Val) -> Lowered<Label> {
        let index = self.target(id)?;
        let value = self.coerce(value, &self.frame.targets[index].expected.clone())?;
        let mut merge = std::mem::replace(&mut self.frame.targets[index].merge, Merge::new(None));
        self.deliver(&mut merge, value)?;
        self.frame.targets[index].merge = merge;
        Ok(self.frame.targets[index].label)
    }
}
