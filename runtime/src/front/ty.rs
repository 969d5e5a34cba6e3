//! Rust types, as lowering sees them.

use std::any::TypeId;
use std::rc::Rc;
use std::sync::Arc;

use warpsmith_compiler::ir::{Field, Layout, Record, Scalar};

use super::declaration::Declaration;
use super::description::Callee;
use super::lower::ClosureType;
use super::numeric::Compound;

#[derive(Clone)]
pub enum Ty {
    Scalar(Scalar),
    /// A `&str`, held as its number in the kernel's table of texts.
    Text,
    Array(Rc<Ty>, u64),
    Slice(Rc<Ty>),
    /// With whether it is mutable, which equality ignores. A reference to a slice is a pointer and a length.
    Ref(Rc<Ty>, bool),
    Struct(Rc<Struct>),
    /// A type that rustc cannot describe to us, such as a closure's. Only ever expected, never a value's own.
    Opaque,
    /// An iterator or a closure, whose parts lowering learns from the first value of this Rust type that it stores.
    Hidden(TypeId),
}

/// Anything made of fields.
pub struct Struct {
    pub kind: Kind,
    pub fields: Vec<Ty>,
    /// The names of the type and its fields, and their layout.
    pub record: Arc<Record>,
    /// Whether `record` is the host's layout too.
    pub is_native: bool,
    /// Present for a type with `#[derive(DeviceType)]`.
    pub declaration: Option<Declaration>,
    is_vague: bool,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// A struct, or one variant's fields.
    Plain,
    Tuple,
    /// A `U32` variant number, then a struct for each variant. With each variant's discriminant.
    Enum(Vec<i128>),
    /// `start` and `end`, where it has them. `a..=b` also has `taken`, as an iterator.
    Range {
        inclusive: bool,
    },
    /// A source, an argument, and the numbers of items `taken` from the front and `dropped` from the back.
    Iterator(Adapter),
    /// A number that is not one scalar of the IR.
    Number(Compound),
    /// Its captures.
    Closure(ClosureType),
    Function(Callee),
    /// A `Cell`, which may change behind a shared reference.
    Cell,
    /// A `MaybeUninit` or a `Discriminant`, which the host cannot read.
    Uninit,
}

/// An iterator other than a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// References to the items of a slice.
    Items,
    /// The items of an array that it owns.
    Owned,
    Chunks,
    ChunksExact,
    Windows,
    Copied,
    Map,
    Filter,
    Enumerate,
    Zip,
    Take,
    Skip,
    StepBy,
    Rev,
    /// The source is a state, and the argument a closure that takes it and whether to step from the back.
    Stepped,
    /// The source has an `Iterator` impl in device code, and the argument is its `next`.
    Custom,
}

impl Ty {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const USIZE: Self = Self::Scalar(Scalar::U64);

    pub fn tuple(fields: Vec<Self>) -> Self {
        let named = fields.into_iter().enumerate().map(|(index, ty)| (index.to_string(), ty));
        Self::structure("Tuple", Kind::Tuple, named.collect())
    }

    pub fn structure(name: &'static str, kind: Kind, fields: Vec<(String, Self)>) -> Self {
        Struct::in_order(name, kind, fields, 1).into()
    }

    pub fn reference(self, is_mutable: bool) -> Self {
        Self::Ref(Rc::new(self), is_mutable)
    }

    /// How a reference to a slice is held: as a tuple of its pointer and length.
    pub fn slice_parts() -> Self {
        let fields = [("start", Scalar::Ptr), ("len", Scalar::U64)];
        Self::structure("Slice", Kind::Plain, fields.map(|(name, ty)| (name.to_owned(), Self::Scalar(ty))).into())
    }

    /// The same type with references and texts replaced by the scalars that hold them, at the top level.
    pub fn held_as(&self) -> Self {
        match self {
            Self::Text => Self::Scalar(Scalar::U32),
            Self::Ref(to, _) if matches!(**to, Self::Slice(_)) => Self::slice_parts(),
            Self::Ref(..) => Self::Scalar(Scalar::Ptr),
            Self::Slice(_) | Self::Opaque | Self::Hidden(_) => Self::tuple(Vec::new()),
            _ => self.clone(),
        }
    }

    pub fn layout(&self) -> Layout {
        match self {
            Self::Scalar(scalar) => Layout::Scalar(*scalar),
            Self::Array(element, len) => Layout::Array(Arc::new(element.layout()), *len),
            Self::Struct(fields) => Layout::Record(fields.record.clone()),
            _ => self.held_as().layout(),
        }
    }

