//! Which of its views a kernel may load from, as opposed to only storing to.

use std::collections::{HashMap, HashSet};

use crate::ir::{Cell, Kernel, Op, Operand, Param, RegionId, Scalar, StmtKind, Value, walk};

/// Something that a pointer can come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Value(Value),
    Cell(Cell),
    Region(RegionId),
}

/// One answer for each view, in order. Any use of a pointer but a plain store through it counts as a load.
pub fn loaded_views(kernel: &Kernel) -> Vec<bool> {
    let add_pointer = |to: &mut Vec<Source>, operand| match operand {
        Operand::Value(value) if kernel[value].ty == Scalar::Ptr => to.push(Source::Value(value)),
        _ => {}
    };
    let (mut sources, mut pending) = (HashMap::<Source, Vec<Source>>::new(), Vec::new());
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let(value, op) => {
            let from = sources.entry(Source::Value(*value)).or_default();
            match *op {
                Op::Address(region) => from.push(Source::Region(region)),
                Op::Read(cell) => from.push(Source::Cell(cell)),
                _ => op.for_each_operand(&mut |operand| add_pointer(from, operand)),
            }
        }
        StmtKind::Set(cell, operand) => add_pointer(sources.entry(Source::Cell(*cell)).or_default(), *operand),
        StmtKind::Store { values, .. } => values.iter().for_each(|&value| add_pointer(&mut pending, value)),
        other => other.for_each_operand(&mut |operand| add_pointer(&mut pending, operand)),
    });
    let mut loaded = HashSet::new();
    while let Some(source) = pending.pop() {
        loaded.insert(source);
        pending.extend(sources.remove(&source).into_iter().flatten());
    }
    let views = kernel.params.iter().filter_map(|param| match *param {
        Param::Slice { region, .. } | Param::Single(region) => Some(region),
        Param::Scalar(_) | Param::Array(_) => None,
    });
    views.map(|region| loaded.contains(&Source::Region(region))).collect()
}
