//! Points-to and escape analysis: the region that each pointer leads into, and where in it.
//!
//! A pointer is followed through `Element` and `Field`. One that comes from a cell, a select or memory has no known
//! place, and every region whose address got there has *escaped*.

use std::collections::BTreeSet;
use std::fmt::Write;

use index_vec::IndexVec;

use crate::ir::{Field, Kernel, Layout, Op, Operand, RegionId, Scalar, StmtKind, Value, walk};

#[derive(Clone, Copy)]
pub struct Place {
    pub region: RegionId,
    /// In bytes, if it is constant.
    pub offset: Option<u64>,
    /// Whether the offset comes from a computed index into one of the region's arrays, and so lies in that array.
    pub confined: bool,
}

pub struct Pointers {
    places: IndexVec<Value, Option<Place>>,
    /// Whether a pointer into the region is used for anything but a load, a store or another address.
    pub escapes: IndexVec<RegionId, bool>,
}

impl Pointers {
    pub fn new(kernel: &Kernel) -> Self {
        let mut all = Self { places: kernel.per_value(None), escapes: kernel.per_region(false) };
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Let(value, Op::Address(region)) => {
                all.places[value] = Some(Place { region, offset: Some(0), confined: false });
            }
            StmtKind::Let(value, Op::Field { base, ref record, field }) => {
                all.places[value] = all.place(base).map(|place| place.advanced(Some(record.fields[field].offset)));
            }
            StmtKind::Let(value, Op::Element { base, index, ref element }) => {
                let bytes = index.word().and_then(|index| index.checked_mul(element.size()));
                all.places[value] = all.place(base).map(|place| {
                    let enters = bytes.is_none() && place.array_around(kernel) >= Some(element.size());
                    Place { confined: place.confined || enters, ..place.advanced(bytes) }
                });
            }
            StmtKind::Load { .. } => {}
            StmtKind::Store { ref values, .. } => values.iter().for_each(|&value| all.escape(value)),
            ref other => other.for_each_operand(&mut |operand| all.escape(operand)),
        });
        all
    }

    pub fn place(&self, ptr: Operand) -> Option<Place> {
        self.places[ptr.value()?]
    }

    fn escape(&mut self, operand: Operand) {
        if let Some(place) = self.place(operand) {
            self.escapes[place.region] = true;
        }
    }
}

/// The regions whose address the kernel or one of its functions takes. Its table may hold others, which need no memory.
pub fn regions_in_use(kernel: &Kernel) -> BTreeSet<RegionId> {
    let mut regions = BTreeSet::new();
    kernel.walk_all(&mut |stmt| {
        if let StmtKind::Let(_, Op::Address(region)) = stmt.kind {
            regions.insert(region);
        }
    });
    regions
}

impl Place {
    fn advanced(self, bytes: Option<u64>) -> Self {
        Self { offset: self.offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes)), ..self }
    }

    /// The place of the `nth` scalar of a load or store.
    pub fn scalar(self, nth: usize, ty: Scalar) -> Self {
        self.advanced(Some(nth as u64 * ty.size()))
    }

    /// The size of the outermost array that holds this place.
    pub fn array_around(self, kernel: &Kernel) -> Option<u64> {
        array_around(&kernel[self.region].layout, self.offset?)
    }

    /// The index among the region's words of the scalar of type `ty` that starts here, if there is one.
    pub fn word_index(self, kernel: &Kernel, ty: Scalar) -> Option<u64> {
        locate(&kernel[self.region].layout, self.offset?, ty, None)
    }
}

/// Finds the scalar of type `ty` that starts at `offset`. Gives its index among the layout's words, and appends the
/// way to it to `path`.
pub fn locate(mut layout: &Layout, mut offset: u64, ty: Scalar, mut path: Option<&mut String>) -> Option<u64> {
    let mut word = 0u64;
    loop {
        match layout {
            Layout::Scalar(scalar) => return (offset == 0 && *scalar == ty).then_some(word),
            Layout::Array(element, len) => {
                let index = offset.checked_div(element.size()).filter(|index| index < len)?;
                if let Some(path) = &mut path {
                    write!(path, "[{index}]").ok()?;
                }
                word = word.saturating_add(index.saturating_mul(element.scalar_count()));
                offset %= element.size();
                layout = element;
            }
            Layout::Record(record) => {
                let position = record.fields.iter().position(|field| holds(field, offset))?;
                let (before, rest) = record.fields.split_at(position);
                if let Some(path) = &mut path {
                    write!(path, ".{}", rest[0].name).ok()?;
                }
                word = before.iter().fold(word, |word, field| word.saturating_add(field.layout.scalar_count()));
                offset -= rest[0].offset;
                layout = &rest[0].layout;
            }
        }
    }
}

/// The size of the outermost array that holds the byte at `offset`.
fn array_around(layout: &Layout, offset: u64) -> Option<u64> {
    match layout {
        Layout::Scalar(_) => None,
        Layout::Array(..) => Some(layout.size()),
        Layout::Record(record) => {
            let field = record.fields.iter().find(|field| holds(field, offset))?;
            array_around(&field.layout, offset - field.offset)
        }
    }
}

fn holds(field: &Field, offset: u64) -> bool {
    offset >= field.offset && offset - field.offset < field.layout.size()
}
