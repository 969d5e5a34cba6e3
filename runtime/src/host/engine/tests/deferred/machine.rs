//! Queues that hold their operations until the host waits, and the check that conflicting uses are ordered.
//!
//! Order is kept in vector clocks, so a missing wait is found whichever schedule runs. Only a queue's own order, a wait
//! for a marker and a wait that the host has made put one operation before another. Work that merely happens to have
//! run does not count.

use std::collections::VecDeque;
use std::ops::Range;

use super::super::Random;
use crate::host::backend::Region;

/// When queued work runs.
#[derive(Clone, Copy, Debug)]
pub(in super::super) enum Schedule {
    /// A wait runs only what it must, and of that the newest operation that is ready.
    Laziest,
    /// A wait or a poll runs operations that are ready, in a random order and often more than it must.
    Random(Random),
}

/// A set of operations: for each queue, how many of its first ones.
#[derive(Clone, Default)]
pub struct Clock(Vec<usize>);

impl Clock {
    fn count(&self, queue: usize) -> usize {
        self.0.get(queue).copied().unwrap_or(0)
    }

    fn raise(&mut self, queue: usize, count: usize) {
        self.0.resize(self.0.len().max(queue + 1), 0);
        self.0[queue] = self.0[queue].max(count);
    }

    fn join(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(queue, &count)| self.raise(queue, count));
    }

    fn includes(&self, other: &Self) -> bool {
        other.0.iter().enumerate().all(|(queue, &count)| count <= self.count(queue))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub bytes: Range<u64>,
    pub writes: bool,
}

impl Use {
    pub fn read(address: u64, bytes: usize) -> Self {
        Self { bytes: address..address + bytes as u64, writes: false }
    }

