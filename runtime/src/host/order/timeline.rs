//! How far each stream has got, and which other streams it has waited for and depends on.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Mark, StreamId, Ticket, Wait};
use crate::Result;

/// How many of its latest dependencies a stream remembers exactly. Of the older ones it keeps only the last on each
/// other stream, so a wait for an old operation may cover less than it could.
const RECENT: usize = 64;

/// What one stream knows of another: the last ticket that it has waited for, and the last that it depends on.
#[derive(Default)]
struct Peer {
    waited: Ticket,
    depended: Ticket,
}

/// A stream's operations from the ticket `from` on depend on a mark of another stream.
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
    /// The operation behind which the stream's signal was last recorded.
    signalled: Ticket,
    /// Whether the stream is in the list of busy ones.
    is_listed: bool,
    peers: FxHashMap<StreamId, Peer>,
    /// The dependencies of the operations that no wait has covered, oldest first.
    dependencies: VecDeque<Dependency>,
}

#[derive(Default)]
pub struct Timelines {
    streams: Vec<Timeline>,
    /// Holds every stream whose head is not known to have finished.
    busy: Vec<StreamId>,
    newest: Ticket,
}

impl Timelines {
    pub fn add(&mut self) -> StreamId {
        self.streams.push(Timeline::default());
        StreamId(self.streams.len() - 1)
    }

    /// The last ticket that was given out.
    pub fn newest(&self) -> Ticket {
        self.newest
    }

    /// The newest operation on `stream`.
    pub fn head(&self, stream: StreamId) -> Mark {
        Mark { stream, ticket: self.streams[stream.0].head }
    }

    /// The last ticket on `stream` that the host knows to have finished.
    pub fn finished(&self, stream: StreamId) -> Ticket {
        self.streams[stream.0].finished
    }

    #[inline]
    pub fn has_finished(&self, mark: Mark) -> bool {
        mark.ticket <= self.streams[mark.stream.0].finished
    }

    /// Whether `stream` depends on work that no wait has covered.
    pub fn has_dependencies(&self, stream: StreamId) -> bool {
        !self.streams[stream.0].dependencies.is_empty()
    }

    /// The head of a stream that is not known to have finished, if there is one.
    pub fn any_busy(&mut self) -> Option<Mark> {
        while let Some(&stream) = self.busy.last() {
            if !self.has_finished(self.head(stream)) {
                return Some(self.head(stream));
            }
            self.streams[stream.0].is_listed = false;
            self.busy.pop();
        }
        None
    }

    /// Every stream that is not known to have finished.
    pub fn all_busy(&mut self) -> Vec<StreamId> {
        self.busy.retain(|stream| {
            let timeline = &mut self.streams[stream.0];
            timeline.is_listed = timeline.finished < timeline.head;
            timeline.is_listed
        });
        self.busy.clone()
    }

    /// Gives the next ticket to `stream`.
    #[inline]
    pub fn advance(&mut self, stream: StreamId) -> Mark {
        let timeline = &mut self.streams[stream.0];
        if !timeline.is_listed {
            timeline.is_listed = true;
            self.busy.push(stream);
        }
        self.newest += 1;
        timeline.head = self.newest;
        Mark { stream, ticket: self.newest }
    }

    /// Has `waiter` wait for `mark`, unless it is already sure to come later.
    #[inline]
    pub fn wait_for(&mut self, waiter: StreamId, mark: Mark, wait: impl FnOnce(Wait) -> Result<()>) -> Result<()> {
        if mark.stream == waiter || self.has_finished(mark) || mark.ticket <= self.peer(waiter, mark.stream).waited {
            return Ok(());
        }
        let source = &mut self.streams[mark.stream.0];
        let signal = source.signalled < mark.ticket;
        wait(Wait { waiter, stream: mark.stream, signal })?;
        if signal {
            source.signalled = source.head;
        }
        self.peer(waiter, mark.stream).waited = self.streams[mark.stream.0].signalled;
        Ok(())
    }

    /// Makes the next operation on `stream` depend on `mark`, which is another stream's.
    #[inline]
    pub fn depend(&mut self, stream: StreamId, mark: Mark) {
        if mark.ticket <= self.streams[mark.stream.0].covered || mark.ticket <= self.peer(stream, mark.stream).depended
        {
            return;
        }
        self.peer(stream, mark.stream).depended = mark.ticket;
        let Timeline { peers, dependencies, .. } = &mut self.streams[stream.0];
        dependencies.push_back(Dependency { from: self.newest + 1, on: mark });
        if dependencies.len() > 2 * (peers.len() + RECENT) {
            let recent = dependencies.split_off(dependencies.len() - RECENT);
            dependencies.retain(|old| peers[&old.on.stream].depended == old.on.ticket);
            dependencies.extend(recent);
        }
    }

    /// Notes that the caller has made `stream` wait for exactly `mark`.
    pub fn follow(&mut self, stream: StreamId, mark: Mark) {
        if mark.stream != stream {
            self.depend(stream, mark);
            let waited = &mut self.peer(stream, mark.stream).waited;
            *waited = mark.ticket.max(*waited);
        }
        self.advance(stream);
    }

    /// Notes that the host has seen `mark` finish, without making any output due as [`cover`](Self::cover) does.
    pub fn finish(&mut self, mark: Mark) {
        let finished = &mut self.streams[mark.stream.0].finished;
        *finished = mark.ticket.max(*finished);
    }

    /// Notes that `mark` has finished, and so has all that it depends on. Visits each mark that this newly covers.
    pub fn cover(&mut self, mark: Mark, mut visit: impl FnMut(Mark)) {
        let (mut next, mut rest) = (Some(mark), Vec::new());
        while let Some(mark) = next {
            self.finish(mark);
            let Timeline { covered, dependencies, .. } = &mut self.streams[mark.stream.0];
            if *covered < mark.ticket {
                *covered = mark.ticket;
                visit(mark);
                let reached = dependencies.partition_point(|dependency| dependency.from <= mark.ticket);
                rest.extend(dependencies.drain(..reached).map(|dependency| dependency.on));
            }
            next = rest.pop();
        }
    }

    fn peer(&mut self, stream: StreamId, other: StreamId) -> &mut Peer {
        self.streams[stream.0].peers.entry(other).or_default()
    }

    #[cfg(test)]
    pub fn dependency_count(&self) -> usize {
        self.streams.iter().map(|timeline| timeline.dependencies.len()).sum()
    }
}
