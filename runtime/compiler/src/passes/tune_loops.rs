//! Settles what the CUDA compiler would guess badly of counted loops: how far to unroll them, and how wide to count.
//!
//! ```text
//! for i in 0..6 { loop { .. } }              =>    for i in 0..6 unroll 1 { loop { .. } }
//! for i in Cast<u64>(a)..Cast<u64>(b) { }    =>    for j in a..b { i = Cast<u64>(j) }
//! ```
//!
//! The CUDA compiler unrolls a loop with constant bounds whenever the body is short enough. Around a `while` loop that only
//! multiplies the code, and threads that have diverged then compete for the instruction cache.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::analysis::dependence::Dependents;
use crate::analysis::pointers::Pointers;
use crate::ir::*;

/// The CUDA compiler leaves a body of so many statements rolled, so each iteration would wait for its own loads.
const UNROLLED_TWICE: RangeInclusive<usize> = 128..=512;

pub fn run(kernel: &mut Kernel) {
    let (pointers, mut body) = (Pointers::new(kernel), std::mem::take(&mut kernel.body));
    // The `U32` that each `U64` was cast from.
    let mut widened = FxHashMap::default();
    walk_mut(&mut body, &mut |stmt| match &mut stmt.kind {
        &mut StmtKind::Let(value, Op::Cast(Scalar::U64, from)) if kernel.type_of(from) == Scalar::U32 => {
            widened.insert(Operand::from(value), from);
        }
        StmtKind::For(counted) => {
            if counted.unroll == Unroll::Auto {
                counted.unroll = unrolling(kernel, &pointers, counted);
            }
            if let (Some(&start), Some(&end)) = (widened.get(&counted.start), widened.get(&counted.end)) {
                let narrow = kernel.new_value(Scalar::U32, kernel[counted.counter].name.clone());
                let wide = std::mem::replace(&mut counted.counter, narrow);
                (counted.start, counted.end) = (start, end);
                counted.body.insert(0, Stmt::new(StmtKind::Let(wide, Op::Cast(Scalar::U64, narrow.into())), stmt.loc));
            }
        }
        _ => {}
    });
    kernel.body = body;
}

fn unrolling(kernel: &Kernel, pointers: &Pointers, counted: &For) -> Unroll {
    let region = |ptr| pointers.place(ptr).map(|place| &kernel[place.region].kind);
    if counted.has_constant_bounds() {
        let has_while = contains(&counted.body, &|kind| matches!(kind, StmtKind::Loop { .. }));
        return if has_while && !picks_local(counted, &region) { Unroll::By(1) } else { Unroll::Auto };
    }
    let only_reads = |kind: &StmtKind| matches!(kind, StmtKind::Let(..) | StmtKind::Set(..) | StmtKind::Load { .. });
    let waits = |kind: &StmtKind| matches!(*kind, StmtKind::Load { ptr, .. } if matches!(region(ptr), Some(RegionKind::Buffer { .. })));
    // The members of a coarsened thread already overlap their loads.
    let gains = kernel.coarsening.is_none()
        && UNROLLED_TWICE.contains(&counted.body.len())
        && counted.body.iter().all(|stmt| only_reads(&stmt.kind))
        && contains(&counted.body, &waits);
    if gains { Unroll::By(2) } else { Unroll::Auto }
}

/// Whether the counter may be an index into a local array, which unrolling would keep in registers.
pub(super) fn picks_local<'k>(counted: &For, region: &dyn Fn(Operand) -> Option<&'k RegionKind>) -> bool {
    let mut follows = Dependents::default();
    follows.values.insert(counted.counter);
    walk(&counted.body, &mut |stmt| {
        if let StmtKind::Let(value, _) = stmt.kind
            && follows.feeds(&stmt.kind)
        {
            follows.values.insert(value);
        }
    });
    contains(&counted.body, &|kind| {
        matches!(*kind, StmtKind::Let(_, Op::Element { base, index, .. })
            if follows.has(index) && region(base).is_none_or(|kind| *kind == RegionKind::Local))
    })
}
