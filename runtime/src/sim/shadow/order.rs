//! Happens-before: which earlier accesses each thread of a block is ordered after.
//!
//! Barriers and `warp::sync` need only the time of the last one. Neither opens until each thread that it spans has
//! arrived or exited, so an exit counts as an arrival: what a thread did before it left is ordered before whatever
//! follows the next barrier.
//!
//! Order that passes through atomics needs vector clocks, which only kernels that can release and acquire pay for.
//! It follows C++, with two additions that a GPU honours and common kernels rely on. A barrier or `warp::sync` may stand
//! between a fence and its atomic, so one thread can signal for the others. And a write that carries a fence's release
//! also carries the atomic writes to that scalar up to itself, so the last block may reset its counter.

use super::clock::{Agent, Clock};
use super::epoch::{Epoch, Time};
use crate::ir::Scope;
use crate::lean::Map;
use crate::sim::lanes::WARP_SIZE;

/// One clock for threads of the same block, and one for any thread.
#[derive(Clone, Default)]
struct Scoped {
    block: Clock,
    device: Clock,
}

/// What has reached one thread through atomics.
#[derive(Clone, Default)]
struct View {
    known: Clock,
    /// What relaxed reads have found, which a fence makes known.
    heard: Scoped,
    /// What was known at the last fence, which relaxed writes pass on.
    fenced: Scoped,
}

/// What the value now in one scalar carries to those who read it atomically.
pub struct Channel {
    writes: Agent,
    device: Clock,
    /// For a fence of block scope, by block.
    blocks: Map<u64, Clock>,
}

impl Channel {
    /// Names the channel by a tick of `now`.
    pub fn new(now: &mut Time) -> Self {
        *now += 1;
        Self { writes: Agent::scalar(*now), device: Clock::default(), blocks: Map::default() }
    }

    /// For a write that is not a read-modify-write, which ends the chain.
    pub fn reset(&mut self) {
        self.device = Clock::default();
        self.blocks.clear();
    }
}

pub struct Order {
    pub block: u64,
    /// The time of the last barrier.
    barrier: Time,
    /// The time of each warp's last `warp::sync`.
    warps: [Time; 32],
    /// One for each thread, or none if the kernel cannot order through atomics.
    views: Vec<View>,
    /// Whether the kernel has a fence of block scope. If not, the `block` clocks add nothing to the `device` ones.
    block_fences: bool,
    /// Whether some view has changed since the last barrier.
    changed: bool,
}

impl Order {
    pub fn new(views: usize, block_fences: bool) -> Self {
        let views = vec![View::default(); views];
        Self { block: 0, barrier: 0, warps: [0; 32], views, block_fences, changed: false }
    }

    /// The times of an earlier block may stay, since they precede every access of this one.
    pub fn start(&mut self, block: u64) {
        self.block = block;
        self.views.fill(View::default());
        self.changed = false;
    }

    #[inline(always)]
    pub fn has_clocks(&self) -> bool {
        !self.views.is_empty()
    }

    /// Whether `earlier`, if it is an access at all, happens before what `thread` does now.
    #[inline(always)]
    pub fn precedes(&self, earlier: Epoch, thread: usize) -> bool {
        if earlier.is_none() {
            return true;
        }
        if earlier.block() == self.block {
            let (time, warp) = (earlier.time(), thread / WARP_SIZE);
            if time < self.barrier || earlier.thread() == thread || (earlier.warp() == warp && time < self.warps[warp])
            {
                return true;
            }
        }
        self.has_clocks() && self.knows(earlier, thread)
    }

    fn knows(&self, earlier: Epoch, thread: usize) -> bool {
        let (known, block, time) = (&self.views[thread].known, earlier.block(), earlier.time());
        !known.is_empty()
            && (time < known.get(Agent::thread(block, earlier.thread()))
                || time < known.get(Agent::block(block))
                || time < known.get(Agent::warp(block, earlier.warp())))
    }

    /// The time before which the atomic writes to the scalar of `channel` happen before what `thread` does now.
    pub fn settled(&self, channel: &Channel, thread: usize) -> Time {
        self.views[thread].known.get(channel.writes)
    }

    pub fn barrier(&mut self, now: &mut Time) {
        *now += 1;
        self.barrier = *now;
        if std::mem::take(&mut self.changed) {
            pool(&mut self.views);
        }
    }

    pub fn warp_sync(&mut self, warp: usize, now: &mut Time) {
        *now += 1;
        self.warps[warp] = *now;
        if self.changed {
            let end = self.views.len().min((warp + 1) * WARP_SIZE);
            pool(&mut self.views[warp * WARP_SIZE..end]);
        }
    }

    pub fn fence(&mut self, thread: usize, scope: Scope, now: &mut Time) {
        self.changed = true;
        let view = &mut self.views[thread];
        view.known.join(&std::mem::take(&mut view.heard.block));
        if scope == Scope::Device {
            view.known.join(&std::mem::take(&mut view.heard.device));
        }
        let past = self.past(thread, now);
        let fenced = &mut self.views[thread].fenced;
        if self.block_fences {
            fenced.block = past.clone();
        }
        if scope == Scope::Device {
            fenced.device = past;
        }
    }

    /// All that happens before what `thread` does next.
    fn past(&self, thread: usize, now: &mut Time) -> Clock {
        *now += 1;
        let (mut past, warp) = (self.views[thread].known.clone(), thread / WARP_SIZE);
        past.advance(Agent::block(self.block), self.barrier);
        if self.warps[warp] > self.barrier {
            past.advance(Agent::warp(self.block, warp), self.warps[warp]);
        }
        past.advance(Agent::thread(self.block, thread), *now);
        past
    }

    /// An atomic read by `thread`, which acquires if `ordered`.
    pub fn receive(&mut self, thread: usize, channel: &Channel, ordered: bool) {
        self.changed = true;
        let View { known, heard, .. } = &mut self.views[thread];
        if ordered { &mut *known } else { &mut heard.device }.join(&channel.device);
        if let Some(clock) = channel.blocks.get(&self.block) {
            if ordered { known } else { &mut heard.block }.join(clock);
        }
    }

    /// Whether a relaxed write by `thread` has anything to pass on.
    pub fn has_fenced(&self, thread: usize) -> bool {
        let fenced = &self.views[thread].fenced;
        !(fenced.block.is_empty() && fenced.device.is_empty())
    }

    /// An atomic write by `thread`, which releases if `ordered`.
    pub fn send(&self, thread: usize, channel: &mut Channel, ordered: bool, now: &mut Time) {
        let past = if ordered { self.past(thread, now) } else { Clock::default() };
        *now += 1;
        let (fenced, writes) = (&self.views[thread].fenced, channel.writes);
        let add = |carried: &mut Clock, fenced: &Clock| {
            // A release's past includes that of any earlier fence.
            carried.join(if ordered { &past } else { fenced });
            if !fenced.is_empty() {
                carried.advance(writes, *now);
            }
        };
        add(&mut channel.device, &fenced.device);
        if self.block_fences {
            add(channel.blocks.get_or_insert_with(self.block, Clock::default), &fenced.block);
        }
    }
}

/// Gives each of `views` all that any of them has.
fn pool(views: &mut [View]) {
    let mut all = View::default();
    for view in &*views {
        all.known.join(&view.known);
        for (all, own) in [(&mut all.heard, &view.heard), (&mut all.fenced, &view.fenced)] {
            all.block.join(&own.block);
            all.device.join(&own.device);
        }
    }
    views.fill(all);
}
