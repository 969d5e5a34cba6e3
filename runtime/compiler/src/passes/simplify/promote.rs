//! Replaces accesses to private memory: local regions become cells, and loads from constant regions fold.
//!
//! A region escapes when a pointer into it is used for anything but a load, a store or another address. So a region
//! whose address is kept in a second one waits for the round after the second's promotion.
//!
//! An array with a computed index stays in memory. The fields beside it still become cells, so that a launch's proofs
//! can follow them.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Where a pointer points. The offset is in bytes, if it is constant.
#[derive(Clone, Copy)]
struct Place {
    region: RegionId,
    offset: Option<u64>,
    /// The offset comes from a computed index into one of the region's arrays, and so lies in that array.
    confined: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    escapes: bool,
    loaded: bool,
    /// Some access is not to one known scalar of the layout.
    irregular: bool,
    /// Some such access may lie outside the region's arrays.
    roams: bool,
}

struct Promoter<'a> {
    kernel: &'a mut Kernel,
    places: Vec<Option<Place>>,
    usage: Vec<Usage>,
    cells: FxHashMap<(RegionId, u64), Cell>,
    changed: bool,
}

pub fn run(kernel: &mut Kernel) -> bool {
    let mut body = std::mem::take(&mut kernel.body);
    let (places, usage) = (vec![None; kernel.values.len()], vec![Usage::default(); kernel.regions.len()]);
    let mut promoter = Promoter { kernel, places, usage, cells: FxHashMap::default(), changed: false };
    walk(&body, &mut |stmt| promoter.survey(&stmt.kind));
    promoter.rewrite(&mut body);
    promoter.kernel.body = body;
    promoter.changed
}

/// Finds the scalar of type `ty` that starts at `offset`. Gives its index among the layout's words, and appends the
/// way to it to `path`.
fn locate(mut layout: &Layout, mut offset: u64, ty: Scalar, mut path: Option<&mut String>) -> Option<u64> {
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

impl Place {
    fn advanced(self, bytes: Option<u64>) -> Self {
        Self { offset: self.offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes)), ..self }
    }

    /// The place of the `nth` scalar of a load or store.
    fn lane(self, nth: usize, ty: Scalar) -> Self {
        self.advanced(Some(nth as u64 * ty.size()))
    }

    fn array_around(self, kernel: &Kernel) -> Option<u64> {
        array_around(&kernel[self.region].layout, self.offset?)
    }

    fn word_index(self, kernel: &Kernel, ty: Scalar) -> Option<u64> {
        locate(&kernel[self.region].layout, self.offset?, ty, None)
    }
}

impl Promoter<'_> {
    fn place(&self, ptr: Operand) -> Option<Place> {
        match ptr {
            Operand::Value(value) => self.places[value.index()],
            Operand::Const(_) => None,
        }
    }

    fn survey(&mut self, kind: &StmtKind) {
        match kind {
            StmtKind::Let(value, Op::Address(region)) => {
                if matches!(self.kernel[*region].kind, RegionKind::Local | RegionKind::Constant(_)) {
                    self.places[value.index()] = Some(Place { region: *region, offset: Some(0), confined: false });
                }
            }
            StmtKind::Let(value, Op::Field { base, record, field }) => {
                let bytes = Some(record.fields[*field].offset);
                self.places[value.index()] = self.place(*base).map(|place| place.advanced(bytes));
            }
            StmtKind::Let(value, Op::Element { base, index, element }) => {
                let bytes = index.word().and_then(|index| index.checked_mul(element.size()));
                self.places[value.index()] = self.place(*base).map(|place| {
                    let enters = bytes.is_none() && place.array_around(self.kernel) >= Some(element.size());
                    Place { confined: place.confined || enters, ..place.advanced(bytes) }
                });
            }
            StmtKind::Load { values, ptr } => {
                values.iter().enumerate().for_each(|(nth, value)| self.access(*ptr, nth, self.kernel[*value].ty, true));
            }
            StmtKind::Store { ptr, values } => {
                for (nth, value) in values.iter().enumerate() {
                    self.access(*ptr, nth, self.kernel.type_of(*value), false);
                    self.escape(*value);
                }
            }
            _ => kind.for_each_operand(&mut |operand| self.escape(operand)),
        }
    }

    fn access(&mut self, ptr: Operand, nth: usize, ty: Scalar, loads: bool) {
        if let Some(place) = self.place(ptr) {
            let usage = &mut self.usage[place.region.index()];
            usage.loaded |= loads;
            if place.lane(nth, ty).word_index(self.kernel, ty).is_none() {
                usage.irregular = true;
                usage.roams |= !place.confined;
            }
        }
    }

    fn escape(&mut self, operand: Operand) {
        if let Some(place) = self.place(operand) {
            self.usage[place.region.index()].escapes = true;
        }
    }

    fn rewrite(&mut self, body: &mut Body) {
        let mut out = Vec::with_capacity(body.len());
        for mut stmt in body.drain(..) {
            stmt.kind.bodies_mut().for_each(|inner| self.rewrite(inner));
            match self.replacement(&stmt.kind) {
                Some(kinds) => {
                    self.changed = true;
                    out.extend(kinds.into_iter().map(|kind| Stmt { kind, loc: stmt.loc }));
                }
                None => out.push(stmt),
            }
        }
        *body = out;
    }

    fn replacement(&mut self, kind: &StmtKind) -> Option<Vec<StmtKind>> {
        let (StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. }) = kind else { return None };
        let place = self.place(*ptr)?;
        let usage = self.usage[place.region.index()];
        match (kind, &self.kernel[place.region].kind) {
            (StmtKind::Load { values, .. }, RegionKind::Constant(words)) => {
                let fold = |(nth, &value): (usize, &Value)| {
                    let ty = self.kernel[value].ty;
                    let word = *words.get(place.lane(nth, ty).word_index(self.kernel, ty)? as usize)?;
                    // The IR has no copy; forwarding removes this stand-in.
                    let constant = Operand::Const(Const { ty, word });
                    Some(StmtKind::Let(value, Op::Select(Operand::bool(true), constant, constant)))
                };
                values.iter().enumerate().map(fold).collect()
            }
            (_, RegionKind::Constant(_)) => None,
            _ if usage.escapes => None,
            _ if !usage.loaded => Some(Vec::new()),
            _ if usage.roams => None,
            _ if usage.irregular && (place.confined || place.array_around(self.kernel).is_some()) => None,
            (StmtKind::Load { values, .. }, _) => (values.iter().enumerate())
                .map(|(nth, &value)| Some(StmtKind::Let(value, Op::Read(self.cell(place, nth, value.into())?))))
                .collect(),
            (StmtKind::Store { values, .. }, _) => (values.iter().enumerate())
                .map(|(nth, &value)| Some(StmtKind::Set(self.cell(place, nth, value)?, value)))
                .collect(),
            _ => None,
        }
    }

    /// The cell for `value`, the `nth` scalar of an access at `place`.
    fn cell(&mut self, place: Place, nth: usize, value: Operand) -> Option<Cell> {
        let ty = self.kernel.type_of(value);
        let offset = place.lane(nth, ty).offset?;
        Some(*self.cells.entry((place.region, offset)).or_insert_with(|| {
            let region = &self.kernel[place.region];
            let mut name = region.name.clone();
            locate(&region.layout, offset, ty, name.as_mut());
            self.kernel.new_cell(ty, name)
        }))
    }
}
