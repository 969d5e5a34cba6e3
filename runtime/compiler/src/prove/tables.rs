//! Finds the loads whose values can be bounded: those from constants, from array arguments, and from local arrays that
//! only ever hold constants, such as the one in `for dx in [-1, 0, 1]`.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::analysis::bindings::{Binding, Bindings};
use crate::analysis::definitions::Definitions;
use crate::analysis::interval::Range;
use crate::analysis::pointers::Pointers;
use crate::ir::{Const, Operand, RegionId, RegionKind, Scalar, StmtKind, Value};

/// A load from a longer array argument counts as unknown, since every launch would have to compare all of it.
const LONGEST_TABLE: usize = 64;

/// What such a load may give.
#[derive(Clone)]
pub enum Table {
    Constant(Range),
    /// Any of these words of the launch.
    Words(Vec<usize>),
}

pub struct Tables<'a> {
    definitions: &'a Definitions<'a>,
    bindings: &'a Bindings,
    /// All that is stored in each region, if that is only constants and the region has not escaped.
    stored: IndexVec<RegionId, Option<Vec<Const>>>,
    pointers: Pointers,
    /// Caches the result for each place and type, so that a large table is not searched again for every load.
    found: FxHashMap<(Place, Scalar), Option<Table>>,
}

/// A region, and the offset there if it is a constant.
type Place = (RegionId, Option<u64>);

impl<'a> Tables<'a> {
    pub fn new(definitions: &'a Definitions<'a>, bindings: &'a Bindings) -> Self {
        let pointers = Pointers::new(definitions.kernel);
        let mut stored: IndexVec<_, _> = pointers.escapes.iter().map(|escapes| (!escapes).then(Vec::new)).collect();
        for stmt in &definitions.statements {
            let StmtKind::Store { ptr, values } = &stmt.kind else { continue };
            let Some(place) = pointers.place(*ptr) else { continue };
            for value in values {
                match (value, &mut stored[place.region]) {
                    (Operand::Const(constant), Some(known)) => known.push(*constant),
                    (_, known) => *known = None,
                }
            }
        }
        Self { definitions, bindings, stored, pointers, found: FxHashMap::default() }
    }

    /// What the load that defines `value` may give.
    pub fn of(&mut self, value: Value) -> Option<Table> {
        let (kernel, ty) = (self.definitions.kernel, self.definitions.kernel[value].ty);
        let StmtKind::Load { values, ptr } = &self.definitions.statement(value)?.kind else { return None };
        let (region, offset) =
            self.pointers.place(*ptr).map(|place| (place.region, place.offset)).filter(|_| ty.is_integer())?;
        let offset = offset
            .filter(|_| kernel[region].kind != RegionKind::Local)
            .and_then(|offset| offset.checked_add(values.iter().position(|&v| v == value)? as u64 * ty.size()));
        let key = ((region, offset), ty);
        if !self.found.contains_key(&key) {
            self.found.insert(key, self.search(key.0, ty));
        }
        self.found[&key].clone()
    }

    fn search(&self, (region, offset): Place, ty: Scalar) -> Option<Table> {
        let kernel = self.definitions.kernel;
        // Through a cast, a load may give parts of other numbers.
        if kernel.smallest_cast.is_some() {
            return None;
        }
        if kernel[region].kind == RegionKind::Local {
            let stored = self.stored[region].as_ref()?.iter().filter(|constant| constant.ty == ty);
            return stored
                .map(|constant| Range::only(ty.integer(constant.word)))
                .reduce(Range::hull)
                .map(Table::Constant);
        }
        if !matches!(kernel[region].kind, RegionKind::Constant(_) | RegionKind::Argument) {
            return None;
        }
        let (mut places, mut index) = (Vec::new(), 0);
        kernel[region].layout.for_each_scalar(0, &mut |at, scalar| {
            places.extend((scalar == ty && offset.is_none_or(|offset| offset == at)).then_some(index));
            index += 1;
        });
        if let RegionKind::Constant(words) = &kernel[region].kind {
            return places
                .iter()
                .map(|&at| Range::only(ty.integer(words[at])))
                .reduce(Range::hull)
                .map(Table::Constant);
        }
        let first = self.bindings.list.iter().find_map(|binding| match *binding {
            Binding::Array { region: own, word } if own == region => Some(word),
            _ => None,
        })?;
        (places.len() <= LONGEST_TABLE).then(|| Table::Words(places.iter().map(|at| first + at).collect()))
    }
}
