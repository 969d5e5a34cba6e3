//! Grid-stride loops in a grid that has a thread for every item. Each is then only a guard, and is coarsened as one.
//!
//! ```text
//! for i in start..end by step {      if start < end {
//!   ..                         =>      check 0 <= start && end <= step; i = start; ..
//! }                                  }
//! ```
//!
//! These checks belong to no site. Like any others, they only make the members give up running together.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::formulas::Tracer;
use crate::ir::*;

/// For each loop that steps by the grid's size, the condition on a launch that no thread goes round it twice.
pub fn grid_strides(kernel: &Kernel) -> FxHashMap<Label, Formula> {
    fn follows_grid(formula: &Formula) -> bool {
        match formula {
            Formula::GridDim(_) => true,
            Formula::Cast(_, a) => follows_grid(a),
            Formula::Binary(Binary::Mul, a, b) => follows_grid(a) || follows_grid(b),
            _ => false,
        }
    }

    let (mut tracer, mut found) = (Tracer::new(kernel), FxHashMap::default());
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::For(counted) = &stmt.kind
            && let (Direction::Up { step }, false) = (counted.direction, counted.inclusive)
            && let (Ok(end), Ok(step)) = (tracer.formula(counted.end), tracer.formula(step))
            && follows_grid(&step)
        {
            let [end, step] = [end, step].map(|side| Arc::new(Formula::Cast(Scalar::U64, side)));
            found.insert(counted.label, Formula::Binary(Binary::Le, end, step));
        }
    });
    found
}

/// The body of `original` with each such loop as a branch. Its new values are added to `tables`.
pub fn as_branches(original: &Kernel, tables: &mut Kernel) -> Body {
    let mut body = original.body.clone();
    rewrite(tables, &mut body, &grid_strides(original));
    body
}

fn rewrite(kernel: &mut Kernel, body: &mut Body, loops: &FxHashMap<Label, Formula>) {
    for mut stmt in std::mem::take(body) {
        stmt.kind.bodies_mut().for_each(|inner| rewrite(kernel, inner, loops));
        if let StmtKind::For(counted) = &mut stmt.kind
            && let Direction::Up { step } = counted.direction
            && loops.contains_key(&counted.label)
        {
            let (&For { label, counter, start, end, .. }, loc) = (&**counted, stmt.loc);
            let (ty, mut then) = (kernel[counter].ty, Vec::new());
            let [wide_end, step] = [end, step].map(|side| kernel.compute(Op::Cast(Scalar::U64, side), loc, &mut then));
            let from_zero = ty.is_signed().then(|| Op::Binary(Binary::Ge, start, Operand::integer(ty, 0)));
            for condition in from_zero.into_iter().chain([Op::Binary(Binary::Le, wide_end, step)]) {
                let ok = kernel.compute(condition, loc, &mut then);
                then.push(Stmt::new(StmtKind::Check { ok, site: NO_SITE, args: Vec::new() }, loc));
            }
            then.push(Stmt { kind: StmtKind::Let(counter, Op::Cast(ty, start)), loc, fact: stmt.fact });
            walk_mut(&mut counted.body, &mut |inner| {
                if inner.kind.jumps_as(&StmtKind::Continue(label)) {
                    inner.kind = StmtKind::Break(label);
                }
            });
            then.push(Stmt::new(StmtKind::Block { label, body: std::mem::take(&mut counted.body) }, loc));
            let cond = kernel.compute(Op::Binary(Binary::Lt, start, end), loc, body);
            stmt = Stmt::new(StmtKind::If { cond, then, otherwise: Vec::new() }, loc);
        }
        body.push(stmt);
    }
}

pub const NO_SITE: SiteId = SiteId(u32::MAX);
