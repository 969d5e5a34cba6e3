//! Argument promotion: a number at a constant place in an array argument becomes a parameter of its own.
//!
//! ```text
//! kernel(shape)                      kernel(shape, shape[2])
//! p = Element(&shape, 2)       =>
//! n = load p                         n = shape[2]
//! ```
//!
//! Every later stage then knows it as it knows a scalar argument. The CUDA function's parameters do not change.

use std::collections::BTreeMap;

use crate::analysis::pointers::{Pointers, locate};
use crate::ir::*;

struct Promoter<'k> {
    kernel: &'k mut Kernel,
    pointers: Pointers,
    /// The parameter for each word of each array.
    entries: BTreeMap<(RegionId, u64), Value>,
    changed: bool,
}

pub fn run(kernel: &mut Kernel) -> bool {
    if !kernel.params.iter().any(|param| matches!(param, Param::Array(_))) {
        return false;
    }
    let (pointers, mut body) = (Pointers::new(kernel), std::mem::take(&mut kernel.body));
    let mut entries = BTreeMap::new();
    kernel.params.retain(|param| {
        let Param::Entry { value, region, word } = *param else { return true };
        entries.insert((region, word), value);
        false
    });
    let mut promoter = Promoter { kernel, pointers, entries, changed: false };
    promoter.rewrite(&mut body);
    let Promoter { entries, changed, .. } = promoter;
    kernel.body = body;
    for param in std::mem::take(&mut kernel.params) {
        kernel.params.push(param);
        if let Param::Array(region) = param {
            let own = entries.range((region, 0)..=(region, u64::MAX));
            kernel.params.extend(own.map(|(&(_, word), &value)| Param::Entry { value, region, word }));
        }
    }
    changed
}

impl Promoter<'_> {
    fn rewrite(&mut self, body: &mut Body) {
        for mut stmt in std::mem::take(body) {
            stmt.kind.bodies_mut().for_each(|inner| self.rewrite(inner));
            match self.replacement(&stmt.kind) {
                Some(kinds) => {
                    self.changed = true;
                    body.extend(kinds.into_iter().map(|kind| Stmt::new(kind, stmt.loc)));
                }
                None => body.push(stmt),
            }
        }
    }

    fn replacement(&mut self, kind: &StmtKind) -> Option<Vec<StmtKind>> {
        let StmtKind::Load { values, ptr } = kind else { return None };
        let place = self.pointers.place(*ptr).filter(|place| self.kernel[place.region].kind == RegionKind::Argument)?;
        let copy = |(nth, &value): (usize, &Value)| {
            let (ty, array) = (self.kernel[value].ty, &self.kernel[place.region]);
            let mut name = array.name.clone();
            let word = locate(&array.layout, place.scalar(nth, ty).offset?, ty, name.as_mut())?;
            let entry = *self.entries.entry((place.region, word)).or_insert_with(|| self.kernel.new_value(ty, name));
            // The IR has no copy operation. Forwarding folds this `Select` away.
            Some(StmtKind::Let(value, Op::Select(Operand::bool(true), entry.into(), entry.into())))
        };
        values.iter().enumerate().map(copy).collect()
    }
}
