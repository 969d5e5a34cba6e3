//! The one implementation of [`Engine`], and the delivery of faults.
//!
//! A lane keeps its first fault until a wait delivers it. Launches queued on that lane meanwhile still run, and their
//! faults are not kept.

use std::any::Any;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex, Once, Weak};
use std::time::Duration;

use super::blocks::Holder;
use super::state::State;
use super::{Engine, Instance, Point};
use crate::Result;
use crate::host::backend::{Backend, Job, Memory, Move, Region, Step};
use crate::host::lock;
use crate::host::order::{Access, AllocationId, Lane, Mark, Ticket};
use crate::lean::{Each, Gather};

pub struct Ordered<B: Backend> {
    pub(super) state: Mutex<State<B>>,
    /// Wakes the replays that wait for a call to let go of its memory.
    pub(super) call_ended: Condvar,
    pub(super) backend: B,
    /// Whether there may be a log, so that other waits need not take the lock to see. Written under the lock.
    pub(super) has_output: AtomicBool,
    /// Hands `this` to the exit handler when something first prints.
    pub(super) watched: Once,
    pub(super) this: Weak<Self>,
}

impl<B: Backend> Ordered<B> {
    pub fn new(backend: B) -> Result<Arc<Self>> {
        let state = Mutex::new(State::new(&backend)?);
        Ok(Arc::new_cyclic(|this| Self {
            state,
            call_ended: Condvar::new(),
            backend,
            has_output: AtomicBool::new(false),
            watched: Once::new(),
            this: this.clone(),
        }))
    }

    /// Admits an operation that the caller then runs to its end, outside the lock.
    fn begin(&self, lane: Lane, accesses: &[Access]) -> Result<(Arc<B::Queue>, Mark)> {
        let mut state = lock(&self.state);
        state.admit(&self.backend, lane, accesses, false)?;
        Ok((Arc::clone(state.queue(lane)), state.order.head(lane).clone()))
    }

    /// Waits for all that is queued on `lane`, and gives its end.
    pub(super) fn drain(&self, lane: Lane) -> Result<Mark> {
        let (queue, mark) = self.begin(lane, &[])?;
        self.backend.synchronize(&queue)?;
        lock(&self.state).order.finish(&mark);
        Ok(mark)
    }

    /// Fails with `lane`'s fault if it arose at or before `ticket`, which has finished.
    pub(super) fn deliver(&self, lane: Lane, ticket: Ticket) -> Result<()> {
        let queue = {
            let state = lock(&self.state);
            if state.order.is_clean(lane, ticket) {
                return Ok(());
            }
            Arc::clone(state.queue(lane))
        };
        let faulted = self.backend.has_fault(&queue)?;
        let mut state = lock(&self.state);
        if faulted {
            // A later launch may be writing the record still. Under the lock, none can start and no other thread can
            // take the same fault.
            self.backend.synchronize(&queue)?;
            let newest = state.order.head(lane).ticket;
            if let Some((_, fault)) = self.backend.fault(&queue, newest)?.filter(|&(culprit, _)| culprit <= ticket) {
                self.backend.clear_fault(&queue)?;
                state.order.set_clean(lane, newest);
                return Err(fault.into());
            }
        }
        state.order.set_clean(lane, ticket);
        Ok(())
    }

    fn marker(point: &Point) -> &B::Marker {
        point.marker.downcast_ref().expect("an engine is given only its own points")
    }
}

impl<B: Backend> Engine for Ordered<B> {
    fn open_lane(&self) -> Result<Lane> {
        lock(&self.state).open_lane(&self.backend)
    }

    fn close_lane(&self, lane: Lane) {
        lock(&self.state).closed.push_back(lane);
    }

    fn queue(&self, lane: Lane) -> Arc<dyn Any + Send + Sync> {
        Arc::<B::Queue>::clone(lock(&self.state).queue(lane))
    }

    fn claim(&self, lane: Lane, accesses: &[Access]) -> Result<()> {
        lock(&self.state).issue(&self.backend, lane, accesses, false, |_, _| Ok(()))
    }

    fn synchronize(&self, lane: Lane) -> Result<()> {
        let mark = self.drain(lane)?;
        self.show(mark.reach())?;
        self.sweep_if_idle()?;
        self.deliver(lane, mark.ticket)
    }

    fn synchronize_all(&self) -> Result<()> {
        let lanes = lock(&self.state).lanes();
        let ends = lanes.map(|lane| self.drain(lane).map(|end| (lane, end.ticket))).try_gather()?;
        self.show(ends.iter().copied())?;
        self.sweep_if_idle()?;
        ends.iter().try_for_each(|&(lane, ticket)| self.deliver(lane, ticket))
    }

    fn record(&self, lane: Lane) -> Result<Point> {
        let marker = Box::new(self.backend.new_marker(true)?);
        let state = lock(&self.state);
        self.backend.record(state.queue(lane), &marker)?;
        Ok(Point { mark: state.order.head(lane).clone(), marker })
    }

    fn wait(&self, lane: Lane, point: &Point) -> Result<()> {
        let mut state = lock(&self.state);
        self.backend.wait(state.queue(lane), Self::marker(point))?;
        state.order.follow(lane, &point.mark);
        Ok(())
    }