    pub fn write(address: u64, bytes: usize) -> Self {
        Self { writes: true, ..Self::read(address, bytes) }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

/// A use by the operation that brought `queue` to `count` operations.
struct QueuedUse {
    what: &'static str,
    queue: usize,
    count: usize,
    used: Use,
}

struct Allocation {
    region: Region,
    is_freed: bool,
    uses: Vec<QueuedUse>,
}

struct Operation {
    /// Its position among the operations of all queues.
    serial: usize,
    follows: Clock,
    run: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
struct Queue {
    /// All that the next operation must follow.
    end: Clock,
    held: VecDeque<Operation>,
}

pub struct Machine {
    schedule: Schedule,
    queues: Vec<Queue>,
    issued: usize,
    has_run: Clock,
    /// What the host has waited for, or found finished by polling.
    host_knows: Clock,
    /// Freed ones stay, so no address is used twice and a use after free harms nothing.
    allocations: Vec<Allocation>,
    /// A panic could not report these, since the engine makes some calls from destructors.
    pub mistakes: Vec<String>,
}

impl Machine {
    pub(in super::super) fn new(schedule: Schedule) -> Self {
        let (queues, allocations, mistakes) = Default::default();
        let (has_run, host_knows) = Default::default();
        Self { schedule, queues, issued: 0, has_run, host_knows, allocations, mistakes }
    }

    pub fn add_queue(&mut self) -> usize {
        self.queues.push(Queue::default());
        self.queues.len() - 1
    }

    /// What a marker that is recorded now stands for.
    pub fn end(&self, queue: usize) -> Clock {
        self.queues[queue].end.clone()
    }

    /// Puts later work on `queue` behind `point`.
    pub fn follow(&mut self, queue: usize, point: &Clock) {
        self.queues[queue].end.join(point);
    }

    /// Queues an operation, which must already be behind every use that conflicts with its own.
    pub fn push(&mut self, queue: usize, what: &'static str, uses: &[Use], run: impl FnOnce() + Send + 'static) {
        let mut follows = self.end(queue);
        follows.join(&self.host_knows);
        uses.iter().for_each(|used| self.check(what, used, &follows));
        let count = follows.count(queue) + 1;
        for used in uses {
            if let Some(Allocation { uses: earlier, .. }) = self.allocation_of(used) {
                earlier.retain(|earlier| earlier.queue != queue || earlier.used != *used);
                earlier.push(QueuedUse { what, queue, count, used: used.clone() });
            }
        }
        self.queues[queue].end.raise(queue, count);
        self.issued += 1;
        self.queues[queue].held.push_back(Operation { serial: self.issued, follows, run: Box::new(run) });
    }

    /// Checks a use that the host makes now.
    pub fn use_on_host(&mut self, what: &'static str, used: &Use) {
        self.check(what, used, &self.host_knows.clone());
    }

    fn check(&mut self, what: &str, used: &Use, follows: &Clock) {
        let is_unordered = |earlier: &&QueuedUse| follows.count(earlier.queue) < earlier.count;
        let conflicts = |earlier: &&QueuedUse| (used.writes || earlier.used.writes) && used.overlaps(&earlier.used);
        let mistake = match self.allocation_of(used) {
            Some(Allocation { is_freed: false, uses, .. }) => (uses.iter().filter(conflicts).find(is_unordered))
                .map(|earlier| format!("{what} does not wait for {} on queue {}", earlier.what, earlier.queue)),
            _ => Some(format!("{what} uses memory that is not allocated")),
        };
        self.mistakes.extend(mistake);
    }

    pub fn add_allocation(&mut self, region: Region) {
        self.allocations.push(Allocation { region, is_freed: false, uses: Vec::new() });
    }

    /// Makes any later use of the allocation at `address` a mistake.
    pub fn mark_freed(&mut self, address: u64) {
        self.allocation_of(&Use::read(address, 1)).expect("only allocations are freed").is_freed = true;
    }

    /// Every allocation that there has been, and whether it was freed.
    pub fn allocations(&self) -> impl Iterator<Item = (Region, bool)> {
        self.allocations.iter().map(|allocation| (allocation.region, allocation.is_freed))
    }

    fn allocation_of(&mut self, used: &Use) -> Option<&mut Allocation> {
        self.allocations.iter_mut().find(|Allocation { region, .. }| {
            region.address <= used.bytes.start && used.bytes.end <= region.address + region.bytes as u64
        })
    }

    /// The host's wait for `point`.
    pub fn wait(&mut self, point: &Clock) {
        while !self.has_run.includes(point) {
            assert!(self.run_one(point), "an operation follows only earlier ones, so one is always ready");
        }
        self.host_knows.join(point);
        self.run_ahead();
    }

    /// The host's query of whether `point` has been reached.
    pub fn poll(&mut self, point: &Clock) -> bool {
        self.run_ahead();
        let is_reached = self.has_run.includes(point);
        if is_reached {
            self.host_knows.join(point);
        }
        is_reached
    }

    pub fn is_known_finished(&self, point: &Clock) -> bool {
        self.host_knows.includes(point)
    }

    /// How many operations have not run.
    pub fn held(&self) -> usize {
        self.queues.iter().map(|queue| queue.held.len()).sum()
    }

    fn run_ahead(&mut self) {
        let Schedule::Random(random) = &mut self.schedule else { return };
        for _ in 0..random.below(8) {
            self.run_one(&Clock::default());
        }
    }

    /// Runs an operation that is ready, if the schedule allows one on the way to `goal`.
    fn run_one(&mut self, goal: &Clock) -> bool {
        let firsts = self.queues.iter().enumerate().filter_map(|(index, queue)| Some((index, queue.held.front()?)));
        let mut ready: Vec<_> = firsts.filter(|(_, first)| self.has_run.includes(&first.follows)).collect();
        let chosen = match &mut self.schedule {
            Schedule::Laziest => {
                ready.retain(|&(queue, _)| self.has_run.count(queue) < goal.count(queue));
                ready.iter().max_by_key(|(_, first)| first.serial)
            }
            Schedule::Random(random) => ready.get(random.below(ready.len().max(1))),
        };
        let Some(&(queue, _)) = chosen else { return false };
        (self.queues[queue].held.pop_front().expect("it was just seen").run)();
        self.has_run.raise(queue, self.has_run.count(queue) + 1);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::backend::Memory;

    /// Two queues, of which the first holds a write of bytes 0 to 3 of an allocation of 8.
    fn after_a_write() -> Machine {
        let mut machine = Machine::new(Schedule::Laziest);
        let (first, _) = (machine.add_queue(), machine.add_queue());
        machine.add_allocation(Region { memory: Memory::Device, address: 0, bytes: 8 });
        machine.push(first, "a fill", &[Use::write(0, 4)], || ());
        machine
    }

    #[test]
    fn a_conflict_needs_a_wait_for_a_marker_that_was_recorded_after_it() {
        let mut machine = after_a_write();
        machine.push(1, "a neighbour", &[Use::write(4, 4)], || ());
        let stale = machine.end(0);
        machine.follow(1, &stale);
        machine.push(1, "a first copy", &[Use::read(0, 1)], || ());
        machine.push(0, "a launch", &[Use::write(2, 2)], || ());
        machine.follow(1, &stale);
        machine.push(1, "a second copy", &[Use::read(3, 1)], || ());
        assert_eq!(machine.mistakes, ["a second copy does not wait for a launch on queue 0"]);
    }

    #[test]
    fn the_host_may_use_only_live_memory_that_it_has_waited_for() {
        let mut machine = after_a_write();
        machine.wait(&machine.end(1));
        assert_eq!((machine.poll(&machine.end(0)), machine.held()), (false, 1));
        machine.use_on_host("an early read", &Use::read(0, 8));
        machine.wait(&machine.end(0));
        machine.use_on_host("a read", &Use::read(0, 8));
        machine.mark_freed(0);
        machine.use_on_host("a late read", &Use::read(0, 8));
        let expected =
            ["an early read does not wait for a fill on queue 0", "a late read uses memory that is not allocated"];
        assert_eq!(machine.mistakes, expected);
    }
}
