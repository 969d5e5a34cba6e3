//! Which operations must wait for which. This is bookkeeping only: it tells its caller what to do.
//!
//! Two operations whose byte ranges overlap, one of them writing, run in the order they were admitted. Each stream is a
//! [`Lane`] whose operations take rising [`Ticket`]s, and each allocation remembers its accesses. Work on one lane
//! needs no waits, and a lane is signalled only when another needs it.
//!
//! Two things are kept apart. What an operation *depends on* follows from the program alone, so it is the same on every
//! back end, and decides where a fault shows. What a lane has *waited for* may be more, since a late signal covers all
//! that was queued before it.

mod history;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use self::history::History;
use crate::Result;
use crate::lean::AddAll;

/// A stream, by its position on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane(pub usize);

impl Lane {
    /// Frees memory that several lanes were using, so that none of them has to wait for the others.
    pub const CLEANUP: Self = Self(0);
    pub const DEFAULT: Self = Self(1);
}

/// An operation's position in its lane, from 1.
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

/// An operation, and what it depends on.
#[derive(Clone, Debug)]
pub struct Mark {
    pub lane: Lane,
    pub ticket: Ticket,
    /// For each other lane, the last ticket depended on. Missing entries are 0.
    after: Arc<[Ticket]>,
}

impl Mark {
    /// How far along each lane this operation reaches: those it depends on, then its own.
    pub fn reach(&self) -> impl Iterator<Item = (Lane, Ticket)> {
        let others = self.after.iter().enumerate().map(|(lane, &ticket)| (Lane(lane), ticket));
        others.filter(|&(lane, ticket)| ticket > 0 && lane != self.lane).chain(Some((self.lane, self.ticket)))
    }

    pub fn reach_of_all(marks: &[Self]) -> Vec<(Lane, Ticket)> {
        let mut all = Vec::new();
        for mark in marks {
            all.add_all(mark.reach());
        }
        all
    }

    /// May miss marks whose dependencies are equal but were built apart.
    fn differs_only_in_ticket(&self, other: &Self) -> bool {
        self.lane == other.lane && Arc::ptr_eq(&self.after, &other.after)
    }
}

/// An order to make `waiter` wait for `lane`'s signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub waiter: Lane,
    pub lane: Lane,
    /// Whether the signal must first be moved to the end of `lane`.
    pub signal: bool,
}

struct Timeline {
    /// The newest operation.
    head: Mark,
    /// The host knows that everything up to here has finished.
    finished: Ticket,
    /// Nothing up to here has a fault left to deliver.
    clean: Ticket,
    /// Where the lane's signal is.
    signalled: Ticket,
    /// For each other lane, the last ticket that this one has waited for. Missing entries are 0.
    waited: Vec<Ticket>,
}

#[derive(Default)]
pub struct Order {
    lanes: Vec<Timeline>,
    allocations: Vec<History>,
    vacant: Vec<AllocationId>,
}

impl Order {
    pub fn add_lane(&mut self) -> Lane {
        let lane = Lane(self.lanes.len());
        let head = Mark { lane, ticket: 0, after: Arc::default() };
        self.lanes.push(Timeline { head, finished: 0, clean: 0, signalled: 0, waited: Vec::new() });
        lane
    }

    /// Readies a lane for a new stream. Everything that its head reaches must be finished and clean.
    pub fn reset(&mut self, lane: Lane) {
        self.lanes[lane.0].head.after = Arc::default();
    }

    /// The newest operation on `lane`.
    pub fn head(&self, lane: Lane) -> &Mark {
        &self.lanes[lane.0].head
    }

    /// The last ticket on `lane` that the host knows to have finished.
    pub fn finished(&self, lane: Lane) -> Ticket {
        self.lanes[lane.0].finished
    }

