//! Values and places, and the steps between them: fields, reads, borrows and coercions.

use std::rc::Rc;

use warpsmith_compiler::ir::{Const, Op, Operand, Scalar};

use super::{Lowered, Lowerer, NodeKey};
use crate::front::description::Callee;
use crate::front::syntax::LocalId;
use crate::front::ty::{Kind, Ty};

/// An immutable value.
#[derive(Clone)]
pub struct Val {
    pub ty: Ty,
    pub data: Data,
}

/// A value's scalars, shaped by [`Ty::held_as`].
#[derive(Clone)]
pub enum Data {
    Scalar(Operand),
    /// A struct's fields or an array's items.
    Parts(Vec<Data>),
    /// An array whose items are all the same.
    Repeat(Box<Data>),
    /// An array, in memory that does not change while this value is in use.
    Stored(Operand),
}

#[derive(Clone)]
pub struct Place {
    pub ty: Ty,
    pub spot: Spot,
    /// The capture that this is part of, if a closure holds a copy of a local that it borrows in Rust.
    pub copy_of: Option<(NodeKey, LocalId)>,
}

#[derive(Clone)]
pub enum Spot {
    /// A temporary or an immutable local. Nothing can observe its address, so it gets one only when borrowed.
    Value(Data),
    /// A slice has a `len`. Frozen memory does not change while the place is in use.
    Memory { ptr: Operand, len: Option<Operand>, frozen: bool },
}

impl Val {
    pub fn scalar(ty: Scalar, operand: Operand) -> Self {
        Self { ty: Ty::Scalar(ty), data: Data::Scalar(operand) }
    }

    pub fn unit() -> Self {
        Self::tuple(Vec::new())
    }

    pub fn tuple(parts: Vec<Self>) -> Self {
        let (types, data) = parts.into_iter().map(|part| (part.ty, part.data)).unzip();
        Self { ty: Ty::tuple(types), data: Data::Parts(data) }
    }

    pub fn function(callee: Callee) -> Self {
        Self { ty: Ty::structure("Function", Kind::Function(callee), Vec::new()), data: Data::Parts(Vec::new()) }
    }

    pub fn slice(element: Rc<Ty>, is_mutable: bool, ptr: Operand, len: Operand) -> Self {
        let data = Data::Parts(vec![Data::Scalar(ptr), Data::Scalar(len)]);
        Self { ty: Ty::Slice(element).reference(is_mutable), data }
    }

    /// A struct's fields.
    pub fn parts(self) -> Vec<Self> {
        let (Ty::Struct(fields), Data::Parts(parts)) = (self.ty, self.data) else { return Vec::new() };
        fields.fields.iter().zip(parts).map(|(ty, data)| Self { ty: ty.clone(), data }).collect()
    }
}

impl Data {
    /// All zeros, as an enum's inactive variants are.
    pub fn zero(ty: &Ty) -> Self {
        match ty.held_as() {
            Ty::Scalar(scalar) => Self::Scalar(Operand::Const(Const::zero(scalar))),
            Ty::Array(element, _) => Self::Repeat(Box::new(Self::zero(&element))),
            Ty::Struct(fields) => Self::Parts(fields.fields.iter().map(Self::zero).collect()),
            _ => Self::Parts(Vec::new()),
        }
    }
}

impl From<Val> for Place {
    fn from(Val { ty, data }: Val) -> Self {
        let spot = match data {
            Data::Stored(ptr) => Spot::Memory { ptr, len: None, frozen: true },
            data => Spot::Value(data),
        };
        Self { ty, spot, copy_of: None }
    }
}

impl Place {
    pub fn at(ty: Ty, ptr: Operand) -> Self {
        Self { ty, spot: Spot::Memory { ptr, len: None, frozen: false }, copy_of: None }
    }
}

