//! Finds spin waits: the loops whose end another thread decides.
//!
//! There are two questions. [`may_wait`] errs towards yes, and decides which loops must leave when another thread has
//! faulted. [`first_spin`] leaves out the loops that always make progress, and decides what an old GPU cannot run.

use rustc_hash::FxHashSet;

use super::control::cells_set;
use super::dependence::{Dependents, Jump};
use crate::ir::{Atomic, Effect, Label, LocId, Memory, Op, Operand, Stmt, StmtKind, Value, contains, walk};

/// Whether what other threads do can decide how long a loop with this body runs. A `counted` loop ends by itself, but
/// one that tries an atomic may count for ever in practice.
pub fn may_wait(body: &[Stmt], counted: bool) -> bool {
    let hears_from_others = |kind: &StmtKind| {
        kind.properties().is_some_and(|effect| {
            let may_block = effect.meets.is_some() || effect.memory == Some(Memory::Unknown);
            effect.polls() && !kind.results().is_empty() || may_block && !counted
        })
    };
    if !contains(body, &hears_from_others) {
        return false;
    }
    let mut news = Dependents::default();
    walk(body, &mut |stmt| {
        if let StmtKind::Load { values, .. } | StmtKind::Effect { results: values, .. } = &stmt.kind {
            news.values.extend(values);
        }
    });
    !news.close(body).is_empty()
}

/// The first loop in `body` that relies on independent thread scheduling.
///
/// Before sm_70 the lanes of a warp share a program counter, so a lane that spins can keep the one that it waits for
/// from ever running. A loop spins if an atomic's result decides when it ends. Three kinds make progress by themselves,
/// and do not count: retrying a compare-and-swap with the value last seen, drawing numbers from a counter, and probing
/// one place after another. Barriers and warp operations need nothing more, since a lane that leaves them behind is
/// made to exit on the spot.
pub fn first_spin(body: &[Stmt]) -> Option<LocId> {
    body.iter().find_map(|stmt| {
        let spins = stmt.kind.as_loop().is_some_and(|(label, body)| spins(body, label, stmt.kind.results().first()));
        if spins { Some(stmt.loc) } else { stmt.kind.bodies().find_map(|inner| first_spin(inner)) }
    })
}

fn spins(body: &[Stmt], label: Label, counter: Option<&Value>) -> bool {
    // `moving` is what changes from one iteration to the next, and `seen` what may be the value last seen in memory.
    let (mut atomics, mut moving, mut seen) = (Vec::new(), Dependents::default(), FxHashSet::default());
    moving.values.extend(counter);
    walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Effect { effect, operands, results } if effect.properties().polls() => {
            atomics.push((*effect, operands, results.first().copied()));
            if effect.properties().memory == Some(Memory::Reads) {
                seen.extend(results.iter().copied().map(Operand::Value));
            }
        }
        StmtKind::Let(value, Op::Read(_)) => _ = seen.insert(Operand::Value(*value)),
        StmtKind::For(counted) => _ = moving.values.insert(counted.counter),
        _ => {}
    });
    if atomics.is_empty() {
        return false;
    }
    moving.cells.extend(cells_set(body));
    moving.close(body);

    let mut news = Dependents::default();
    for &(effect, operands, result) in &atomics {
        let (Some(result), ptr) = (result, operands[0]) else { continue };
        let makes_progress = match effect {
            // A look-back scan moves on only once its flag is set.
            Effect::AtomicLoad { .. } => counter.is_some() && moving.has(ptr),
            _ if moving.has(ptr) => true,
            // A semaphore also puts back what it could not take.
            Effect::Atomic(Atomic::Add) => {
                operands[1].word() != Some(0)
                    && !atomics.iter().any(|other| other.1[0] == ptr && other.2 != Some(result))
            }
            // Comparing the result with what was expected says only whether this try succeeded.
            Effect::CompareSwap if seen.contains(&operands[1]) => {
                news.ignored.extend([(result.into(), operands[1]), (operands[1], result.into())]);
                false
            }
            _ => false,
        };
        news.values.extend((!makes_progress).then_some(result));
    }
    // Cutting an iteration short does not make a counted loop any longer.
    news.close(body).iter().any(|jump| counter.is_none() || *jump != Jump::Continue(label))
}
