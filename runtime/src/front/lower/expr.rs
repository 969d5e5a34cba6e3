//! Expressions: the dispatch, places, and the ones that build values.

use std::rc::Rc;

use warpsmith_compiler::ir::{Binary, Const, Op, Operand, RegionKind, Scalar, StmtKind};

use super::merge::{RETURN, join};
use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::syntax::{At, Expr, Node, Number, Path, Slot};
use crate::front::ty::{Kind, Ty};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: Node) -> Lowered<Val> {
        self.within_limits(|this| this.dispatch(expr))
    }

    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Lowered<Vec<Val>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn operand(&mut self, expr: Node) -> Lowered<Operand> {
        let value = self.value(expr)?;
        self.scalar(value)
    }

    pub(super) fn place(&mut self, expr: Node) -> Lowered<Place> {
        self.place_for(expr, false)
    }

    /// If the place `may_change` and is part of a temporary array, that is a copy: it may share a constant's memory.
    pub(super) fn place_for(&mut self, expr: Node, may_change: bool) -> Lowered<Place> {
        self.within_limits(|this| match *expr {
            // Only dead code can name a local that was never assigned.
            Expr::Local(id) => this.local_place(id).map_or_else(|| this.jump(StmtKind::Return), Ok),
            Expr::Field(base, name) => {
                let base = this.place_for(base, may_change)?;
                this.visible_field(base, name, may_change)
            }
            Expr::Typed(inner, ty) => this.place_for(inner, may_change).and_then(|place| this.typed(place, ty)),
            Expr::Index(base, index, slot, at) => this.indexed([base, index], slot, at, may_change),
            Expr::Deref(pointer) => {
                this.place_for(pointer, may_change).and_then(|place| this.follow(&place, may_change))
            }
            _ => {
                let value = this.value(expr)?;
                Ok(if may_change && value.ty.has_array() || value.ty.has_cell() {
                    this.spill(&value, None)
                } else {
                    value.into()
                })
            }
        })
    }

    fn dispatch(&mut self, expr: Node) -> Lowered<Val> {
        match *expr {
            Expr::Local(_) | Expr::Typed(..) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(_) => {
                let place = self.place(expr)?;
                self.read(&place)
            }
            Expr::Bool(value) => Ok(self.wrap(Operand::bool(value))),
            Expr::Number(number, ty) => {
                let ty = self.type_at(ty)?;
                self.number(number, &ty)
            }
            Expr::NumberUnderCast(number, ty) => {
                let ty = match (number, self.type_at(ty)?) {
                    (Number::Integer(_), ty) if ty.is_wide() => return self.number(number, &ty),
                    (Number::Integer(_), Ty::Scalar(ty)) if ty.is_integer() => ty,
                    (Number::Float(_), Ty::Scalar(ty)) if ty.is_float() => ty,
                    (Number::Integer(_), _) => Scalar::I32,
                    (Number::Float(_), _) => Scalar::F64,
                };
                self.number(number, &Ty::Scalar(ty))
            }
            Expr::Constant(slot, name) => self.constant(slot, name),
            Expr::Function(slot, at) => self.callee_called_at(slot, at).map(Val::function),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Tuple(parts) => self.values(parts).map(Val::tuple),
            Expr::Array(items) => self.array(items),
            Expr::Repeat(item, ty) => self.repeat(item, ty),
            Expr::Construct(ty, variant, fields, base) => self.construct(ty, variant, fields, base),
            Expr::Shared(ty, len, at) => self.shared(ty, len, at),
            Expr::Borrow(is_mutable, place) => {
                let place = self.place_for(place, is_mutable)?;
                self.borrow(&place, is_mutable)
            }
            Expr::Cast(value, ty) => {
                let (value, ty) = (self.value(value)?, self.type_at(ty)?);
                self.cast(value, &ty)
            }
            Expr::Unary(is_negation, operand, callee, at) => self.unary(is_negation, operand, callee, at),
            Expr::Binary(operation) => self.binary(operation),
            Expr::Compare(operation) => self.compare(operation),
            Expr::Update(operation, order) => self.update(operation, order),
            Expr::Assign(place, value) => self.assign(place, value),
            Expr::And(left, right) => self.short_circuit(left, right, true),
            Expr::Or(left, right) => self.short_circuit(left, right, false),
            Expr::Call(callee, args, at) => {
                let (callee, args) = (self.callee_called_at(callee, at)?, self.values(args)?);
                self.move_to(at);
                self.call(callee, args)
            }
            Expr::Method(callee, receiver, args, at) => self.method(callee, receiver, args, at),
            Expr::Invoke(function, args, at) => {
                let (function, args) = (self.place_for(function, true)?, self.values(args)?);
                self.move_to(at);
                self.invoke(function, args)
            }
            Expr::Block(statements) => self.statements(statements),
            Expr::Labelled(label, body) => self.labelled(expr, label, body),
            Expr::If(cond, then, otherwise, at) => self.branch(expr, cond, [Some(then), otherwise], at),
            Expr::Matches(..) => self.wrong_fact(),
            Expr::Match(value, arms) => self.choose(expr, value, arms),
            Expr::Loop(label, cond, body) => self.repeat_while(expr, label, cond, body),
            Expr::For(each) => self.for_loop(each),
            Expr::Break(id, value) => self.leave(id, value),
            Expr::Return(value) => self.leave(RETURN, value),
            Expr::Try(value, convert, at) => self.question_mark(value, convert, at),
            Expr::Continue(id) => self.jump(StmtKind::Continue(self.frame.targets[self.target(id)?].label)),
            Expr::Assert(cond, message) => self.assert(cond, message),
            Expr::Panic(message) => self.panic(message),
            Expr::Print(message) => self.print(message),
        }
    }

    pub(super) fn number(&self, number: Number, ty: &Ty) -> Lowered<Val> {
        let constant = match (number, ty) {
            (Number::Integer(value), _) if ty.is_wide() => return Ok(Val::integer(ty, value)),
            (Number::Integer(value), &Ty::Scalar(ty)) if !ty.is_float() => Some(Const::integer(ty, value)),
            (Number::Float(text), &Ty::Scalar(ty @ Scalar::F32)) => {
                text.parse().ok().map(|value: f32| Const { ty, word: value.to_bits().into() })
            }
            (Number::Float(text), &Ty::Scalar(ty @ Scalar::F64)) => {
                text.parse().ok().map(|value: f64| Const { ty, word: value.to_bits() })
            }
            _ => None,
        };
        constant.map_or_else(|| self.mismatch("use this literal"), |constant| Ok(self.wrap(Operand::Const(constant))))
    }

    fn array(&mut self, items: &'static [Expr]) -> Lowered<Val> {
        let items = self.values(items)?;
        let element = items.iter().map(|item| item.ty.clone()).reduce(|a, b| join(&a, &b)).unwrap_or(Ty::Opaque);
        let items = items.into_iter().map(|item| self.fit(item, &element)).collect::<Result<Vec<_>, _>>()?;
        Ok(Val { ty: Ty::Array(Rc::new(element), items.len() as u64), data: Data::Parts(items) })
    }

    fn repeat(&mut self, item: Option<Node>, ty: Slot) -> Lowered<Val> {
        let ty = self.type_at(ty)?;
        let (Ty::Array(element, _), Some(item)) = (&ty, item) else { return Ok(Val { data: Data::zero(&ty), ty }) };
        let item = self.value(item)?;
        Ok(Val { data: Data::Repeat(Box::new(self.fit(item, element)?)), ty: self.revealed(ty) })
    }

    fn construct(
        &mut self,
        ty: Slot,
        variant: Path,
        given: &'static [(&'static str, Expr)],
        base: Option<Node>,
    ) -> Lowered<Val> {
        let ty = self.type_at(ty)?;

        let (number, fields) = self.variant(&ty, variant)?;
        let mut parts = vec![None; fields.fields.len()];
        for (name, expr) in given {
            let Some(index) = fields.position(name) else { return self.mismatch("set this field") };
            let value = self.value(expr)?;
            parts[index] = Some(self.fit(value, &fields.fields[index])?);
        }
        let base = base.map(|base| self.place(base)).transpose()?;
        if base.as_ref().is_some_and(|base| base.ty != ty) {
            return self.mismatch("take the other fields from this");
        }
        let mut complete = |(index, part)| match (part, &base) {
            (Some(part), _) => Ok(part),
            (None, Some(base)) => self.field(base, index).and_then(|field| self.read(&field)).map(|value| value.data),
            (None, None) => Ok(Data::zero(&fields.fields[index])),
        };
        let data = Data::Parts(parts.into_iter().enumerate().map(&mut complete).collect::<Result<Vec<_>, _>>()?);
        Ok(self.assembled(ty, number, data))
    }

    /// What a constructor that is used as a function makes of `args`.
    pub(super) fn call_constructor(&mut self, ty: Ty, variant: &'static str, args: Vec<Val>) -> Lowered<Val> {
        let (number, fields) = self.variant(&ty, Path::Named(variant))?;
        if number.is_some() == variant.is_empty() || fields.fields.len() != args.len() {
            return self.refuse("this is a function, but its name is a constructor's; give it a name in lower case");
        }
        let parts = args.into_iter().zip(&fields.fields).map(|(arg, ty)| self.fit(arg, ty)).collect::<Lowered<_>>()?;
        Ok(self.assembled(ty, number, Data::Parts(parts)))
    }

    /// A struct, or an enum's variant, whose fields have just been fitted.
    pub(super) fn assembled(&self, ty: Ty, variant: Option<usize>, data: Data) -> Val {
        let ty = self.revealed(ty);
        match variant {
            Some(number) => enum_value(ty, number, data),
            None => Val { ty, data },
        }
    }

    pub(super) fn cast(&mut self, value: Val, to: &Ty) -> Lowered<Val> {
        if to.form().is_some() || (to.is_primitive() && value.ty.form().is_some()) {
            return self.cast_compound(value, to);
        }
        let &Ty::Scalar(to) = to else { return self.coerce(value, to) };
        let Some(Kind::Enum(discriminants)) = value.ty.kind().cloned() else {
            let operand = self.scalar(value)?;
            return Ok(Val::scalar(to, self.ir.cast(to, operand)));
        };
        let number = self.variant_number(&value.into())?;
        let mut result = self.ir.cast(to, number);
        for (index, discriminant) in (0..).zip(discriminants).filter(|(index, discriminant)| index != discriminant) {
            let is_it = self.ir.binary(Binary::Eq, number, Operand::integer(Scalar::U32, index));
            result = self.ir.op(Op::Select(is_it, Operand::integer(to, discriminant), result));
        }
        Ok(Val::scalar(to, result))
    }

    pub(super) fn variant_number(&mut self, place: &Place) -> Lowered<Operand> {
        let number = self.field(place, 0)?;
        self.read_scalar(&number)
    }

    fn shared(&mut self, slot: Slot, len: Option<Node>, at: At) -> Lowered<Val> {
        let (element, len) = (self.type_at(slot)?, len.map(|len| self.operand(len)).transpose()?);
        self.move_to(at);
        let region = *self
            .shared
            .entry((self.frame.context.instance.id, slot))
            .or_insert_with(|| self.ir.region(None, element.layout(), RegionKind::Shared { lens: Vec::new() }));
        self.ir.push(StmtKind::Reserve { region, len: len.unwrap_or(Operand::usize(1)) });
        let ptr = self.ir.op(Op::Address(region));
        self.shared_addresses.insert(ptr, region);
        Ok(match len {
            Some(len) => Val::slice(Rc::new(element), true, ptr, len),
            None => Val { ty: element.reference(true), data: Data::Scalar(ptr) },
        })
    }
}

/// The variant `number` of the enum `ty`, with these fields.
pub(super) fn enum_value(ty: Ty, number: usize, fields: Data) -> Val {
    let mut data = Data::zero(&ty);
    if let Data::Parts(parts) = &mut data {
        parts[0] = Data::Scalar(Operand::integer(Scalar::U32, number as i128));
        parts[number + 1] = fields;
    }
    Val { ty, data }
}
