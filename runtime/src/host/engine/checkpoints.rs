//! Markers behind a stream's latest operations on memory that the host sees.
//!
//! A guard waits for one of these. A marker recorded only when a guard is asked for would also wait for all
//! that was queued since.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Result;
use crate::host::backend::Backend;
use crate::host::order::Ticket;

/// Past this many, the oldest is reused, and a guard that needed it waits for the next instead.
const CAPACITY: usize = 256;

/// Oldest first.
pub struct Checkpoints<B: Backend>(VecDeque<(Ticket, Arc<B::Marker>)>);

impl<B: Backend> Checkpoints<B> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    /// Records a marker behind `ticket`, the newest operation on `queue`. Markers up to `finished` may be reused.
    pub fn add(&mut self, backend: &B, queue: &B::Queue, ticket: Ticket, finished: Ticket) -> Result<()> {
        let is_spare = self.0.len() == CAPACITY || self.0.front().is_some_and(|&(oldest, _)| oldest <= finished);
        let spare = if is_spare { self.0.pop_front() } else { None };
        let marker = match spare {
            // One that a thread is about to wait for must stay where it is.
            Some((_, marker)) if Arc::strong_count(&marker) == 1 => marker,
            _ => Arc::new(backend.new_marker(false)?),
        };
        backend.record(queue, &marker)?;
        self.0.push_back((ticket, marker));
        Ok(())
    }

    /// The first marker that comes after `ticket`'s operation.
    pub fn after(&self, ticket: Ticket) -> Option<Arc<B::Marker>> {
        self.0.get(self.0.partition_point(|&(marked, _)| marked < ticket)).map(|(_, marker)| Arc::clone(marker))
    }
}
