//! Finds the loads whose values are known all the same: those from constants, from array arguments, and from local
//! arrays that only ever hold constants, such as the one in `for dx in [-1, 0, 1]`.

use super::dependence::Definitions;
use super::range::Range;
use crate::ir::{Const, Op, Operand, RegionId, RegionKind, StmtKind, Value};
use crate::lean::{AddAll, Gather};
use crate::plan::{Parameters, Source};

/// A load from a longer array argument counts as unknown, since every launch would have to compare all of it.
const LONGEST_TABLE: usize = 64;

/// What such a load may give.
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
}

impl<'a> Tables<'a> {
    pub fn new(definitions: &'a Definitions<'a>, parameters: &'a Parameters) -> Self {
        let mut stored = vec![Some(Vec::new()); definitions.kernel.regions.len()];
        for stmt in &definitions.statements {
            let mut escaping = Vec::new();
            match &stmt.kind {
                StmtKind::Load { .. } | StmtKind::Let(_, Op::Element { .. } | Op::Field { .. }) => {}
                StmtKind::Store { ptr, values } if values.iter().all(|value| value.word().is_some()) => {
                    if let Some(known) =
                        locate(definitions, *ptr).and_then(|(region, _)| stored[region.index()].as_mut())
                    {
                        known.add_all(
                            values
                                .iter()
                                .filter_map(|value| if let Operand::Const(c) = value { Some(*c) } else { None }),
                        );
                    }
                }
                other => other.push_operands(&mut escaping),
            }
            for (region, _) in escaping.into_iter().filter_map(|operand| locate(definitions, operand)) {
                stored[region.index()] = None;
            }
        }
        Self { definitions, parameters, stored }
    }

    /// What the load that defines `value` may give.
    pub fn of(&self, value: Value) -> Option<Table> {
        let Self { definitions, parameters, .. } = *self;
        let (kernel, ty) = (definitions.kernel, definitions.kernel[value].ty);
        let StmtKind::Load { values, ptr } = &definitions.statement(value)?.kind else { return None };
        let (region, offset) = locate(definitions, *ptr).filter(|_| ty.is_integer())?;
        let offset =
            offset.and_then(|offset| offset.checked_add(values.iter().position(|&v| v == value)? as u64 * ty.size()));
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
            places.add_all((scalar == ty && offset.is_none_or(|offset| offset == at)).then_some(index));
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
        (places.len() <= LONGEST_TABLE).then(|| Table::Words(places.iter().map(|at| first + at).gather()))
    }
}

/// The region that `ptr` leads into, and the offset there if it is a constant.
fn locate(definitions: &Definitions<'_>, mut ptr: Operand) -> Option<(RegionId, Option<u64>)> {
    let mut offset = Some(0u64);
    loop {
        let (base, bytes) = match definitions.op(ptr)? {
            Op::Address(region) => return Some((*region, offset)),
            Op::Element { base, index, element } => {
                (base, index.word().and_then(|index| index.checked_mul(element.size())))
            }
            Op::Field { base, record, field } => (base, Some(record.fields[*field].offset)),
            _ => return None,
        };
        (ptr, offset) = (*base, offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes)));
    }
}
