//! The launches that may have spoiled some bytes: those that are known to have faulted, and those not yet checked.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use super::streak::{Cause, Streak};
use crate::host::lock;
use crate::host::order::{Mark, StreamId, Ticket};

/// The most operations in a [`Batch`].
pub const BATCH: usize = 512;

/// Past this many causes of the same bytes, those at one place are merged.
const MOST_CAUSES: usize = 32;

/// Consecutive operations of one stream that may fault, and what became of them. It changes only under the engine's lock.
pub struct Batch {
    /// The first operation. Its ticket tells this batch from every other.
    start: Mark,
    /// How many of the operations have had their records read.
    checked: AtomicUsize,
    /// By the operation's position.
    faults: Mutex<Vec<(usize, Cause)>>,
}

impl Batch {
    pub fn new(stream: StreamId, ticket: Ticket) -> Arc<Self> {
        Arc::new(Self { start: Mark { stream, ticket }, checked: AtomicUsize::new(0), faults: Mutex::default() })
    }

    #[inline]
    pub fn checked(&self) -> usize {
        self.checked.load(Ordering::Relaxed)
    }

    /// Notes that the first `count` operations have been checked, which has brought `faults` to light.
    pub fn settle(&self, count: usize, faults: Vec<(usize, Cause)>) {
        lock(&self.faults).extend(faults);
        self.checked.fetch_max(count, Ordering::Relaxed);
    }

    pub fn has_faults(&self) -> bool {
        !lock(&self.faults).is_empty()
    }
}

/// One operation of a batch.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub batch: &'a Arc<Batch>,
    pub position: usize,
    pub ticket: Ticket,
}

/// Some operations of one batch.
#[derive(Clone)]
struct Suspects {
    batch: Arc<Batch>,
    /// A bit for each position. Only those within `positions` count.
    bits: [u64; BATCH / 64],
    positions: Range<usize>,
    newest: Ticket,
}

#[derive(Clone, Default)]
pub struct Causes {
    /// Oldest batch first.
    suspects: Vec<Suspects>,
    /// At most one for each streak.
    known: Vec<Cause>,
}

impl Causes {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.suspects.is_empty() && self.known.is_empty()
    }

    pub fn known(&self) -> &[Cause] {
        &self.known
    }

    /// For each batch, oldest first, how far its stream must be checked to clear up all suspicion.
    pub fn unchecked(&self) -> impl ExactSizeIterator<Item = Mark> {
        self.suspects.iter().map(|suspects| Mark { stream: suspects.batch.start.stream, ticket: suspects.newest })
    }

    /// Replaces the suspects that have been checked with their faults.
    #[inline]
    pub fn resolve(&mut self) {
        if !self.is_resolved() {
            self.resolve_checked();
        }
    }

    #[inline]
    fn is_resolved(&self) -> bool {
        self.suspects.iter().all(|suspects| suspects.batch.checked() <= suspects.positions.start)
    }

    fn resolve_checked(&mut self) {
        self.suspects.retain_mut(|Suspects { batch, bits, positions, .. }| {
            for (position, cause) in lock(&batch.faults).iter() {
                if positions.contains(position) && bits[position / 64] >> (position % 64) & 1 == 1 {
                    add_cause(&mut self.known, cause);
                }
            }
            positions.start = positions.start.max(batch.checked());
            positions.start < positions.end
        });
    }

    #[inline]
    pub fn suspect(&mut self, Suspect { batch, position, ticket }: Suspect<'_>) {
        self.entry(batch, position..position + 1, ticket)[position / 64] |= 1 << (position % 64);
    }

    /// Adds `suspect` if it continues the newest batch here and no fault is known. Says whether it did.
    #[inline]
    pub fn extend(&mut self, Suspect { batch, position, ticket }: Suspect<'_>) -> bool {
        // A checked suspect may be a fault that the thread has had, which a launch must not pass on.
        if !self.known.is_empty() || !self.is_resolved() {
            return false;
        }
        let Some(last) = self.suspects.last_mut().filter(|last| Arc::ptr_eq(&last.batch, batch)) else { return false };
        last.bits[position / 64] |= 1 << (position % 64);
        (last.positions.end, last.newest) = (position + 1, ticket);
        true
    }

    /// Adds the suspects of `other`. Both must be resolved, or a suspect that one has dropped could come back.
    #[inline]
    pub fn add_suspects(&mut self, other: &Self) {
        for Suspects { batch, bits, positions, newest } in &other.suspects {
            let ours = self.entry(batch, positions.clone(), *newest);
            ours.iter_mut().zip(bits).for_each(|(ours, theirs)| *ours |= theirs);
        }
    }

    /// Adds the causes of `other`, which are those of `bytes`, but for any that `thread` has had.
    #[inline]
    pub fn add_unknown(&mut self, other: &Self, thread: ThreadId, bytes: &Range<u64>) {
        for cause in other.known.iter().filter(|cause| !cause.is_known_to(thread, bytes)) {
            add_cause(&mut self.known, cause);
        }
    }

    /// Drops the causes that `thread` has had. They are those of `bytes`.
    #[inline]
    pub fn forgive(&mut self, thread: ThreadId, bytes: &Range<u64>) {
        self.known.retain(|cause| !cause.is_known_to(thread, bytes));
    }

    /// The bits of `batch`, which are made to reach over `positions` and up to `newest`.
    #[inline]
    fn entry(&mut self, batch: &Arc<Batch>, positions: Range<usize>, newest: Ticket) -> &mut [u64; BATCH / 64] {
        let found = self.suspects.binary_search_by_key(&batch.start.ticket, |ours| ours.batch.start.ticket);
        let index = found.unwrap_or_else(|index| {
            let (batch, positions) = (Arc::clone(batch), positions.clone());
            self.suspects.insert(index, Suspects { batch, bits: Default::default(), positions, newest });
            index
        });
        let ours = &mut self.suspects[index];
        ours.positions = ours.positions.start.min(positions.start)..ours.positions.end.max(positions.end);
        ours.newest = ours.newest.max(newest);
        &mut ours.bits
    }
}

fn add_cause(known: &mut Vec<Cause>, cause: &Cause) {
    let (place, is_full) = (cause.streak.place, known.len() >= MOST_CAUSES);
    if let Some(same) = known.iter_mut().find(|other| other.shares_streak(cause)) {
        same.widen(cause);
    } else if let Some(alike) = known.iter_mut().rfind(|other| is_full && other.streak.place == place) {
        // No thread has had a new streak, so this can add an error but never loses one.
        alike.streak = Streak::new(place, true);
        alike.widen(cause);
    } else {
        known.push(cause.clone());
    }
}