    /// Whether the host lays this type out as [`Self::layout`] does.
    pub fn is_native(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Array(element, _) => element.is_native(),
            Self::Struct(fields) => fields.is_native,
            _ => false,
        }
    }

    pub fn as_struct(&self) -> Option<&Rc<Struct>> {
        match self {
            Self::Struct(fields) => Some(fields),
            _ => None,
        }
    }

    pub fn kind(&self) -> Option<&Kind> {
        self.as_struct().map(|fields| &fields.kind)
    }

    /// How many references lead to the first type that is not one.
    pub fn indirections(&self) -> usize {
        match self {
            Self::Ref(to, _) => 1 + to.indirections(),
            _ => 0,
        }
    }

    /// Whether `test` holds for this type or for one stored inside it.
    pub fn contains(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(element, _) => element.contains(test),
                Self::Struct(fields) => fields.fields.iter().any(|field| field.contains(test)),
                _ => false,
            }
    }

    pub fn has_array(&self) -> bool {
        self.contains(|ty| matches!(ty, Self::Array(..)))
    }

    pub fn has_cell(&self) -> bool {
        self.contains(|ty| ty.kind() == Some(&Kind::Cell))
    }

    /// The first type that is not a reference.
    pub fn referent(&self) -> &Self {
        match self {
            Self::Ref(to, _) => to.referent(),
            _ => self,
        }
    }

    pub fn declaration(&self) -> Option<Declaration> {
        self.as_struct()?.declaration
    }

    /// Whether a value of this type is one of the type `expected`, in all the parts of it that are not opaque.
    pub fn conforms_to(&self, expected: &Self) -> bool {
        match (self, expected) {
            (_, Self::Opaque | Self::Hidden(_)) => true,
            (Self::Ref(a, _), Self::Ref(b, _)) | (Self::Slice(a), Self::Slice(b)) => a.conforms_to(b),
            (Self::Array(a, n), Self::Array(b, m)) => n == m && a.conforms_to(b),
            (Self::Struct(a), Self::Struct(b)) if a.declaration.is_none() && b.declaration.is_none() => {
                let parts_conform = || a.fields.iter().zip(&b.fields).all(|(a, b)| a.conforms_to(b));
                Rc::ptr_eq(a, b) || (a.kind == b.kind && a.fields.len() == b.fields.len() && parts_conform())
            }
            _ => self == expected,
        }
    }

    /// Whether some part of this expected type, behind references too, is only known from the value.
    pub fn is_vague(&self) -> bool {
        match self {
            Self::Ref(inner, _) | Self::Slice(inner) | Self::Array(inner, _) => inner.is_vague(),
            Self::Struct(fields) => fields.is_vague,
            _ => matches!(self, Self::Opaque | Self::Hidden(_)),
        }
    }
}

impl From<Struct> for Ty {
    fn from(fields: Struct) -> Self {
        Self::Struct(Rc::new(fields))
    }
}

impl Struct {
    /// A struct in our own layout: its fields in order, each aligned, and the whole aligned to at least `align`.
    pub(super) fn in_order(name: &'static str, kind: Kind, fields: Vec<(String, Ty)>, mut align: u64) -> Self {
        let mut size = 0u64;
        let mut offsets = Vec::new();
        for (_, ty) in &fields {
            let layout = ty.layout();
            offsets.push(size.checked_next_multiple_of(layout.align()).unwrap_or(size));
            size = offsets[offsets.len() - 1].saturating_add(layout.size());
            align = align.max(layout.align());
        }
        let size = size.checked_next_multiple_of(align).unwrap_or(size);
        Self::laid_out(name, kind, fields, &offsets, (size, align), false)
    }

    pub(super) fn laid_out(
        name: &'static str,
        kind: Kind,
        fields: Vec<(String, Ty)>,
        offsets: &[u64],
        (size, align): (u64, u64),
        is_native: bool,
    ) -> Self {
        let field = |((name, ty), &offset): ((String, Ty), &u64)| (Field { name, offset, layout: ty.layout() }, ty);
        let (laid_out, fields): (_, Vec<_>) = fields.into_iter().zip(offsets).map(field).unzip();
        let record = Arc::new(Record { name, size, align, fields: laid_out });
        Self { kind, is_vague: fields.iter().any(Ty::is_vague), fields, record, is_native, declaration: None }
    }

    /// The same struct in our own layout, with other types for its fields.
    pub fn with_fields(&self, types: impl Iterator<Item = Ty>) -> Self {
        let fields = self.record.fields.iter().map(|field| field.name.clone()).zip(types).collect();
        Self::in_order(self.record.name, self.kind.clone(), fields, self.record.align).declared(self.declaration)
    }

    pub(super) fn declared(self, declaration: Option<Declaration>) -> Self {
        Self { declaration, ..self }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.record.fields.iter().position(|field| field.name == name)
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => a == b,
            (Self::Hidden(a), Self::Hidden(b)) => a == b,
            (Self::Text, Self::Text) | (Self::Opaque, Self::Opaque) => true,
            (Self::Array(a, n), Self::Array(b, m)) => n == m && a == b,
            (Self::Slice(a), Self::Slice(b)) | (Self::Ref(a, _), Self::Ref(b, _)) => a == b,
            (Self::Struct(a), Self::Struct(b)) => match (a.declaration, b.declaration) {
                (None, None) => {
                    Rc::ptr_eq(a, b) || (a.record.name == b.record.name && a.kind == b.kind && a.fields == b.fields)
                }
                (a, b) => a.map(|declared| declared.id) == b.map(|declared| declared.id),
            },
            _ => false,
        }
    }
}
