//! Which operations must wait for which. This is bookkeeping only: it tells its caller what to do.
//!
//! Two operations whose byte ranges overlap, one of them writing, run in the order they were admitted. Each stream is a
//! [`Lane`], each operation takes the device's next [`Ticket`], and each allocation remembers its accesses. Work on one
//! lane needs no waits, and a lane is signalled only when another needs it.
//!
//! Two things are kept apart. What an operation *depends on* follows from the program alone, so it is the same on every
//! back end, and decides whose output a wait shows. What a lane has *waited for* may be more, since a late signal covers
//! all that was queued before it.
//!
//! A lane knows only the lanes that it has dealt with directly, so nothing here grows with the square of their number.

mod history;
#[cfg(test)]
mod tests;
mod timeline;

use std::ops::Range;

use self::history::History;
use self::timeline::Timelines;
use crate::Result;

/// A stream, by its position on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane(pub usize);

impl Lane {
    /// Waits for several lanes that used the same memory, so that none of them has to wait for the others.
    pub const CLEANUP: Self = Self(0);
    pub const DEFAULT: Self = Self(1);
}

/// An operation's position among all those of its device, from 1.
pub type Ticket = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocationId(usize);

impl AllocationId {
    pub fn index(self) -> usize {
        self.0
    }
}

/// Bytes, at least one, that an operation reads or writes.
#[derive(Clone, Debug)]
pub struct Access {
    pub allocation: AllocationId,
    pub bytes: Range<u64>,
    pub writes: bool,
}

impl Access {
    pub fn size(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }

    /// Whether this and a use of `bytes` in the same allocation must not happen at once.
    pub fn conflicts(&self, bytes: &Range<u64>, writes: bool) -> bool {
        (writes || self.writes) && bytes.start < self.bytes.end && self.bytes.start < bytes.end
    }
}

/// A point in a lane, just after its operations up to a ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub lane: Lane,
    pub ticket: Ticket,
}

/// An order to make `waiter` wait for `lane`'s signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub waiter: Lane,
    pub lane: Lane,
    /// Whether the signal must first be moved to the end of `lane`.
    pub signal: bool,
}

#[derive(Default)]
pub struct Order {
    pub lanes: Timelines,
    allocations: Vec<History>,
    vacant: Vec<AllocationId>,
}

impl Order {
    /// For each lane, the newest operation that the host must wait for before it makes `access` itself.
    pub fn last_conflicts(&self, access: &Access) -> Vec<Mark> {
        let mut marks = Vec::<Mark>::new();
        for mark in self.allocations[access.allocation.0].conflicts(access) {
            match marks.iter_mut().find(|kept| kept.lane == mark.lane) {
                Some(kept) => kept.ticket = kept.ticket.max(mark.ticket),
                None => marks.push(mark),
            }
        }
        marks
    }

    /// Starts tracking an allocation that any lane may use at once.
    pub fn track(&mut self) -> AllocationId {
        self.vacant.pop().unwrap_or_else(|| {
            self.allocations.push(History::default());
            AllocationId(self.allocations.len() - 1)
        })
    }

    /// Stops tracking an allocation, and leaves it to the caller to wait for its uses.
    pub fn untrack(&mut self, allocation: AllocationId) {
        self.allocations[allocation.0] = History::default();
        self.vacant.push(allocation);
    }

    /// Starts tracking `bytes` that were just allocated on `lane`, which counts as a write.
    pub fn allocate(&mut self, lane: Lane, bytes: Range<u64>) -> AllocationId {
        let allocation = self.track();
        self.allocations[allocation.0].add(&Access { allocation, bytes, writes: true }, self.lanes.advance(lane));
        allocation
    }

    /// Stops tracking an allocation, and gives a lane that is now ordered after every use of it.
    pub fn release(&mut self, allocation: AllocationId, mut wait: impl FnMut(Wait) -> Result<()>) -> Result<Lane> {
        let history = std::mem::take(&mut self.allocations[allocation.0]);
        self.vacant.push(allocation);
        let mut busy = history.marks().filter(|&mark| !self.lanes.has_finished(mark));
        let lane = match busy.next() {
            // The pool hands memory straight back to the lane that freed it.
            None => history.marks().max_by_key(|mark| mark.ticket).map_or(Lane::CLEANUP, |mark| mark.lane),
            Some(first) if busy.all(|mark| mark.lane == first.lane) => first.lane,
            Some(_) => Lane::CLEANUP,
        };
        drop(busy);
        history.marks().try_for_each(|mark| self.lanes.wait_for(lane, mark, &mut wait))?;
        self.lanes.advance(lane);
        Ok(lane)
    }

    /// Gives the next ticket to an operation on `lane`, after asking for the waits that must be queued ahead of it.
    #[inline]
    pub fn admit(&mut self, lane: Lane, accesses: &[Access], mut wait: impl FnMut(Wait) -> Result<()>) -> Result<Mark> {
        for access in accesses {
            let history = &mut self.allocations[access.allocation.0];
            if history.is_full() {
                shrink(history, &mut self.lanes, &mut wait)?;
            }
            for mark in history.conflicts(access).filter(|mark| mark.lane != lane) {
                self.lanes.wait_for(lane, mark, &mut wait)?;
                self.lanes.depend(lane, mark);
            }
        }
        let mark = self.lanes.advance(lane);
        accesses.iter().for_each(|access| self.allocations[access.allocation.0].add(access, mark));
        Ok(mark)
    }
}

/// Makes room in a full history. Where it names too many lanes, the cleanup lane waits for them and stands in for them.
#[cold]
fn shrink(history: &mut History, lanes: &mut Timelines, wait: &mut dyn FnMut(Wait) -> Result<()>) -> Result<()> {
    history.forget(|mark| lanes.has_finished(mark));
    history.merge(|marks| {
        for &mark in marks.iter().filter(|mark| mark.lane != Lane::CLEANUP) {
            lanes.wait_for(Lane::CLEANUP, mark, &mut *wait)?;
            lanes.depend(Lane::CLEANUP, mark);
        }
        Ok(lanes.advance(Lane::CLEANUP))
    })
}
