//! Random programs in which data passes from thread to thread, by hand-overs that are often slightly wrong.

use warpsmith_compiler::ir::Scope;

use super::program::{Actor, LEN, Op, Place, Program, Space, Step, THREADS};
use crate::sim::tests::Random;

struct Writer<'a> {
    random: &'a mut Random,
    program: Program,
    /// Whether to use fences and ordered atomics. The detector takes a shorter way without them.
    ordering: bool,
}

pub fn program(random: &mut Random) -> Program {
    let (blocks, ordering) = (1 + random.below(3) as usize, random.below(3) > 0);
    let mut writer = Writer { random, program: Program { blocks, steps: Vec::new() }, ordering };
    if writer.random.below(4) > 0 {
        let leaders = writer.all(|actor| actor.0 % THREADS.len() == 0);
        let op = [Op::Write((Space::Shared, 0), LEN), Op::Store { place: (Space::Shared, 0), ordered: false }];
        let op = op[usize::from(writer.random.below(4) == 0)];
        writer.program.steps.push(Step { actors: leaders, op });
        writer.maybe(writer.all(|_| true), Op::Barrier { counting: false });
    }
    let (data, mut holder) = (writer.place(), writer.actor());
    for _ in 0..2 + writer.random.below(3) {
        writer.access(1 << holder.0, data);
        while writer.random.below(3) == 0 {
            writer.noise(data);
        }
        let next = writer.actor();
        writer.hand_over(holder, next, data);
        holder = next;
    }
    writer.access(1 << holder.0, data);
    writer.program
}

impl Writer<'_> {
    fn actor(&mut self) -> Actor {
        Actor(self.random.below((self.program.blocks * THREADS.len()) as u64) as usize)
    }

    fn all(&self, wanted: impl Fn(Actor) -> bool) -> u64 {
        (0..self.program.blocks * THREADS.len()).filter(|&actor| wanted(Actor(actor))).map(|actor| 1 << actor).sum()
    }

    fn place(&mut self) -> Place {
        (self.random.pick(&[Space::Words, Space::Words, Space::Bytes, Space::Shared]), self.random.below(2))
    }

    fn flip(&mut self) -> bool {
        self.random.below(2) == 0
    }

    /// Adds a step, most of the time.
    fn maybe(&mut self, actors: u64, op: Op) {
        if self.random.below(10) > 0 {
            self.program.steps.push(Step { actors, op });
        }
    }

    fn fence(&mut self, actors: u64) {
        let scope = self.random.pick(&[Scope::Block, Scope::Device, Scope::Device]);
        if self.ordering {
            self.maybe(actors, Op::Fence(scope));
        }
    }

    fn access(&mut self, actors: u64, place: Place) {
        let (count, ordered) = ((1 + self.random.below(2)).min(LEN - place.1), self.ordering && self.flip());
        let (read, write) = (Op::Read(place, count), Op::Write(place, count));
        let (load, store) = (Op::Load { place, ordered }, Op::Store { place, ordered });
        let updates = if place.0 == Space::Bytes { [load, store] } else { [Op::Add(place), Op::Swap(place)] };
        let op = self.random.pick(&[read, read, read, write, write, write, load, store, updates[0], updates[1]]);
        self.program.steps.push(Step { actors, op });
    }

    /// Synchronises the block or the warp of `actor`, now and then just after some of the block has left.
    fn meet(&mut self, actor: Actor, in_warp: bool) {
        if self.random.below(8) == 0 {
            let (one, warp) = (self.deputy(actor), self.flip());
            self.maybe(self.all(|other| other == one || (warp && other.warp() == one.warp())), Op::Exit);
        }
        if in_warp {
            let op = self.random.pick(&[Op::WarpSync, Op::WarpSync, Op::WarpSync, Op::Ballot]);
            self.maybe(self.all(|other| other.warp() == actor.warp()), op);
        } else {
            let counting = self.flip();
            self.maybe(self.all(|other| other.block() == actor.block()), Op::Barrier { counting });
        }
    }

    fn noise(&mut self, data: Place) {
        let (one, some) = (self.actor(), self.random.word() & self.random.word() & self.all(|_| true));
        let (place, in_warp) = (self.place(), self.flip());
        match self.random.below(8) {
            0 => self.access(1 << one.0, place),
            1 => self.access(some, place),
            2 => self.maybe(some, Op::Read(data, 1)),
            3 => {
                let near = self.all(|other| other.warp() == one.warp() || (!in_warp && other.block() == one.block()));
                self.maybe(near, Op::Read(data, 1));
                let (other, only_warp) = (self.deputy(one), self.flip());
                if self.flip() {
                    self.maybe(1 << other.0, Op::Exit);
                }
                self.meet(one, only_warp);
            }
            4 => self.meet(one, in_warp),
            5 => self.fence(some),
            6 => self.maybe(1 << one.0, Op::Exit),
            _ => self.maybe(some, Op::Stall(12)),
        }
    }

    fn hand_over(&mut self, from: Actor, to: Actor, data: Place) {
        let together = from.block() == to.block();
        if together && (!self.ordering || self.flip()) {
            let in_warp = from.warp() == to.warp() || self.random.below(8) == 0;
            return self.meet(from, in_warp);
        }
        let flag = match self.random.below(6) {
            0 if data.0 != Space::Bytes => data,
            1 if together => (Space::Shared, 3),
            _ => (Space::Words, 3),
        };
        let (sender, receiver) = (self.deputy(from), self.deputy(to));
        let (fence_first, ordered) = (self.flip(), self.ordering && self.flip());
        if fence_first && !ordered {
            self.fence(1 << from.0);
        }
        if sender != from {
            self.meet(from, from.warp() == sender.warp());
        }
        if !fence_first && !ordered {
            self.fence(1 << sender.0);
        }
        let store = Op::Store { place: flag, ordered };
        let send =
            if ordered { store } else { self.random.pick(&[store, Op::Add(flag), Op::Reduce(flag), Op::Swap(flag)]) };
        self.maybe(1 << sender.0, send);
        if self.random.below(4) == 0 {
            let third = self.actor();
            self.access(1 << third.0, flag);
        }
        let wait = if together { 40 } else { 400 };
        self.maybe(1 << receiver.0, Op::Stall(wait));

        let (fence_first, ordered) = (self.flip(), self.ordering && self.flip());
        let load = Op::Load { place: flag, ordered };
        let receive = if ordered {
            load
        } else {
            self.random.pick(&[load, load, Op::Add(flag), Op::Reduce(flag), Op::Swap(flag)])
        };
        self.maybe(1 << receiver.0, receive);
        if fence_first && !ordered {
            self.fence(1 << receiver.0);
        }
        if receiver != to {
            self.meet(to, to.warp() == receiver.warp());
        }
        if !fence_first && !ordered {
            self.fence(1 << to.0);
        }
    }

    /// `actor`, or now and then a thread of its block that signals for it.
    fn deputy(&mut self, actor: Actor) -> Actor {
        let other = Actor(actor.block() * THREADS.len() + self.random.below(THREADS.len() as u64) as usize);
        self.random.pick(&[actor, actor, other])
    }
}
