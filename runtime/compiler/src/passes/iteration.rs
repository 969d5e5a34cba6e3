//! Copies one iteration of a counted loop, for the passes that unroll.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// A copy of the loop's body, with new values, labels and sites. `values` gives what stands for the counter, and for the
/// results of any load that has been made already. An effect in the body keeps its site.
pub fn copy(kernel: &mut Kernel, counted: &For, loc: LocId, mut values: FxHashMap<Operand, Operand>) -> Body {
    let (mut body, mut labels) = (counted.body.clone(), FxHashMap::default());
    let (end, mut continues) = (kernel.labels.push(kernel[counted.label].clone()), false);
    retain(&mut body, &mut |stmt| !stmt.kind.results().iter().any(|&value| values.contains_key(&value.into())));
    walk_mut(&mut body, &mut |Stmt { kind, .. }| {
        kind.for_each_operand_mut(&mut |operand| *operand = *values.get(operand).unwrap_or(operand));
        let mut renew_value = |value: &mut Value| {
            let copy = kernel.values.push(kernel.values[*value].clone());
            values.insert(std::mem::replace(value, copy).into(), copy.into());
        };
        let mut renew_label = |label: &mut Label| {
            let copy = kernel.labels.push(kernel.labels[*label].clone());
            labels.insert(std::mem::replace(label, copy), copy);
        };
        match kind {
            StmtKind::Let(value, _) => renew_value(value),
            StmtKind::Load { values, .. } | StmtKind::Effect { results: values, .. } => {
                values.iter_mut().for_each(renew_value)
            }
            StmtKind::Check { site, .. } | StmtKind::Fail { site, .. } => {
                *site = kernel.sites.push(kernel.sites[*site].clone());
            }
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } => renew_label(label),
            StmtKind::For(inner) => {
                renew_value(&mut inner.counter);
                renew_label(&mut inner.label);
            }
            StmtKind::Continue(label) if *label == counted.label => (*kind, continues) = (StmtKind::Break(end), true),
            StmtKind::Break(label) | StmtKind::Continue(label) => *label = *labels.get(label).unwrap_or(label),
            StmtKind::Set(..) | StmtKind::Store { .. } | StmtKind::If { .. } | StmtKind::Return => {}
            StmtKind::Reserve { .. } => unreachable!("no loop with one is unrolled"),
        }
    });
    if continues || body.last().is_some_and(|last| last.kind.is_jump()) {
        vec![Stmt::new(StmtKind::Block { label: end, body }, loc)]
    } else {
        body
    }
}