    /// For each lane, the newest operation that the host must wait for before it makes `access` itself.
    pub fn last_conflicts(&self, access: &Access) -> Vec<Mark> {
        let mut marks = Vec::<Mark>::new();
        // The cleanup lane accesses nothing, so every conflict is on another.
        for mark in self.allocations[access.allocation.0].conflicts(Lane::CLEANUP, access) {
            match marks.iter_mut().find(|kept| kept.lane == mark.lane) {
                Some(kept) if kept.ticket < mark.ticket => *kept = mark.clone(),
                Some(_) => {}
                None => marks.push(mark.clone()),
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
        self.advance(lane, false);
        self.allocations[allocation.0].add(&Access { allocation, bytes, writes: true }, &self.lanes[lane.0].head);
        allocation
    }

    /// Stops tracking an allocation, and gives a lane that is now ordered after every use of it.
    pub fn release(&mut self, allocation: AllocationId, mut wait: impl FnMut(Wait) -> Result<()>) -> Result<Lane> {
        let history = std::mem::take(&mut self.allocations[allocation.0]);
        self.vacant.push(allocation);
        let mut busy = history.marks().filter(|mark| mark.ticket > self.lanes[mark.lane.0].finished);
        let lane = match busy.next() {
            // The pool hands memory straight back to the lane that freed it.
            None => history.marks().last().map_or(Lane::CLEANUP, |mark| mark.lane),
            Some(first) if busy.all(|mark| mark.lane == first.lane) => first.lane,
            Some(_) => Lane::CLEANUP,
        };
        history.marks().try_for_each(|mark| wait_for(&mut self.lanes, lane, mark, &mut wait))?;
        Ok(lane)
    }

    /// Gives the next ticket on `lane` to an operation, after asking for the waits that must be queued ahead of it.
    pub fn admit(
        &mut self,
        lane: Lane,
        accesses: &[Access],
        can_fault: bool,
        mut wait: impl FnMut(Wait) -> Result<()>,
    ) -> Result<Ticket> {
        for access in accesses {
            for mark in self.allocations[access.allocation.0].conflicts(lane, access) {
                wait_for(&mut self.lanes, lane, mark, &mut wait)?;
                depend(&mut self.lanes[lane.0].head, mark);
            }
        }
        let ticket = self.advance(lane, can_fault);
        let lanes = &self.lanes;
        for access in accesses {
            let history = &mut self.allocations[access.allocation.0];
            history.add(access, &lanes[lane.0].head);
            history.bound(|mark| {
                mark.ticket <= lanes[mark.lane.0].finished
                    && mark.reach().all(|(lane, ticket)| ticket <= lanes[lane.0].clean)
            });
        }
        Ok(ticket)
    }

    /// Notes that the caller has made `lane` wait for exactly `mark`.
    pub fn follow(&mut self, lane: Lane, mark: &Mark) {
        let timeline = &mut self.lanes[lane.0];
        depend(&mut timeline.head, mark);
        raise(&mut timeline.waited, mark.lane, mark.ticket);
        self.advance(lane, false);
    }

    /// Notes that the host has seen `mark` finish, and so everything that it depends on.
    pub fn finish(&mut self, mark: &Mark) {
        for (lane, ticket) in mark.reach() {
            let finished = &mut self.lanes[lane.0].finished;
            *finished = ticket.max(*finished);
        }
    }

    /// Whether `lane` is known to have no fault to deliver up to `ticket`.
    pub fn is_clean(&self, lane: Lane, ticket: Ticket) -> bool {
        ticket <= self.lanes[lane.0].clean
    }

    pub fn set_clean(&mut self, lane: Lane, ticket: Ticket) {
        let clean = &mut self.lanes[lane.0].clean;
        *clean = ticket.max(*clean);
    }

    fn advance(&mut self, lane: Lane, can_fault: bool) -> Ticket {
        let timeline = &mut self.lanes[lane.0];
        if !can_fault && timeline.clean == timeline.head.ticket {
            timeline.clean += 1;
        }
        timeline.head.ticket += 1;
        timeline.head.ticket
    }
}

/// Has `waiter` wait for `mark`, unless it is already sure to come later.
fn wait_for(
    lanes: &mut [Timeline],
    waiter: Lane,
    mark: &Mark,
    wait: &mut impl FnMut(Wait) -> Result<()>,
) -> Result<()> {
    let source = &lanes[mark.lane.0];
    if mark.lane == waiter || mark.ticket <= source.finished.max(entry(&lanes[waiter.0].waited, mark.lane)) {
        return Ok(());
    }
    let signal = source.signalled < mark.ticket;
    let covered = if signal { source.head.ticket } else { source.signalled };
    wait(Wait { waiter, lane: mark.lane, signal })?;
    lanes[mark.lane.0].signalled = covered;
    raise(&mut lanes[waiter.0].waited, mark.lane, covered);
    Ok(())
}

/// Makes whatever follows `head` depend on `mark`.
fn depend(head: &mut Mark, mark: &Mark) {
    if mark.lane != head.lane && entry(&head.after, mark.lane) < mark.ticket {
        let mut after = head.after.to_vec();
        mark.reach().for_each(|(lane, ticket)| raise(&mut after, lane, ticket));
        head.after = after.into();
    }
}

fn entry(tickets: &[Ticket], lane: Lane) -> Ticket {
    tickets.get(lane.0).copied().unwrap_or(0)
}

fn raise(tickets: &mut Vec<Ticket>, lane: Lane, ticket: Ticket) {
    if tickets.len() <= lane.0 {
        tickets.resize(lane.0 + 1, 0);
    }
    tickets[lane.0] = ticket.max(tickets[lane.0]);
}
