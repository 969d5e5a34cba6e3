//! Statements, locals, branches and plain loops.

use std::rc::Rc;

use warpsmith_compiler::ir::{Label, Op, Operand, RegionKind, StmtKind};

use super::merge::{Merge, RETURN, Target};
use super::pattern::{binds, locals};
use super::value::{Data, Place, Spot, Val};
use super::{Binding, Lowered, Lowerer};
use crate::front::syntax::{self, Arm, At, Expr, Let, LocalId, Mode, Node, Pat, Slot, Stmt};
use crate::front::ty::{Struct, Ty};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &'static [Stmt]) -> Lowered<Val> {
        for statement in statements {
            let (Stmt::Let(_, at) | Stmt::Expr(_, at) | Stmt::Value(_, at)) = statement;
            self.move_to(*at);
            match statement {
                Stmt::Let(binding, _) => self.let_statement(binding)?,
                Stmt::Expr(expr, _) => drop(self.value(expr)?),
                Stmt::Value(expr, _) => return self.value(expr),
            }
        }
        Ok(Val::unit())
    }

    fn let_statement(&mut self, Let { pattern, ty, value, otherwise }: &'static Let) -> Lowered<()> {
        let ty = ty.map(|slot| self.type_at(slot)).transpose()?;
        let Some(expr) = *value else { return self.declare(pattern, ty) };
        let mut place = self.place_for(expr, binds(pattern, &[Mode::RefMut]))?;
        if let Some(ty) = ty.filter(|ty| *ty != place.ty) {
            let value = self.read(&place)?;
            place = self.coerce(value, &ty)?.into();
        }
        let Some(otherwise) = *otherwise else { return self.bind_pattern(pattern, &place, None, None) };
        let mut merge = Merge::new(None);
        self.block(|this, matched| {
            this.block(|this, unmatched| {
                this.bind_pattern(pattern, &place, None, Some(unmatched))?;
                this.deliver_bindings(pattern, &mut merge)?;
                this.jump(StmtKind::Break(matched))
            })?;
            this.value(otherwise).map(drop)
        })?;
        self.collect_bindings(pattern, merge)
    }

    /// `let x;`. Without a written type, the first assignment gives it one.
    fn declare(&mut self, pattern: &'static Pat, ty: Option<Ty>) -> Lowered<()> {
        match (pattern, ty.filter(|ty| !ty.is_vague())) {
            (&Pat::Bind(local, ..), Some(ty)) => self.reserve(local, ty),
            (Pat::Tuple(_, parts), Some(Ty::Struct(fields))) if parts.len() == fields.fields.len() => {
                parts.iter().zip(&fields.fields).try_for_each(|(part, ty)| self.declare(part, Some(ty.clone())))?;
            }
            _ => locals(pattern).iter().for_each(|local| drop(self.frame.locals.remove(local))),
        }
        Ok(())
    }

    /// Memory for a local that is assigned later.
    fn reserve(&mut self, local: LocalId, ty: Ty) {
        let region = self.ir.region(Some(self.local(local).name.to_owned()), ty.layout(), RegionKind::Local);
        self.frame.locals.insert(local, Binding::Deferred(ty, region));
    }

    pub(super) fn local(&self, id: LocalId) -> &'static syntax::Local {
        &self.frame.context.tree.locals[id as usize]
    }

    /// The place of a local, if it has been assigned or has a written type.
    pub(super) fn local_place(&mut self, id: LocalId) -> Option<Place> {
        Some(match self.frame.locals.get(&id)? {
            Binding::Place(place) => place.clone(),
            Binding::Deferred(ty, region) => Place::at(ty.clone(), self.ir.op(Op::Address(*region))),
        })
    }

    pub(super) fn bind(&mut self, id: LocalId, value: Val) {
        let (local, mut place) = (self.local(id), Place::from(value.clone()));
        let name = (!self.frame.context.tree.is_library).then_some(local.name);
        self.name_shared(&value.data, local.name);
        if local.is_mutable || value.ty.has_cell() {
            place = self.spill(&value, Some(local.name));
        } else if value.ty.has_array() && matches!(place.spot, Spot::Value(_)) {
            // Indexing needs an address, and should not copy the array each time.
            place = self.spill(&value, Some(local.name));
            if let Spot::Memory { frozen, .. } = &mut place.spot {
                *frozen = true;
            }
        } else if let Some(name) = name {
            self.name(&value.ty, &value.data, name);
        }
        self.frame.locals.insert(id, Binding::Place(place));
    }

    /// Names the region of a `shared!` after the local that first holds it.
    fn name_shared(&mut self, data: &Data, name: &str) {
        match data {
            Data::Scalar(ptr) => {
                if let Some(&region) = self.shared_addresses.get(ptr) {
                    self.ir.kernel[region].name.get_or_insert_with(|| name.to_owned());
                }
            }
            Data::Parts(parts) => parts.iter().for_each(|part| self.name_shared(part, name)),
            Data::Repeat(_) | Data::Stored(_) => {}
        }
    }

    pub(super) fn assign(&mut self, place: Node, value: Node) -> Lowered<Val> {
        let value = self.value(value)?;
        if let Expr::Local(id) = *place
            && !self.frame.locals.contains_key(&id)
        {
            self.reserve(id, value.ty.clone());
        }
        let place = self.place_for(place, true)?;
        self.write(&place, value)?;
        Ok(Val::unit())
    }

    /// `&&`, or `||` if `is_and` is false.
    pub(super) fn short_circuit(&mut self, left: Node, right: Node, is_and: bool) -> Lowered<Val> {
        let left = self.operand(left)?;
        if let Some(word) = left.word() {
            return if (word != 0) == is_and { self.value(right) } else { Ok(self.wrap(left)) };
        }
        let mut merge = Merge::new(None);
        self.either(left, |this, holds| {
            let value = if holds == is_and { this.value(right)? } else { this.wrap(Operand::bool(holds)) };
            this.deliver(&mut merge, value)
        })?;
        self.collect(merge)
    }

    /// Goes on if `cond` holds, with its `let`s bound, and leaves `otherwise` if not.
    pub(super) fn require(&mut self, cond: Node, otherwise: Label) -> Lowered<()> {
        match *cond {
            Expr::And(left, right) => {
                self.require(left, otherwise)?;
                self.require(right, otherwise)
            }
            Expr::Matches(pattern, value) => {
                let place = self.scrutinee(value, std::iter::once(pattern))?;
                self.bind_pattern(pattern, &place, None, Some(otherwise))
            }
            _ => {
                let cond = self.operand(cond)?;
                self.jump_unless(cond, StmtKind::Break(otherwise))
            }
        }
    }

    pub(super) fn branch(
        &mut self,
        node: Node,
        cond: Node,
        [then, otherwise]: [Option<Node>; 2],
        at: At,
    ) -> Lowered<Val> {
        self.move_to(at);
        let mut merge = Merge::new(Some(self.key(node)));
        let mut arm = |this: &mut Self, holds| {
            let value = this.optional(if holds { then } else { otherwise })?;
            this.deliver(&mut merge, value)
        };
        if has_let(cond) {
            self.block(|this, done| {
                this.block(|this, unmatched| {
                    this.require(cond, unmatched)?;
                    arm(this, true)?;
                    this.jump(StmtKind::Break(done))
                })?;
                arm(this, false)
            })?;
        } else {
            let cond = self.operand(cond)?;
            self.move_to(at);
            match cond.word() {
                // Generic code may have an arm that is only valid for other types.
                Some(word) => return self.optional(if word != 0 { then } else { otherwise }),
                None => self.either(cond, arm)?,
            }
        }
        self.collect(merge)
    }

    fn optional(&mut self, expr: Option<Node>) -> Lowered<Val> {
        expr.map_or(Ok(Val::unit()), |expr| self.value(expr))
    }

    /// The place to match `patterns` against. A number is read once, unless a pattern borrows it.
    fn scrutinee(&mut self, value: Node, patterns: impl Iterator<Item = &'static Pat> + Clone) -> Lowered<Place> {
        let any_binds = |modes| patterns.clone().any(|pattern| binds(pattern, modes));
        let place = self.place_for(value, any_binds(&[Mode::RefMut]))?;
        if matches!(place.ty, Ty::Scalar(_)) && !any_binds(&[Mode::Ref, Mode::RefMut]) {
            Ok(self.read(&place)?.into())
        } else {
            Ok(place)
        }
    }

    pub(super) fn choose(&mut self, node: Node, value: Node, arms: &'static [Arm]) -> Lowered<Val> {
        let place = self.scrutinee(value, arms.iter().map(|arm| &arm.pattern))?;
        let mut merge = Merge::new(Some(self.key(node)));
        self.block(|this, done| {
            arms.iter().enumerate().try_for_each(|(index, arm)| {
                this.move_to(arm.at);
                // The arms are exhaustive, so the last needs no test.
                let is_last = index + 1 == arms.len() && arm.guard.is_none();
                let mut take = |this: &mut Self, next| {
                    this.bind_pattern(&arm.pattern, &place, arm.guard, next)?;
                    let value = this.value(&arm.body)?;
                    this.deliver(&mut merge, value)?;
                    this.jump(StmtKind::Break(done))
                };
                if is_last { take(this, None) } else { this.block(|this, next| take(this, Some(next))) }
            })?;
            // Only arms that are themselves unreachable lead here.
            this.jump(StmtKind::Return)
        })?;
        self.collect(merge)
    }

    pub(super) fn new_target(&mut self, node: Option<Node>, syntax::Label(id, name): syntax::Label) -> Target {
        Target {
            id,
            label: self.ir.label(name),
            merge: Merge::new(node.map(|node| self.key(node))),
            expected: Ty::Opaque,
        }
    }

    pub(super) fn labelled(&mut self, node: Node, label: syntax::Label, body: Node) -> Lowered<Val> {
        let target = self.new_target(Some(node), label);
        self.exitable(target, |this| this.value(body))
    }

    /// `loop`, or with a condition, `while`.
    pub(super) fn repeat_while(
        &mut self,
        node: Node,
        label: syntax::Label,
        cond: Option<Node>,
        body: Node,
    ) -> Lowered<Val> {
        let target = self.new_target(Some(node), label);
        let exit = target.label;
        self.with_target(target, |this| {
            if cond.is_some() {
                this.deliver_to(label.0, Val::unit())?;
            }
            this.forever(exit, |this| {
                cond.map(|cond| this.require(cond, exit)).transpose()?;
                this.value(body).map(drop)
            })
        })
    }

    /// `break` or `return`.
    pub(super) fn leave(&mut self, id: u32, value: Option<Node>) -> Lowered<Val> {
        let value = self.optional(value)?;
        self.leave_with(id, value)
    }

    /// `value?`. `convert` makes the function's result from a failure.
    pub(super) fn question_mark(&mut self, value: Node, convert: Slot, at: At) -> Lowered<Val> {
        let value = self.value(value)?;
        self.move_to(at);
        let success =
            |fields: &Rc<Struct>| ["Some", "Ok", "Continue"].into_iter().find(|name| fields.position(name).is_some());
        let Some(success) = value.ty.as_struct().and_then(success) else { return self.wrong_fact() };
        let mut output = None;
        self.block(|this, done| {
            this.block(|this, failed| {
                output = Some(this.payload(value.clone(), success, failed)?);
                this.jump(StmtKind::Break(done))
            })?;
            let result = this.callee_at(convert).and_then(|convert| this.call(convert, vec![value]))?;
            this.leave_with(RETURN, result).map(drop)
        })?;
        output.map_or_else(|| self.jump(StmtKind::Return), Ok)
    }

    fn leave_with(&mut self, id: u32, value: Val) -> Lowered<Val> {
        if self.frame.targets.iter().all(|target| target.id != id) {
            // The kernel's own body is no target: leaving it ends the thread.
            return self.jump(StmtKind::Return);
        }
        let label = self.deliver_to(id, value)?;
        self.jump(StmtKind::Break(label))
    }
}

fn has_let(cond: Node) -> bool {
    match *cond {
        Expr::Matches(..) => true,
        Expr::And(left, right) => has_let(right) || has_let(left),
        _ => false,
    }
}
