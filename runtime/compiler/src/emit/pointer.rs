//! Gives the IR's untyped pointers C types, so that accesses read as `a[i]`, `tile[y][x]` and `p[i].x`.

use std::sync::Arc;

use super::emitter::Emitter;
use super::expr::Expr;
use crate::ir::{Const, Layout, Record, Scalar};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PointerType {
    /// `None` for `void`. Never of size zero.
    pub pointee: Option<Layout>,
    pub constant: bool,
    /// Whether this is the type of a variable that holds several pointers. `pointee` then describes only the first of
    /// them, and the others may point to just a part of one.
    pub merged: bool,
}

impl PointerType {
    pub fn to(pointee: &Layout, constant: bool) -> Self {
        Self { pointee: (pointee.size() > 0).then(|| pointee.clone()), constant, merged: false }
    }

    /// The type for a variable that holds this pointer and others. Arrays of any length then have the same one.
    pub fn for_merging(&self) -> Self {
        let pointee = self.pointee.as_ref().map(Layout::without_arrays);
        Self { pointee: pointee.cloned(), constant: self.constant, merged: true }
    }
}

/// Whether a pointer is into a thread's own memory, where atomic instructions do not work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    Yes,
    No,
    Maybe,
}

#[derive(Clone, Debug)]
pub enum Form {
    Value(Expr),
    /// `&place`.
    Place(Expr),
    /// `&base[index]`.
    Element(Expr, Expr),
}

#[derive(Clone, Debug)]
pub struct Pointer {
    pub form: Form,
    pub ty: PointerType,
    pub local: Local,
}

impl Form {
    /// `&elements[0]`.
    pub fn first(elements: Expr) -> Self {
        Self::Element(elements, Expr::atom("0"))
    }
}

impl Pointer {
    pub fn null() -> Self {
        Self { form: Form::Value(Expr::atom("nullptr")), ty: PointerType::default(), local: Local::No }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.form, Form::Value(value) if value.text == "nullptr")
    }

    pub fn value(&self) -> Expr {
        match &self.form {
            Form::Value(value) => value.clone(),
            Form::Element(base, index) if index.text == "0" => base.clone(),
            Form::Place(_) | Form::Element(..) => self.place().prefix("&"),
        }
    }

    /// What it points to.
    pub fn place(&self) -> Expr {
        match &self.form {
            Form::Value(value) => value.prefix("*"),
            Form::Place(place) => place.clone(),
            Form::Element(base, index) => base.postfix(&format!("[{}]", index.text)),
        }
    }

    /// The pointer `index` pointees further on.
    pub fn offset(self, index: Expr) -> Self {
        let form = match self.form {
            Form::Element(base, first) if first.text == "0" => Form::Element(base, index),
            Form::Element(..) | Form::Place(_) if index.text == "0" => self.form,
            Form::Element(base, first) => {
                if let (Ok(first), Ok(index)) = (first.text.parse::<u32>(), index.text.parse::<u32>()) {
                    let sum = Expr::constant(Const::integer(Scalar::U64, i128::from(first) + i128::from(index)));
                    return Self { form: Form::Element(base, sum), ..self };
                }
                let first = if index.typed { first } else { first.with_type(Scalar::U64) };
                Form::Element(base, first.infix("+", &index))
            }
            Form::Value(_) | Form::Place(_) => Form::Element(self.value(), index),
        };
        Self { form, ..self }
    }

    fn with(&self, form: Form, pointee: &Layout) -> Self {
        Self { form, ty: PointerType::to(pointee, self.ty.constant), local: self.local }
    }
}

impl Emitter<'_> {
    /// Declares `declarator` to be a pointer. With an empty one, this is the pointer's type.
    pub fn declare_pointer(&mut self, ty: &PointerType, declarator: &str) -> String {
        let to_array = matches!(ty.pointee, Some(Layout::Array(..)));
        let declarator = format!("*{}{declarator}", if to_array { "" } else { " " });
        let declaration = match &ty.pointee {
            Some(pointee) => self.declare(pointee, declarator.trim_end()),
            None => format!("void{}", declarator.trim_end()),
        };
        if ty.constant { format!("const {declaration}") } else { declaration }
    }

    /// The same address, as a pointer to `wanted`.
    pub fn pointing_to(&mut self, pointer: Pointer, wanted: &Layout) -> Pointer {
        let ty = PointerType::to(wanted, pointer.ty.constant);
        self.descend(&pointer, wanted).unwrap_or_else(|| self.cast_pointer(&pointer, ty))
    }

    /// The same address, in a form that can be assigned to a pointer of type `ty`.
    pub fn convert(&mut self, pointer: Pointer, ty: &PointerType) -> Pointer {
        let found = match &ty.pointee {
            _ if pointer.is_null() => return pointer,
            Some(wanted) => self.descend(&pointer, wanted),
            None => Some(pointer.clone()),
        };
        found
            .filter(|found| ty.constant || !found.ty.constant)
            .unwrap_or_else(|| self.cast_pointer(&pointer, ty.clone()))
    }

    pub fn element(&mut self, base: Pointer, index: Expr, element: &Layout) -> Pointer {
        if element.size() == 0 { base } else { self.pointing_to(base, element).offset(index) }
    }

    pub fn field(&mut self, base: Pointer, record: &Arc<Record>, field: usize) -> Pointer {
        let layout = &record.fields[field].layout;
        // Nothing is ever read or written through a pointer to a field of size zero.
        if layout.size() == 0 {
            return base;
        }
        let base = self.pointing_to(base, &Layout::Record(Arc::clone(record)));
        let name = &self.structure(record).fields[field];
        let place = match &base.form {
            Form::Value(value) => value.postfix(&format!("->{name}")),
            Form::Place(_) | Form::Element(..) => base.place().postfix(&format!(".{name}")),
        };
        base.with(Form::Place(place), layout)
    }

    fn cast_pointer(&mut self, pointer: &Pointer, ty: PointerType) -> Pointer {
        let address = self.address_for_cast(pointer, ty.pointee.as_ref());
        let form = Form::Value(address.cast(&self.declare_pointer(&ty, "")));
        Pointer { form, ty, local: pointer.local }
    }

    /// Finds `wanted` at the start of the pointee, through first elements and first fields.
    fn descend(&mut self, pointer: &Pointer, wanted: &Layout) -> Option<Pointer> {
        let inner = match pointer.ty.pointee.as_ref()? {
            pointee if pointee == wanted => return Some(pointer.with(pointer.form.clone(), wanted)),
            _ if pointer.ty.merged => return None,
            Layout::Scalar(_) => return None,
            Layout::Array(element, _) => pointer.with(Form::first(pointer.place()), element),
            Layout::Record(record) => {
                let first = record.fields.iter().position(|field| field.offset == 0 && field.layout.size() > 0)?;
                self.field(pointer.clone(), record, first)
            }
        };
        self.descend(&inner, wanted)
    }
}