impl Lowerer<'_> {
    /// The number or `bool` that `value` is, or that it refers to.
    pub(super) fn scalar(&mut self, value: Val) -> Lowered<Operand> {
        match (&value.ty, &value.data) {
            (Ty::Scalar(_), Data::Scalar(operand)) => Ok(*operand),
            (Ty::Ref(..), _) => {
                let place = self.deref(value)?;
                self.read_scalar(&place)
            }
            _ => self.mismatch("use this as a number"),
        }
    }

    pub(super) fn wrap(&self, operand: Operand) -> Val {
        Val::scalar(self.ir.kernel.type_of(operand), operand)
    }

    pub(super) fn read_scalar(&mut self, place: &Place) -> Lowered<Operand> {
        let value = self.read(place)?;
        self.scalar(value)
    }

    pub(super) fn read(&mut self, place: &Place) -> Lowered<Val> {
        let data = match &place.spot {
            Spot::Value(data) => data.clone(),
            Spot::Memory { ptr, len: None, frozen } => self.load(&place.ty, *ptr, *frozen),
            Spot::Memory { .. } => return self.mismatch("copy a slice"),
        };
        Ok(Val { ty: place.ty.clone(), data })
    }

    pub(super) fn write(&mut self, place: &Place, value: Val) -> Lowered<()> {
        self.note_change(place);
        let value = self.coerce(value, &place.ty)?;
        self.learn(&place.ty, &value.ty);
        match place.spot {
            // The place has no room yet, but this attempt at the kernel is not the last.
            _ if self.hints.changed && (place.ty.is_vague() || value.ty.is_vague()) => {}
            Spot::Memory { ptr, len: None, .. } if value.ty == place.ty => self.store(&place.ty, ptr, &value.data),
            // A temporary: nothing reads it again.
            Spot::Value(_) => {}
            Spot::Memory { .. } => return self.mismatch("assign this"),
        }
        Ok(())
    }

    fn note_change(&mut self, place: &Place) {
        if let Some(capture) = place.copy_of {
            self.hints.changed |= self.hints.changed_captures.insert(capture);
        }
    }

    /// `value`, in new memory of its own.
    pub(super) fn spill(&mut self, value: &Val, name: Option<&str>) -> Place {
        let ptr = self.allocate(&value.ty, name);
        self.store(&value.ty, ptr, &value.data);
        Place::at(value.ty.clone(), ptr)
    }

    /// The address of `place`, and its length if it is a slice.
    pub(super) fn address(&mut self, place: &Place) -> (Operand, Option<Operand>) {
        match &place.spot {
            Spot::Memory { ptr, len, .. } => (*ptr, *len),
            Spot::Value(data) => {
                let ptr = self.allocate(&place.ty, None);
                self.store(&place.ty, ptr, data);
                (ptr, None)
            }
        }
    }

    pub(super) fn borrow(&mut self, place: &Place, is_mutable: bool) -> Lowered<Val> {
        if is_mutable {
            self.note_change(place);
        }
        Ok(match (self.address(place), &place.ty) {
            ((ptr, Some(len)), Ty::Slice(element)) => Val::slice(element.clone(), is_mutable, ptr, len),
            ((ptr, _), ty) => Val { ty: ty.clone().reference(is_mutable), data: Data::Scalar(ptr) },
        })
    }

    pub(super) fn deref(&mut self, value: Val) -> Lowered<Place> {
        let Ty::Ref(ty, _) = value.ty else { return self.mismatch("dereference this") };
        let (ptr, len) = match value.data {
            Data::Scalar(ptr) => (ptr, None),
            Data::Parts(parts) => match parts[..] {
                [Data::Scalar(ptr), Data::Scalar(len)] => (ptr, Some(len)),
                _ => return self.mismatch("dereference this"),
            },
            _ => return self.mismatch("dereference this"),
        };
        Ok(Place { ty: (*ty).clone(), spot: Spot::Memory { ptr, len, frozen: false }, copy_of: None })
    }

    /// Follows references until at most `keep` are left.
    pub(super) fn peel(&mut self, mut place: Place, keep: usize) -> Lowered<Place> {
        while place.ty.indirections() > keep {
            let reference = self.read(&place)?;
            place = self.deref(reference)?;
        }
        Ok(place)
    }

    pub(super) fn field(&mut self, place: &Place, index: usize) -> Lowered<Place> {
        let Some(fields) = place.ty.as_struct().filter(|fields| index < fields.fields.len()) else {
            return self.mismatch("reach this field");
        };
        let ty = fields.fields[index].clone();
        let field = match &place.spot {
            Spot::Value(Data::Parts(parts)) => Val { ty, data: parts[index].clone() }.into(),
            Spot::Value(_) => return self.mismatch("reach this field"),
            &Spot::Memory { ptr, frozen, .. } => {
                let ptr = self.ir.op(Op::Field { base: ptr, record: fields.record.clone(), field: index });
                Place { ty, spot: Spot::Memory { ptr, len: None, frozen }, copy_of: None }
            }
        };
        Ok(Place { copy_of: place.copy_of, ..field })
    }

    pub(super) fn named_field(&mut self, place: &Place, name: &str) -> Lowered<Place> {
        match place.ty.as_struct().and_then(|fields| fields.position(name)) {
            Some(index) => self.field(place, index),
            None => self.mismatch(&format!("reach the field `{name}`")),
        }
    }

    /// Applies Rust's coercions: `&&T` to `&T` and `&[T; N]` to `&[T]`, also inside the tuples and arrays that rustc
    /// passes an expected type into. The only other coercion that rustc knows goes through a `Deref` impl.
    pub(super) fn coerce(&mut self, value: Val, to: &Ty) -> Lowered<Val> {
        if value.ty == *to {
            return Ok(value);
        }
        let value = self.adjust(value, to)?;
        if value.ty.conforms_to(to) { Ok(value) } else { self.mismatch("convert this") }
    }

    fn adjust(&mut self, value: Val, to: &Ty) -> Lowered<Val> {
        match (&value.ty, to, &value.data) {
            (Ty::Ref(..), Ty::Text, _) => self.peel(value.into(), 0).and_then(|text| self.read(&text)),
            (Ty::Ref(..), Ty::Ref(target, is_mutable), _) => {
                let place = self.autoderef_to(value.into(), to)?;
                let value = if place.ty.indirections() < to.indirections() {
                    self.borrow(&place, *is_mutable)?
                } else {
                    self.read(&place)?
                };
                // What an opaque type is can only be told from the value, references and all.
                let keep = if **target == Ty::Opaque { usize::MAX } else { to.indirections() };
                let place = self.peel(value.into(), keep)?;
                let value = self.read(&place)?;
                Ok(match (&value.ty, &**target, &value.data) {
                    (Ty::Ref(from, _), Ty::Slice(_), &Data::Scalar(ptr)) => match &**from {
                        Ty::Array(element, len) => Val::slice(element.clone(), *is_mutable, ptr, Operand::usize(*len)),
                        _ => return self.mismatch("make a slice of this"),
                    },
                    _ => value,
                })
            }
            (Ty::Struct(from), Ty::Struct(target), _)
                if from.kind == Kind::Tuple
                    && target.kind == Kind::Tuple
                    && from.fields.len() == target.fields.len() =>
            {
                let parts = value.parts().into_iter().zip(&target.fields).map(|(part, ty)| self.coerce(part, ty));
                Ok(Val::tuple(parts.collect::<Result<Vec<_>, _>>()?))
            }
            (Ty::Array(from, n), Ty::Array(target, m), Data::Parts(items)) if n == m && !target.is_vague() => {
                let item =
                    |data: &Data| Ok(self.coerce(Val { ty: (**from).clone(), data: data.clone() }, target)?.data);
                Ok(Val { ty: to.clone(), data: Data::Parts(items.iter().map(item).collect::<Result<Vec<_>, _>>()?) })
            }
            _ => Ok(value),
        }
    }

    /// Coerces `value` to exactly `to`.
    pub(super) fn fit(&mut self, value: Val, to: &Ty) -> Lowered<Data> {
        let value = self.coerce(value, to)?;
        self.learn(to, &value.ty);
        if value.ty == self.revealed(to.clone()) { Ok(value.data) } else { self.mismatch("convert this") }
    }

    /// Gives the user's name to the operands of `value` that have none, for readable C.
    pub(super) fn name(&mut self, ty: &Ty, data: &Data, name: &str) {
        match (data, ty.held_as()) {
            (&Data::Scalar(Operand::Value(value)), _) => {
                self.ir.kernel[value].name.get_or_insert_with(|| name.to_owned());
            }
            (Data::Parts(parts), Ty::Struct(fields)) => {
                let is_slice = matches!(ty, Ty::Ref(..));
                for ((part, ty), field) in parts.iter().zip(&fields.fields).zip(&fields.record.fields) {
                    let name =
                        if is_slice && field.offset == 0 { name.to_owned() } else { format!("{name}.{}", field.name) };
                    self.name(ty, part, &name);
                }
            }
            _ => {}
        }
    }
}