    fn synchronize_point(&self, point: &Point) -> Result<()> {
        self.backend.synchronize_marker(Self::marker(point))?;
        lock(&self.state).order.finish(&point.mark);
        self.show(point.mark.reach())?;
        self.deliver(point.mark.lane, point.mark.ticket)
    }

    fn elapsed(&self, start: &Point, end: &Point) -> Result<Duration> {
        self.backend.elapsed(Self::marker(start), Self::marker(end))
    }

    fn allocate(&self, lane: Lane, memory: Memory, bytes: usize) -> Result<(AllocationId, u64)> {
        self.obtain(lane, memory, bytes)
    }

    fn adopt(&self, lane: Lane, address: u64, bytes: usize) -> AllocationId {
        let mut state = lock(&self.state);
        let allocation = state.order.allocate(lane, address..address + bytes as u64);
        state.blocks.insert(allocation, Region { memory: Memory::Foreign, address, bytes });
        allocation
    }

    fn retain(&self, allocation: AllocationId) -> bool {
        lock(&self.state).blocks.retain(allocation)
    }

    unsafe fn release(&self, allocation: AllocationId) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.disown(allocation) }
    }

    fn guard(&self, access: &Access) -> Result<()> {
        // Held first, so that no replay can slip in behind the work that is waited for.
        self.reserve(access);
        self.settle(access).inspect_err(|_| lock(&self.state).blocks.let_go(access, Holder::Guard))
    }

    fn reserve(&self, access: &Access) {
        lock(&self.state).blocks.hold(access, Holder::Guard);
    }

    unsafe fn unguard(&self, access: &Access) {
        lock(&self.state).blocks.let_go(access, Holder::Guard);
    }

    unsafe fn upload(&self, lane: Lane, from: *const u8, to: Access) -> Result<()> {
        let accesses = std::slice::from_ref(&to);
        let _held = self.hold(accesses);
        let (queue, mark) = self.begin(lane, accesses)?;
        // SAFETY: the queue follows all earlier conflicts, and the borrow and hold keep later ones from being issued.
        unsafe { self.backend.upload(&queue, from, to.bytes.start, to.size()) }?;
        lock(&self.state).order.finish(&mark);
        Ok(())
    }

    unsafe fn fetch(&self, lane: Lane, from: Option<Access>, to: *mut u8) -> Result<Mark> {
        let _held = self.hold(from.as_slice());
        let (queue, mark) = self.begin(lane, from.as_slice())?;
        match &from {
            // SAFETY: as in `upload`.
            Some(from) => unsafe { self.backend.download(&queue, from.bytes.start, to, from.size()) }?,
            None => self.backend.synchronize(&queue)?,
        }
        lock(&self.state).order.finish(&mark);
        Ok(mark)
    }

    fn settle(&self, mark: &Mark) -> Result<()> {
        self.show(mark.reach())?;
        mark.reach().try_for_each(|(lane, ticket)| self.deliver(lane, ticket))
    }

    unsafe fn apply(&self, lane: Lane, moves: &[Move], accesses: &[Access]) -> Result<()> {
        let mut state = lock(&self.state);
        let sides = [0, accesses.len() - 1].each(|side| state.blocks.memory(&accesses[side]));
        state.issue(&self.backend, lane, accesses, false, |queue, _| {
            // SAFETY: the queue follows all earlier conflicts, and later ones, freeing included, will follow it.
            moves.iter().try_for_each(|&change| unsafe { self.backend.apply(queue, change, sides) })
        })
    }

    unsafe fn instantiate(&self, steps: &[Step], record: u64) -> Result<Instance> {
        // SAFETY: the caller's promise.
        let (graph, can_fault) = unsafe { self.backend.instantiate(steps, record) }?;
        Ok(Instance { can_fault, prints: steps.iter().any(Step::prints), graph: Box::new(graph) })
    }

    unsafe fn replay(&self, lane: Lane, instance: &Instance, accesses: &[Access]) -> Result<()> {
        let graph = instance.graph.downcast_ref().expect("an engine is given only its own instances");
        let mut state = self.lock_unheld(accesses)?;
        if instance.prints {
            self.expect_output(&mut state, lane)?;
        }
        state.issue(&self.backend, lane, accesses, instance.can_fault, |queue, ticket| {
            // SAFETY: as in `apply`. The host is not using the memory, and the lock keeps other replays out.
            unsafe { self.backend.replay(queue, graph, ticket) }
        })
    }

    fn prepare(&self, job: Job<'_>) -> Result<crate::Occupancy> {
        self.backend.prepare(job)
    }

    unsafe fn launch(&self, lane: Lane, job: Job<'_>, accesses: &[Access]) -> Result<()> {
        let _held = B::STAGING_RUNS.then(|| self.hold(accesses));
        // SAFETY: the caller's promise.
        let (staged, can_fault) = unsafe { self.backend.stage(job) }?;
        let mut state = lock(&self.state);
        if job.kernel.prints {
            self.expect_output(&mut state, lane)?;
        }
        state.issue(&self.backend, lane, accesses, can_fault, |queue, ticket| {
            // SAFETY: as in `apply`.
            unsafe { self.backend.launch(queue, job, staged, ticket) }
        })
    }
}
