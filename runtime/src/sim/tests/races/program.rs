//! Small programs as lists of steps, and how the simulator runs one.

use std::sync::Arc;

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::*;

use crate::fault::Fault;
use crate::log::Log;
use crate::sim::tests::draft::{Draft, Slice, n, view};

/// The threads of each block that do anything: three lanes of one warp and two of the next.
pub const THREADS: [usize; 5] = [0, 1, 2, 32, 33];

/// The elements in each space.
pub const LEN: u64 = 4;

/// One of those threads, counted over the whole grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor(pub usize);

impl Actor {
    pub fn block(self) -> usize {
        self.0 / THREADS.len()
    }

    pub fn warp(self) -> (usize, usize) {
        (self.block(), THREADS[self.0 % THREADS.len()] / 32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Words,
    Bytes,
    Shared,
}

pub type Place = (Space, u64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// Of this many adjacent elements.
    Read(Place, u64),
    /// Of zeros.
    Write(Place, u64),
    Load {
        place: Place,
        ordered: bool,
    },
    /// Of a zero.
    Store {
        place: Place,
        ordered: bool,
    },
    /// Adds 1.
    Add(Place),
    /// Adds 1, and drops the result.
    Reduce(Place),
    /// Swaps a 0 for a 1.
    Swap(Place),
    Fence(Scope),
    Barrier {
        counting: bool,
    },
    WarpSync,
    /// Orders nothing.
    Ballot,
    /// Polls this many times, which lets other lanes, warps and at last blocks go first.
    Stall(u64),
    Exit,
}

#[derive(Debug)]
pub struct Step {
    /// A bit for each [`Actor`]. It holds whole blocks for a barrier, and whole warps for a warp operation.
    pub actors: u64,
    pub op: Op,
}

#[derive(Debug)]
pub struct Program {
    pub blocks: usize,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub actor: Actor,
    pub step: usize,
}

impl Program {
    pub fn run(&self) -> (Vec<Event>, Option<Fault>) {
        let mut k = Draft::new();
        let spaces = [k.buffer(Scalar::U32, true), k.buffer(Scalar::U8, true), k.shared(Scalar::U32, LEN)];
        let idle = k.buffer(Scalar::U32, false);
        let (t, block) = (k.x(Geometry::ThreadIdx), k.x(Geometry::BlockIdx));
        let (lane, warp) = (k.binary(Rem, t, n(32)), k.binary(Div, t, n(32)));
        k.when(lane, Ge, n(3), |k| k.push(StmtKind::Return));
        let (first, skipped) = (k.binary(Mul, block, n(THREADS.len() as u64)), k.binary(Mul, warp, n(3)));
        let within = k.binary(Add, skipped, lane);
        let actor = k.binary(Add, first, within);
        let site = k.site(SiteKind::Print, Arc::new(|_| String::new()));
        for (number, step) in (0..).zip(&self.steps) {
            let amount = k.cast(Scalar::U32, actor);
            let shifted = k.binary(Shr, n(step.actors), amount);
            let bit = k.binary(And, shifted, n(1));
            k.when(bit, Eq, n(1), |k| {
                k.effect(Effect::Print(site), &[actor, n(number)], &[]);
                emit(k, step.op, spaces, idle);
            });
        }
        let (mut words, mut bytes, mut idle) = ([0u32; LEN as usize], [0u8; LEN as usize], [0u32]);
        let (views, mut log) = ([view(&mut words), view(&mut bytes), view(&mut idle)], Log::default());
        let fault = k.logged([self.blocks, 1, 1], [34, 1, 1], &[], &views, &mut log).err();
        let event = |values: &[u64]| Event { actor: Actor(values[0] as usize), step: values[1] as usize };
        (log.lines().map(|line| event(line.values)).collect(), fault)
    }
}

fn emit(k: &mut Draft, op: Op, spaces: [Slice; 3], idle: Slice) {
    let at = |k: &mut Draft, (space, index): Place| {
        (k.unchecked(spaces[space as usize], n(index)), spaces[space as usize].ty)
    };
    let yes = Operand::integer(Scalar::Bool, 1);
    let (result, effect, operands) = match op {
        Op::Read(place, count) => {
            let (ptr, ty) = at(k, place);
            let values = (0..count).map(|_| k.value(ty, None)).collect();
            return k.push(StmtKind::Load { values, ptr });
        }
        Op::Write(place, count) => {
            let (ptr, ty) = at(k, place);
            return k.push(StmtKind::Store { ptr, values: vec![Operand::integer(ty, 0); count as usize] });
        }
        Op::Load { place, ordered } => {
            let (ptr, ty) = at(k, place);
            (Some(ty), Effect::AtomicLoad { ty, ordered }, vec![ptr])
        }
        Op::Store { place, ordered } => {
            let (ptr, ty) = at(k, place);
            (None, Effect::AtomicStore { ordered }, vec![ptr, Operand::integer(ty, 0)])
        }
        Op::Add(place) | Op::Reduce(place) => {
            let (ptr, ty) = at(k, place);
            (matches!(op, Op::Add(_)).then_some(ty), Effect::Atomic(Atomic::Add), vec![ptr, Operand::integer(ty, 1)])
        }
        Op::Swap(place) => {
            let (ptr, ty) = at(k, place);
            (Some(ty), Effect::CompareSwap, vec![ptr, Operand::integer(ty, 0), Operand::integer(ty, 1)])
        }
        Op::Fence(scope) => (None, Effect::Fence(scope), vec![]),
        Op::Barrier { counting: false } => (None, Effect::Barrier, vec![]),
        Op::Barrier { counting: true } => (Some(Scalar::U32), Effect::BarrierCount, vec![yes]),
        Op::WarpSync => (None, Effect::WarpSync, vec![]),
        Op::Ballot => (Some(Scalar::U32), Effect::Ballot, vec![yes]),
        Op::Stall(passes) => {
            let poll = Effect::AtomicLoad { ty: idle.ty, ordered: false };
            return k.times(n(passes), |k, _| _ = k.effect(poll, &[idle.start], &[]));
        }
        Op::Exit => return k.push(StmtKind::Return),
    };
    k.effect(effect, &operands, result.as_slice());
}
