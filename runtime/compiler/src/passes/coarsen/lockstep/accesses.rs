//! Loads, stores and atomics that the members reach together.

use super::Lockstep;
use crate::ir::*;
use crate::passes::coarsen::spread::Spread;
use crate::passes::sum_atomics::combiner;

impl Lockstep<'_> {
    pub(super) fn access(&mut self, stmt: &Stmt, ptr: Operand) {
        let (place, is_load) = (self.spread(ptr), matches!(stmt.kind, StmtKind::Load { .. }));
        let is_read_only = place.region.is_some_and(|region| self.builder.kernel[region].kind.is_read_only());
        let is_shared = self.agree_on(&stmt.kind);
        if !is_read_only && (is_load || is_shared) {
            self.make_stores();
        }
        if is_shared {
            self.tally.shared_loop_loads += u64::from(is_load && self.is_in_long_loop) * self.repeats;
            return self.copy(stmt, 0, Spread::SAME);
        }
        let (ty, bytes) = self.count_access(stmt, place);
        let merged = (bytes * self.count() as u64).min(MAX_ALIGN);
        let merges = merged > bytes
            && merged.is_power_of_two()
            && (bytes * self.count() as u64).is_multiple_of(merged)
            && (ty.is_integer() || ty.is_float())
            && place.stride() == Some(bytes as i64)
            && place.zeros >= merged.ilog2();
        let Some(region) = place.region.filter(|_| merges) else {
            self.tally.unmerged += u64::from(!place.is_data);
            return if is_load { self.copy_all(stmt, Spread::DATA) } else { self.put_off(stmt) };
        };
        if !is_load {
            self.make_stores();
        }
        self.tally.merged.insert(region);
        let group = (merged / bytes) as usize;
        for first in (0..self.count()).step_by(group) {
            let (members, ptr) = (first..first + group, self.operand(ptr, first));
            let kind = match &stmt.kind {
                StmtKind::Store { values, .. } => {
                    let values = members.flat_map(|member| values.iter().map(move |&value| (value, member)));
                    StmtKind::Store { ptr, values: values.map(|(value, member)| self.operand(value, member)).collect() }
                }
                load => {
                    let values = members.flat_map(|member| load.results().iter().map(move |&value| (value, member)));
                    StmtKind::Load {
                        ptr,
                        values: values.map(|(value, member)| self.define(value, member, Spread::DATA)).collect(),
                    }
                }
            };
            self.builder.push_with(kind, Some(Fact::Aligned));
        }
        self.has_written |= !is_load;
    }

    fn put_off(&mut self, store: &Stmt) {
        for member in 0..self.count() {
            self.builder.open();
            self.copy(store, member, Spread::DATA);
            self.stores[member].append(&mut self.builder.close());
        }
    }

    /// Appends the stores that have been put off.
    pub(super) fn make_stores(&mut self) {
        self.stores.iter_mut().for_each(|stores| self.builder.kernel.body.append(stores));
    }

    /// Adds one member's load or store to the tally. Gives the type of its scalars, and their size together.
    pub(super) fn count_access(&mut self, stmt: &Stmt, place: Spread) -> (Scalar, u64) {
        let kernel = &self.builder.kernel;
        let (ty, count, is_store) = match &stmt.kind {
            StmtKind::Store { values, .. } => (kernel.type_of(values[0]), values.len(), true),
            load => (kernel[load.results()[0]].ty, load.results().len(), false),
        };
        let bytes = ty.size() * count as u64;
        if let Some(region) = place.region.filter(|&region| matches!(kernel[region].kind, RegionKind::Buffer { .. })) {
            let (largest, is_written) = self.tally.streams.entry(region).or_default();
            (*largest, *is_written) = (bytes.max(*largest), *is_written || is_store);
            self.tally.stored_bytes += if is_store { self.repeats * bytes } else { 0 };
        }
        self.tally.statements += self.repeats;
        match (is_store, self.changes_in_loop(&stmt.kind)) {
            (true, _) => {}
            (false, true) => self.tally.own_loop_loads += self.repeats,
            (false, false) => self.tally.loaded_words += self.repeats * bytes.div_ceil(4),
        }
        (ty, bytes)
    }

    pub(super) fn effect(&mut self, stmt: &Stmt) {
        self.tally.statements += self.repeats;
        if let StmtKind::Effect { effect, ref operands, .. } = stmt.kind
            && let Some(op) = combiner(&self.builder.kernel, &stmt.kind)
            && self.spread(operands[0]).is_same()
        {
            let total = self.combine(op, &self.each(operands[1]));
            self.builder.effect(effect, &[self.operand(operands[0], 0), total], &[]);
            self.tally.merged_atomics += 1;
            self.has_written = true;
        } else {
            if let StmtKind::Effect { operands, .. } = &stmt.kind {
                let place = self.spread(operands[0]);
                self.tally.unmerged += u64::from(!place.is_data && !place.is_same());
            }
            self.copy_all(stmt, Spread::DATA);
        }
    }
}
