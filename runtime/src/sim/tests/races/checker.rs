//! The memory model, written as directly as possible: the whole set of events before each event, and every pair of
//! accesses compared.

use std::collections::BTreeSet;

use warpsmith_compiler::ir::Scope;

use super::program::{Actor, Event, Op, Place, Program, Space, Step, THREADS};
use crate::fault::FaultKind;

/// One element's part in an event.
#[derive(Clone, Copy)]
struct Access {
    event: usize,
    /// With the block, for shared memory.
    cell: (Place, usize),
    atomic: bool,
    reads: bool,
    writes: bool,
}

/// Without `atomics`, only barriers and `warp::sync` give order.
pub fn verdict(program: &Program, trace: &[Event], atomics: bool) -> Option<FaultKind> {
    let accesses = accesses(program, trace);
    let before = happens_before(program, trace, if atomics { &accesses } else { &[] });
    let mut verdict = None;
    for (index, b) in accesses.iter().enumerate() {
        let earlier = || accesses[..index].iter().filter(|a| a.cell == b.cell);
        let ordered = |a: &Access| before[b.event].contains(&a.event);
        if earlier().any(|a| (a.writes || b.writes) && !(a.atomic && b.atomic) && !ordered(a)) {
            return Some(FaultKind::DataRace);
        }
        if b.reads && b.cell.0.0 == Space::Shared && !earlier().any(|a| a.writes && ordered(a)) {
            verdict = Some(FaultKind::UninitializedRead);
        }
    }
    verdict
}

fn accesses(program: &Program, trace: &[Event]) -> Vec<Access> {
    let mut accesses = Vec::<Access>::new();
    for (event, &Event { actor, step }) in trace.iter().enumerate() {
        let cell = |place: Place| (place, if place.0 == Space::Shared { actor.block() } else { 0 });
        // Stores write zeros and updates do not. Buffers start at zero, and shared memory does not.
        let is_zero = |place: Place| {
            let last = accesses.iter().rfind(|access| access.writes && access.cell == cell(place));
            last.map_or(place.0 != Space::Shared, |last| !last.reads)
        };
        let ((space, first), count, atomic, reads, writes) = match program.steps[step].op {
            Op::Read(place, count) => (place, count, false, true, false),
            Op::Write(place, count) => (place, count, false, false, true),
            Op::Load { place, .. } => (place, 1, true, true, false),
            Op::Store { place, .. } => (place, 1, true, false, true),
            Op::Add(place) | Op::Reduce(place) => (place, 1, true, true, true),
            Op::Swap(place) => (place, 1, true, true, is_zero(place)),
            _ => continue,
        };
        let access = |index| Access { event, cell: cell((space, index)), atomic, reads, writes };
        accesses.extend((first..first + count).map(access));
    }
    accesses
}

/// For each event, those that happen before it.
fn happens_before(program: &Program, trace: &[Event], accesses: &[Access]) -> Vec<BTreeSet<usize>> {
    let op = |event: usize| program.steps[trace[event].step].op;
    let attends = |actor: Actor, step: usize| {
        let takes = |step: &Step| step.actors >> actor.0 & 1 != 0;
        takes(&program.steps[step]) && !program.steps[..step].iter().any(|step| step.op == Op::Exit && takes(step))
    };
    // By program order, or by a chain of barriers and `warp::sync`s, each of which both its threads came to.
    let local = |a: usize, b: usize| {
        let (first, second) = (trace[a], trace[b]);
        let mut told = vec![first.actor];
        for step in first.step + 1..second.step {
            let meet = |one: Actor, other: Actor| match program.steps[step].op {
                Op::Barrier { .. } => one.block() == other.block(),
                Op::WarpSync => one.warp() == other.warp(),
                _ => false,
            };
            let hears = |&other: &Actor| {
                told.contains(&other)
                    || told.iter().any(|&one| meet(one, other) && attends(one, step) && attends(other, step))
            };
            told = (0..program.blocks * THREADS.len()).map(Actor).filter(hears).collect();
        }
        a < b && told.contains(&second.actor)
    };
    // The scope at which `event` releases or acquires on behalf of the atomic `own`.
    let scope = |event: usize, own: usize, in_order: bool| match op(event) {
        Op::Fence(scope) if in_order => Some(scope),
        Op::Load { ordered: true, .. } | Op::Store { ordered: true, .. } if event == own => Some(Scope::Device),
        _ => None,
    };

    let (mut before, mut after) = (Vec::new(), Vec::<BTreeSet<usize>>::new());
    for event in 0..trace.len() {
        let mut known: BTreeSet<_> = (0..event).filter(|&a| local(a, event)).flat_map(|a| &after[a]).copied().collect();
        before.push(known.clone());
        known.insert(event);
        let observes = |read: &&Access| read.atomic && read.reads && !matches!(op(read.event), Op::Reduce(_));
        for read in accesses.iter().filter(observes).filter(|read| read.event <= event) {
            let Some(acquire) = scope(event, read.event, local(read.event, event)) else { continue };
            let writes = || accesses.iter().filter(|a| a.writes && a.cell == read.cell && a.event < read.event);
            for write in writes().rev().take_while(|write| write.atomic) {
                for source in 0..=write.event {
                    let Some(release) = scope(source, write.event, local(source, write.event)) else { continue };
                    let together = trace[source].actor.block() == trace[event].actor.block();
                    let patterns = trace[source].actor == trace[write.event].actor
                        && trace[event].actor == trace[read.event].actor;
                    let fences = source != write.event && event != read.event;
                    if (patterns || fences) && (together || (release, acquire) == (Scope::Device, Scope::Device)) {
                        known.extend(&after[source]);
                        if source != write.event {
                            known.extend(writes().filter(|a| a.atomic && a.event <= write.event).map(|a| a.event));
                        }
                    }
                }
                // Only a read-modify-write carries on what came before it.
                if !write.reads {
                    break;
                }
            }
        }
        after.push(known);
    }
    before
}
