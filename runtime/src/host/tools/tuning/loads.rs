//! Which of its views a kernel may load from, as opposed to only storing to.

use std::collections::{HashMap, HashSet};

use warpsmith_compiler::ir::{Cell, Kernel, Op, Operand, Param, RegionId, Scalar, StmtKind, Value, walk};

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
        Param::Scalar(_) | Param::Array(_) | Param::Entry { .. } => None,
    });
    views.map(|region| loaded.contains(&Source::Region(region))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use warpsmith_compiler::ir::{Builder, Layout, Loc, Options, RegionKind};

    #[test]
    fn a_load_is_traced_through_cells_and_a_store_is_no_load() {
        let loc = Loc { file: "probe.rs", line: 1, column: 1, function: "probe", caller: None };
        let mut b = Builder::new("probe", loc, Options::default());
        let [first, stored, second, _unused] = [(); 4].map(|()| {
            let region = b.region(None, Layout::Scalar(Scalar::U32), RegionKind::Buffer { writable: true });
            b.kernel.params.push(Param::Single(region));
            b.op(Op::Address(region))
        });
        let cell = b.kernel.new_cell(Scalar::Ptr, None);
        b.push(StmtKind::Set(cell, first));
        let pointer = b.op(Op::Read(cell));
        let value = b.load(Scalar::U32, pointer);
        b.store(stored, value);
        // A loop would bring this one back to the load.
        b.push(StmtKind::Set(cell, second));
        assert_eq!(loaded_views(&b.kernel), [true, false, true, false]);
    }
}
