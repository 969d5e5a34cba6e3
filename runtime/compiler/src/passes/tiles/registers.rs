//! Keeps tiles in registers, and lets a product start its own sum.
//!
//! ```text
//! for i in 0..64 { store Element(&s, i) <- 0.0 }           Product(= p0.0 * p1.0.t) &s
//! Product(+= p0.0 * p1.0.t) &s                       =>
//! for i in 0..64 { x = load Element(&s, i) }               for i in 0..64 unroll Full { .. }
//! ```
//!
//! An array stays in registers only if every index into it is a constant, so the loops that index one are unrolled. A loop
//! of unknown length around tile operations is left rolled.

use super::uses_tiles;
use crate::analysis::pointers::Pointers;
use crate::ir::*;
use crate::passes::tune_loops::picks_local;

/// No tile has more elements in one thread.
const MOST_UNROLLED: u64 = 512;

pub fn run(kernel: &mut Kernel) {
    if kernel.tiles.is_none() {
        return;
    }
    let (pointers, mut body) = (Pointers::new(kernel), std::mem::take(&mut kernel.body));
    start_sums(kernel, &pointers, &mut body);
    walk_mut(&mut body, &mut |stmt| {
        let has_tiles = uses_tiles(stmt);
        stmt.kind.bodies_mut().for_each(|inner| start_sums(kernel, &pointers, inner));
        let StmtKind::For(counted) = &mut stmt.kind else { return };
        let region = |ptr| pointers.place(ptr).map(|place| &kernel[place.region].kind);
        counted.unroll = match (counted.unroll, counted.start.word().and(counted.end.word())) {
            (Unroll::Auto, Some(..=MOST_UNROLLED)) if picks_local(counted, &region) => Unroll::Full,
            (Unroll::Auto, None) if has_tiles => Unroll::By(1),
            (asked, _) => asked,
        };
    });
    kernel.body = body;
}

/// Removes each loop that zeroes a whole tile, if the next statement to touch that tile adds a product to it.
fn start_sums(kernel: &Kernel, pointers: &Pointers, body: &mut Body) {
    for index in (0..body.len()).rev() {
        let Some(region) = zeroed(kernel, pointers, &body[index].kind) else { continue };
        let stops = |stmt: &&mut Stmt| touches(kernel, pointers, stmt, region) || !super::escapes(stmt).is_empty();
        if let Some(Stmt { kind: StmtKind::Effect { effect, operands, .. }, .. }) =
            body[index + 1..].iter_mut().find(stops)
            && let Effect::Tile(TileOp::Product(product)) = effect
            && pointers.place(operands[0]).is_some_and(|place| place.region == region)
        {
            product.adds = false;
            body.remove(index);
        }
    }
}

/// The local region that is one tile, if this is a loop that only fills it with zeros.
pub(super) fn zeroed(kernel: &Kernel, pointers: &Pointers, kind: &StmtKind) -> Option<RegionId> {
    let StmtKind::For(counted) = kind else { return None };
    let [Stmt { kind: StmtKind::Let(item, Op::Element { base, index, .. }), .. }, store] = &counted.body[..] else {
        return None;
    };
    let StmtKind::Store { ptr, values } = &store.kind else { return None };
    let region = pointers.place(*base)?.region;
    let is_one_array = matches!(&kernel[region].layout, Layout::Record(tile) if matches!(
        tile.fields[..], [Field { layout: Layout::Array(_, len), .. }] if counted.end.word() == Some(len)
    ));
    let fills = (*ptr, *index) == ((*item).into(), counted.counter.into())
        && counted.start.word() == Some(0)
        && matches!(counted.direction, Direction::Up { step } if step.word() == Some(1))
        && values[..] == [Operand::Const(Const::zero(Scalar::F32))];
    (is_one_array && fills).then_some(region)
}

/// Whether `stmt`, or one inside it, may access `region`.
pub(super) fn touches(kernel: &Kernel, pointers: &Pointers, stmt: &Stmt, region: RegionId) -> bool {
    contains(std::slice::from_ref(stmt), &|kind| {
        reaches(kernel, pointers, kind).iter().any(|at| at.is_none_or(|at| at == region))
    })
}

/// The regions whose memory this one statement may access. `None` may be any.
pub(super) fn reaches(kernel: &Kernel, pointers: &Pointers, kind: &StmtKind) -> Vec<Option<RegionId>> {
    let all = match kind {
        StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. } => std::slice::from_ref(ptr),
        StmtKind::Effect {
            effect: Effect::Tile(TileOp::Fetch(..) | TileOp::Wait(_) | TileOp::Settle { .. }), ..
        } => &[],
        StmtKind::Effect { operands, .. } => operands,
        _ => &[],
    };
    let all = all.iter().filter(|&&ptr| kernel.type_of(ptr) == Scalar::Ptr);
    all.map(|&ptr| pointers.place(ptr).map(|place| place.region)).collect()
}
