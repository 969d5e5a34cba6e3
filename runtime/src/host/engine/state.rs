//! What an engine keeps under its lock: the order, and a queue for each of its lanes.

use std::collections::VecDeque;
use std::sync::Arc;

use super::blocks::Blocks;
use super::checkpoints::Checkpoints;
use super::logs::Logs;
use crate::Result;
use crate::host::backend::{Backend, Region};
use crate::host::order::{Access, AllocationId, Lane, Mark, Order, Ticket, Wait};

/// How many closed lanes are looked at before a new one is made.
const REUSE_ATTEMPTS: usize = 4;

struct Channel<B: Backend> {
    queue: Arc<B::Queue>,
    /// What other lanes wait for.
    signal: B::Marker,
    checkpoints: Checkpoints<B>,
}

pub struct State<B: Backend> {
    pub order: Order,
    /// By lane.
    channels: Vec<Channel<B>>,
    /// Lanes whose streams were dropped, oldest first. They stay, since allocations and events may still name them.
    pub closed: VecDeque<Lane>,
    pub blocks: Blocks,
    pub logs: Logs<B>,
    /// Memory that the host sees and nothing owns, which queued work may still be using.
    pub retired: Vec<Region>,
    /// How many threads wait to replay until a call ends.
    pub waiting_replays: usize,
}

impl<B: Backend> State<B> {
    pub fn new(backend: &B) -> Result<Self> {
        let mut state = Self {
            order: Order::default(),
            channels: Vec::new(),
            closed: VecDeque::new(),
            blocks: Blocks::default(),
            logs: Logs::new(),
            retired: Vec::new(),
            waiting_replays: 0,
        };
        for _ in [Lane::CLEANUP, Lane::DEFAULT] {
            state.add_lane(backend)?;
        }
        Ok(state)
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> + use<B> {
        (0..self.channels.len()).map(Lane)
    }

    pub fn queue(&self, lane: Lane) -> &Arc<B::Queue> {
        &self.channels[lane.0].queue
    }

    pub fn open_lane(&mut self, backend: &B) -> Result<Lane> {
        for _ in 0..self.closed.len().min(REUSE_ATTEMPTS) {
            let lane = self.closed[0];
            if self.is_spent(backend, lane)? {
                self.closed.pop_front();
                self.order.reset(lane);
                return Ok(lane);
            }
            self.closed.rotate_left(1);
        }
        self.add_lane(backend)
    }

    fn add_lane(&mut self, backend: &B) -> Result<Lane> {
        self.channels.push(Channel {
            queue: Arc::new(backend.new_queue()?),
            signal: backend.new_marker(false)?,
            checkpoints: Checkpoints::new(),
        });
        Ok(self.order.add_lane())
    }

    /// Whether a new stream on `lane` would inherit no work, output or fault.
    fn is_spent(&mut self, backend: &B, lane: Lane) -> Result<bool> {
        if self.logs.lanes().any(|printer| printer == lane) || !backend.is_idle(self.queue(lane))? {
            return Ok(false);
        }
        let head = self.order.head(lane).clone();
        self.order.finish(&head);
        for (lane, ticket) in head.reach() {
            if !self.order.is_clean(lane, ticket) && backend.has_fault(self.queue(lane))? {
                return Ok(false);
            }
            self.order.set_clean(lane, ticket);
        }
        Ok(true)
    }

    /// Queues the waits that an operation needs, and gives its ticket.
    pub fn admit(&mut self, backend: &B, lane: Lane, accesses: &[Access], can_fault: bool) -> Result<Ticket> {
        self.order.admit(lane, accesses, can_fault, |wait| queue_wait(backend, &self.channels, wait))
    }

    /// Admits an operation, and has `queue` put it on the lane.
    pub fn issue(
        &mut self,
        backend: &B,
        lane: Lane,
        accesses: &[Access],
        can_fault: bool,
        queue: impl FnOnce(&B::Queue, Ticket) -> Result<()>,
    ) -> Result<()> {
        let ticket = self.admit(backend, lane, accesses, can_fault)?;
        let channel = &mut self.channels[lane.0];
        queue(&channel.queue, ticket)?;
        if self.blocks.host_sees(accesses) {
            channel.checkpoints.add(backend, &channel.queue, ticket, self.order.finished(lane))?;
        }
        Ok(())
    }

    pub fn checkpoint_after(&self, mark: &Mark) -> Option<Arc<B::Marker>> {
        self.channels[mark.lane.0].checkpoints.after(mark.ticket)
    }

    /// Gives a lane on which the allocation may be freed.
    pub fn release(&mut self, backend: &B, allocation: AllocationId) -> Result<Lane> {
        self.order.release(allocation, |wait| queue_wait(backend, &self.channels, wait))
    }
}

fn queue_wait<B: Backend>(backend: &B, channels: &[Channel<B>], wait: Wait) -> Result<()> {
    let source = &channels[wait.lane.0];
    if wait.signal {
        backend.record(&source.queue, &source.signal)?;
    }
    backend.wait(&channels[wait.waiter.0].queue, &source.signal)
}
