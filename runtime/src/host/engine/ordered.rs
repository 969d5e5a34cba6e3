//! The one implementation of [`Engine`], and the delivery of faults.
//!
//! A lane keeps its first fault until a wait delivers it. Launches queued on that lane meanwhile still run, and their
//! faults are not kept.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::state::State;
use super::{Engine, Point};
use crate::Result;
use crate::host::backend::{Backend, Job, Word};
use crate::host::lock;
use crate::host::order::{Access, AllocationId, Lane, Mark, Ticket};

pub struct Ordered<B: Backend> {
    state: Mutex<State<B>>,
    backend: B,
}

impl<B: Backend> Ordered<B> {
    pub fn new(backend: B) -> Result<Self> {
        Ok(Self { state: Mutex::new(State::new(&backend)?), backend })
    }

    /// Admits an operation that the caller then runs to its end, outside the lock.
    fn begin(&self, lane: Lane, accesses: &[Access]) -> Result<(Arc<B::Queue>, Mark)> {
        let mut state = lock(&self.state);
        state.admit(&self.backend, lane, accesses, false)?;
        Ok((Arc::clone(state.queue(lane)), state.order.head(lane).clone()))
    }

    /// Waits for all that is queued on `lane`, and gives its last ticket.
    fn drain(&self, lane: Lane) -> Result<Ticket> {
        let (queue, mark) = self.begin(lane, &[])?;
        self.backend.synchronize(&queue)?;
        lock(&self.state).order.finish(&mark);
        Ok(mark.ticket)
    }

    /// Fails with `lane`'s fault if it arose at or before `ticket`, which has finished.
    fn deliver(&self, lane: Lane, ticket: Ticket) -> Result<()> {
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

fn size(access: &Access) -> usize {
    (access.bytes.end - access.bytes.start) as usize
}

impl<B: Backend> Engine for Ordered<B> {
    fn open_lane(&self) -> Result<Lane> {
        lock(&self.state).open_lane(&self.backend)
    }

    fn close_lane(&self, lane: Lane) {
        lock(&self.state).closed.push_back(lane);
    }

    fn synchronize(&self, lane: Lane) -> Result<()> {
        self.deliver(lane, self.drain(lane)?)
    }

    fn synchronize_all(&self) -> Result<()> {
        let lanes = lock(&self.state).lanes();
        let ends = lanes.map(|lane| Ok((lane, self.drain(lane)?))).collect::<Result<Vec<_>>>()?;
        ends.into_iter().try_for_each(|(lane, ticket)| self.deliver(lane, ticket))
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
        self.deliver(point.mark.lane, point.mark.ticket)
    }

    fn elapsed(&self, start: &Point, end: &Point) -> Result<Duration> {
        self.backend.elapsed(Self::marker(start), Self::marker(end))
    }

    fn allocate(&self, lane: Lane, bytes: usize) -> Result<(AllocationId, u64)> {
        let queue = Arc::clone(lock(&self.state).queue(lane));
        let address = self.backend.allocate(&queue, bytes)?;
        Ok((lock(&self.state).order.allocate(lane, address..address + bytes as u64), address))
    }

    unsafe fn free(&self, allocation: AllocationId, address: u64, bytes: usize) -> Result<()> {
        let queue = {
            let mut state = lock(&self.state);
            let lane = state.release(&self.backend, allocation)?;
            Arc::clone(state.queue(lane))
        };
        // SAFETY: the queue now follows every use there has been, and the caller promises no more.
        unsafe { self.backend.free(&queue, address, bytes) }
    }

    unsafe fn upload(&self, lane: Lane, from: *const u8, to: Access) -> Result<()> {
        let (queue, mark) = self.begin(lane, std::slice::from_ref(&to))?;
        // SAFETY: the queue follows all earlier conflicts, and the borrow keeps later ones from being issued.
        unsafe { self.backend.upload(&queue, from, to.bytes.start, size(&to)) }?;
        lock(&self.state).order.finish(&mark);
        Ok(())
    }

    unsafe fn download(&self, lane: Lane, from: Option<Access>, to: *mut u8) -> Result<()> {
        let (queue, mark) = self.begin(lane, from.as_slice())?;
        match from {
            // SAFETY: as in `upload`.
            Some(from) => unsafe { self.backend.download(&queue, from.bytes.start, to, size(&from)) }?,
            None => self.backend.synchronize(&queue)?,
        }
        lock(&self.state).order.finish(&mark);
        mark.reach().try_for_each(|(lane, ticket)| self.deliver(lane, ticket))
    }

    unsafe fn copy(&self, lane: Lane, from: Access, to: Access) -> Result<()> {
        let (source, destination, bytes) = (from.bytes.start, to.bytes.start, size(&to));
        let mut state = lock(&self.state);
        state.admit(&self.backend, lane, &[from, to], false)?;
        // SAFETY: the queue follows all earlier conflicts, and later ones, freeing included, will follow it.
        unsafe { self.backend.copy(state.queue(lane), source, destination, bytes) }
    }

    unsafe fn fill(&self, lane: Lane, to: Access, word: Word) -> Result<()> {
        let mut state = lock(&self.state);
        state.admit(&self.backend, lane, std::slice::from_ref(&to), false)?;
        // SAFETY: as in `copy`.
        unsafe { self.backend.fill(state.queue(lane), to.bytes.start, size(&to), word) }
    }

    fn prepare(&self, job: Job<'_>) -> Result<crate::Occupancy> {
        self.backend.prepare(job)
    }

    unsafe fn launch(&self, lane: Lane, job: Job<'_>, accesses: &[Access]) -> Result<()> {
        // SAFETY: the caller's promise.
        let (staged, can_fault) = unsafe { self.backend.stage(job) }?;
        let mut state = lock(&self.state);
        let ticket = state.admit(&self.backend, lane, accesses, can_fault)?;
        // SAFETY: as in `copy`.
        unsafe { self.backend.launch(state.queue(lane), job, staged, ticket) }
    }
}
