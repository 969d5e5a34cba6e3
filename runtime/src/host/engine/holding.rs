//! The host's use of memory outside the engine's lock, and how it is kept apart from replays.
//!
//! A replay waits for a conflicting call, which will end, and is refused by a conflicting guard, which may not.

use std::sync::{MutexGuard, PoisonError};

use super::Ordered;
use super::blocks::Holder;
use super::state::State;
use crate::host::backend::Backend;
use crate::host::lock;
use crate::host::order::Access;
use crate::{Error, Result};

/// Keeps replays away from a running call's memory.
pub struct Held<'a, B: Backend> {
    engine: &'a Ordered<B>,
    accesses: &'a [Access],
}

impl<B: Backend> Drop for Held<'_, B> {
    fn drop(&mut self) {
        let mut state = lock(&self.engine.state);
        self.accesses.iter().for_each(|access| state.blocks.let_go(access, Holder::Call));
        if state.waiting_replays > 0 {
            self.engine.call_ended.notify_all();
        }
    }
}

impl<B: Backend> Ordered<B> {
    pub(super) fn hold<'a>(&'a self, accesses: &'a [Access]) -> Held<'a, B> {
        let mut state = lock(&self.state);
        accesses.iter().for_each(|access| state.blocks.hold(access, Holder::Call));
        Held { engine: self, accesses }
    }

    /// Takes the lock at a time when the host is using nothing that conflicts with `accesses`.
    pub(super) fn lock_unheld(&self, accesses: &[Access]) -> Result<MutexGuard<'_, State<B>>> {
        let mut state = lock(&self.state);
        loop {
            match state.blocks.obstacle(accesses) {
                None => return Ok(state),
                Some(Holder::Guard) => return Err(Error::Guarded {}),
                Some(Holder::Call) => {
                    state.waiting_replays += 1;
                    state = self.call_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
                    state.waiting_replays -= 1;
                }
            }
        }
    }

    /// Waits for the queued work that conflicts with `access`, and delivers a fault that has reached it.
    pub(super) fn admit_host(&self, access: &Access) -> Result<()> {
        let (marks, mut sample) = {
            let mut state = lock(&self.state);
            (state.order.last_conflicts(access), state.stains.sample(access))
        };
        marks.iter().try_for_each(|&mark| self.reach(mark, |channel| channel.checkpoints.after(mark.ticket)))?;
        self.conclude(&marks)?;
        self.deliver_from(&mut sample)?;
        if access.writes {
            // The thread has had every fault here, so what it leaves is its own, as with a launch.
            lock(&self.state).stains.wipe(access);
        }
        Ok(())
    }
}
