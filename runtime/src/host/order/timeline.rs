//! How far each lane has got, and which other lanes it has waited for and depends on.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Lane, Mark, Ticket, Wait};
use crate::Result;

/// A lane remembers this many of its latest dependencies exactly. Of the older, it keeps the last on each other lane,
/// so a wait for an old operation may cover less than it could.
const RECENT: usize = 64;

/// What one lane knows of another: the last ticket that it has waited for, and the last that it depends on.
#[derive(Default)]
struct Peer {
    waited: Ticket,
    depended: Ticket,
}

/// A lane's operations from the ticket `from` on depend on a mark of another lane.
struct Dependency {
    from: Ticket,
    on: Mark,
}

#[derive(Default)]
struct Timeline {
    /// The newest operation.
    head: Ticket,
    /// The host knows that everything up to here has finished.
    finished: Ticket,
    /// A wait has covered everything up to here, and all that it depends on.
    covered: Ticket,
    /// Where the lane's signal is.
    signalled: Ticket,
    /// Whether the lane is in the list of busy ones.
    is_listed: bool,
    peers: FxHashMap<Lane, Peer>,
    /// Those of operations that no wait has covered, oldest first.
    dependencies: VecDeque<Dependency>,
}

#[derive(Default)]
pub struct Timelines {
    lanes: Vec<Timeline>,
    /// Holds every lane whose head is not known to have finished.
    busy: Vec<Lane>,
    newest: Ticket,
}

impl Timelines {
    pub fn add(&mut self) -> Lane {
        self.lanes.push(Timeline::default());
        Lane(self.lanes.len() - 1)
    }

    /// The last ticket that was given out.
    pub fn newest(&self) -> Ticket {
        self.newest
    }

    /// The newest operation on `lane`.
    pub fn head(&self, lane: Lane) -> Mark {
        Mark { lane, ticket: self.lanes[lane.0].head }
    }

    /// The last ticket on `lane` that the host knows to have finished.
    pub fn finished(&self, lane: Lane) -> Ticket {
        self.lanes[lane.0].finished
    }

    #[inline]
    pub fn has_finished(&self, mark: Mark) -> bool {
        mark.ticket <= self.lanes[mark.lane.0].finished
    }

    /// Whether `lane` depends on work that no wait has covered.
    pub fn has_dependencies(&self, lane: Lane) -> bool {
        !self.lanes[lane.0].dependencies.is_empty()
    }

    /// The head of a lane that is not known to have finished, if there is one.
    pub fn any_busy(&mut self) -> Option<Mark> {
        while let Some(&lane) = self.busy.last() {
            if !self.has_finished(self.head(lane)) {
                return Some(self.head(lane));
            }
            self.lanes[lane.0].is_listed = false;
            self.busy.pop();
        }
        None
    }

    /// Every lane that is not known to have finished.
    pub fn all_busy(&mut self) -> Vec<Lane> {
        self.busy.retain(|lane| {
            let timeline = &mut self.lanes[lane.0];
            timeline.is_listed = timeline.finished < timeline.head;
            timeline.is_listed
        });
        self.busy.clone()
    }

    /// Gives the next ticket to `lane`.
    #[inline]
    pub fn advance(&mut self, lane: Lane) -> Mark {
        let timeline = &mut self.lanes[lane.0];
        if !timeline.is_listed {
            timeline.is_listed = true;
            self.busy.push(lane);
        }
        self.newest += 1;
        timeline.head = self.newest;
        Mark { lane, ticket: self.newest }
    }

    /// Has `waiter` wait for `mark`, unless it is already sure to come later.
    #[inline]
    pub fn wait_for(&mut self, waiter: Lane, mark: Mark, wait: impl FnOnce(Wait) -> Result<()>) -> Result<()> {
        if mark.lane == waiter || self.has_finished(mark) || mark.ticket <= self.peer(waiter, mark.lane).waited {
            return Ok(());
        }
        let source = &mut self.lanes[mark.lane.0];
        let signal = source.signalled < mark.ticket;
        wait(Wait { waiter, lane: mark.lane, signal })?;
        if signal {
            source.signalled = source.head;
        }
        self.peer(waiter, mark.lane).waited = self.lanes[mark.lane.0].signalled;
        Ok(())
    }

    /// Makes the next operation on `lane` depend on `mark`, which is another lane's.
    #[inline]
    pub fn depend(&mut self, lane: Lane, mark: Mark) {
        if mark.ticket <= self.lanes[mark.lane.0].covered || mark.ticket <= self.peer(lane, mark.lane).depended {
            return;
        }
        self.peer(lane, mark.lane).depended = mark.ticket;
        let Timeline { peers, dependencies, .. } = &mut self.lanes[lane.0];
        dependencies.push_back(Dependency { from: self.newest + 1, on: mark });
        if dependencies.len() > 2 * (peers.len() + RECENT) {
            let recent = dependencies.split_off(dependencies.len() - RECENT);
            dependencies.retain(|old| peers[&old.on.lane].depended == old.on.ticket);
            dependencies.extend(recent);
        }
    }

    /// Notes that the caller has made `lane` wait for exactly `mark`.
    pub fn follow(&mut self, lane: Lane, mark: Mark) {
        if mark.lane != lane {
            self.depend(lane, mark);
            let waited = &mut self.peer(lane, mark.lane).waited;
            *waited = mark.ticket.max(*waited);
        }
        self.advance(lane);
    }

    /// Notes that the host has seen `mark` finish, in a wait that is not the program's own or that shows no output.
    pub fn finish(&mut self, mark: Mark) {
        let finished = &mut self.lanes[mark.lane.0].finished;
        *finished = mark.ticket.max(*finished);
    }

    /// Notes that `mark` has finished, and so has all that it depends on. Visits those that no earlier call did.
    pub fn cover(&mut self, mark: Mark, mut visit: impl FnMut(Mark)) {
        let (mut next, mut rest) = (Some(mark), Vec::new());
        while let Some(mark) = next {
            self.finish(mark);
            let Timeline { covered, dependencies, .. } = &mut self.lanes[mark.lane.0];
            if *covered < mark.ticket {
                *covered = mark.ticket;
                visit(mark);
                let reached = dependencies.partition_point(|dependency| dependency.from <= mark.ticket);
                rest.extend(dependencies.drain(..reached).map(|dependency| dependency.on));
            }
            next = rest.pop();
        }
    }

    fn peer(&mut self, lane: Lane, other: Lane) -> &mut Peer {
        self.lanes[lane.0].peers.entry(other).or_default()
    }

    #[cfg(test)]
    pub fn dependency_count(&self) -> usize {
        self.lanes.iter().map(|timeline| timeline.dependencies.len()).sum()
    }
}
