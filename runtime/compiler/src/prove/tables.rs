//! Finds the loads whose values are known all the same: those from constants, from array arguments, and from local
//! arrays that only ever hold constants, such as the one in `for dx in [-1, 0, 1]`.

use rustc_hash::FxHashMap;

use crate::analysis::definitions::Definitions;
use crate::analysis::interval::Range;
use crate::ir::{Const, Op, Operand, RegionId, RegionKind, Scalar, StmtKind, Value};
use crate::launch::{Parameters, Source};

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
    parameters: &'a Parameters,
    /// By region, all that is stored there, if that is only constants and no pointer to it is out of sight.
    stored: Vec<Option<Vec<Const>>>,
    /// By value, where a pointer leads.
    places: Vec<Option<Place>>,
    /// What each load of a type from a place gives, so that a large table is not searched for every one.
    found: FxHashMap<(Place, Scalar), Option<Table>>,
}

/// A region, and the offset there if it is a constant.
type Place = (RegionId, Option<u64>);

impl<'a> Tables<'a> {
    pub fn new(definitions: &'a Definitions<'a>, parameters: &'a Parameters) -> Self {
        let mut stored = vec![Some(Vec::new()); definitions.kernel.regions.len()];
        let mut places = vec![None; definitions.kernel.values.len()];
        for stmt in &definitions.statements {
            if let StmtKind::Let(value, op) = &stmt.kind {
                places[value.index()] = place_of(op, &places);
            }
            let mut escaping = Vec::new();
            match &stmt.kind {
                StmtKind::Load { .. } | StmtKind::Let(_, Op::Element { .. } | Op::Field { .. }) => {}
                StmtKind::Store { ptr, values } if values.iter().all(|value| value.word().is_some()) => {
                    if let Some(known) = locate(&places, *ptr).and_then(|(region, _)| stored[region.index()].as_mut()) {
                        known.extend(
                            values
                                .iter()
                                .filter_map(|value| if let Operand::Const(c) = value { Some(*c) } else { None }),
                        );
                    }
                }
                other => other.push_operands(&mut escaping),
            }
            for (region, _) in escaping.into_iter().filter_map(|operand| locate(&places, operand)) {
                stored[region.index()] = None;
            }
        }
        Self { definitions, parameters, stored, places, found: FxHashMap::default() }
    }

    /// What the load that defines `value` may give.
    pub fn of(&mut self, value: Value) -> Option<Table> {
        let (kernel, ty) = (self.definitions.kernel, self.definitions.kernel[value].ty);
        let StmtKind::Load { values, ptr } = &self.definitions.statement(value)?.kind else { return None };
        let (region, offset) = locate(&self.places, *ptr).filter(|_| ty.is_integer())?;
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
        let (kernel, parameters) = (self.definitions.kernel, self.parameters);
        if kernel[region].kind == RegionKind::Local {
            let stored = self.stored[region.index()].as_ref()?.iter().filter(|constant| constant.ty == ty);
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
        let first = parameters.slots.iter().find_map(|slot| match slot.source {
            Source::Array { region: own, word } if own == region => Some(word),
            _ => None,
        })?;
        (places.len() <= LONGEST_TABLE).then(|| Table::Words(places.iter().map(|at| first + at).collect()))
    }
}

fn locate(places: &[Option<Place>], ptr: Operand) -> Option<Place> {
    if let Operand::Value(value) = ptr { places[value.index()] } else { None }
}

/// Where the result of `op` leads, if it is a pointer into a known region.
fn place_of(op: &Op, places: &[Option<Place>]) -> Option<Place> {
    let (base, bytes) = match op {
        Op::Address(region) => return Some((*region, Some(0))),
        Op::Element { base, index, element } => {
            (base, index.word().and_then(|index| index.checked_mul(element.size())))
        }
        Op::Field { base, record, field } => (base, Some(record.fields[*field].offset)),
        _ => return None,
    };
    let (region, offset) = locate(places, *base)?;
    Some((region, offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes))))
}
