//! Scalar replacement of aggregates (SROA, or mem2reg): local regions become cells, and loads from constants fold.
//!
//! ```text
//! p = Field<Point.x>(&point)
//! store p <- a                 =>    point.x <- a
//! b = load p                         b = point.x
//! ```
//!
//! A region whose address escapes stays in memory. If the address is only stored in a second local region, the first is
//! promoted one round after the second. An array with a computed index stays in memory too, but the fields beside it
//! still become cells, so that the prover can follow them.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::analysis::pointers::{Place, Pointers, locate};
use crate::ir::*;

#[derive(Clone, Copy, Default)]
struct Usage {
    loaded: bool,
    /// Some access is not to one known scalar of the layout.
    irregular: bool,
    /// Some such access may lie outside the region's arrays.
    roams: bool,
}

struct Promoter<'a> {
    kernel: &'a mut Kernel,
    pointers: Pointers,
    usage: IndexVec<RegionId, Usage>,
    cells: FxHashMap<(RegionId, u64), Cell>,
    changed: bool,
}

pub fn run(kernel: &mut Kernel) -> bool {
    let (pointers, usage) = (Pointers::new(kernel), kernel.per_region(Usage::default()));
    let mut body = std::mem::take(&mut kernel.body);
    let mut promoter = Promoter { kernel, pointers, usage, cells: FxHashMap::default(), changed: false };
    walk(&body, &mut |stmt| promoter.survey(&stmt.kind));
    promoter.rewrite(&mut body);
    promoter.kernel.body = body;
    promoter.changed
}

impl Promoter<'_> {
    fn place(&self, ptr: Operand) -> Option<Place> {
        let is_private =
            |place: &Place| matches!(self.kernel[place.region].kind, RegionKind::Local | RegionKind::Constant(_));
        self.pointers.place(ptr).filter(is_private)
    }

    fn survey(&mut self, kind: &StmtKind) {
        match kind {
            StmtKind::Load { values, ptr } => {
                values.iter().enumerate().for_each(|(nth, value)| self.access(*ptr, nth, self.kernel[*value].ty, true));
            }
            StmtKind::Store { ptr, values } => {
                for (nth, value) in values.iter().enumerate() {
                    self.access(*ptr, nth, self.kernel.type_of(*value), false);
                }
            }
            _ => {}
        }
    }

    fn access(&mut self, ptr: Operand, nth: usize, ty: Scalar, loads: bool) {
        if let Some(place) = self.place(ptr) {
            let usage = &mut self.usage[place.region];
            usage.loaded |= loads;
            if place.scalar(nth, ty).word_index(self.kernel, ty).is_none() {
                usage.irregular = true;
                usage.roams |= !place.confined;
            }
        }
    }

    fn rewrite(&mut self, body: &mut Body) {
        let mut out = Vec::with_capacity(body.len());
        for mut stmt in body.drain(..) {
            stmt.kind.bodies_mut().for_each(|inner| self.rewrite(inner));
            match self.replacement(&stmt.kind) {
                Some(kinds) => {
                    self.changed = true;
                    out.extend(kinds.into_iter().map(|kind| Stmt::new(kind, stmt.loc)));
                }
                None => out.push(stmt),
            }
        }
        *body = out;
    }

    fn replacement(&mut self, kind: &StmtKind) -> Option<Vec<StmtKind>> {
        let (StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. }) = kind else { return None };
        let place = self.place(*ptr)?;
        let usage = self.usage[place.region];
        match (kind, &self.kernel[place.region].kind) {
            (StmtKind::Load { values, .. }, RegionKind::Constant(words)) => {
                let fold = |(nth, &value): (usize, &Value)| {
                    let ty = self.kernel[value].ty;
                    let word = *words.get(place.scalar(nth, ty).word_index(self.kernel, ty)? as usize)?;
                    // The IR has no copy operation. Forwarding folds this `Select` away.
                    let constant = Operand::Const(Const { ty, word });
                    Some(StmtKind::Let(value, Op::Select(Operand::bool(true), constant, constant)))
                };
                values.iter().enumerate().map(fold).collect()
            }
            (_, RegionKind::Constant(_)) => None,
            _ if self.pointers.escapes[place.region] => None,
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
        let offset = place.scalar(nth, ty).offset?;
        Some(*self.cells.entry((place.region, offset)).or_insert_with(|| {
            let region = &self.kernel[place.region];
            let mut name = region.name.clone();
            locate(&region.layout, offset, ty, name.as_mut());
            self.kernel.new_cell(ty, name)
        }))
    }
}
