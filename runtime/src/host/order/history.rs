//! The accesses to one allocation that later work may have to wait for.
//!
//! An access is forgotten only when something that stands in for it is kept, or when it can no longer matter.

use std::ops::Range;

use super::{Access, Lane, Mark};

/// Past this many entries the older ones are merged, so that unwaited work takes bounded memory and time.
pub const CAPACITY: usize = 128;

struct Entry {
    bytes: Range<u64>,
    writes: bool,
    mark: Mark,
}

/// Oldest first.
#[derive(Default)]
pub struct History(Vec<Entry>);

impl History {
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.0.iter().map(|entry| &entry.mark)
    }

    /// The operations on other lanes that `access` must follow, newest first, as waiting for one covers the older.
    pub fn conflicts(&self, lane: Lane, access: &Access) -> impl Iterator<Item = &Mark> {
        let conflicts = move |entry: &&Entry| entry.mark.lane != lane && access.conflicts(&entry.bytes, entry.writes);
        self.0.iter().rev().filter(conflicts).map(|entry| &entry.mark)
    }

    /// Adds an access that has been ordered after its conflicts.
    #[inline]
    pub fn add(&mut self, access: &Access, mark: &Mark) {
        // A loop repeats its accesses. Renewing the last round's entry spares the atomic counts of a new mark.
        let repeats = |entry: &Entry| {
            entry.bytes == access.bytes && entry.writes == access.writes && entry.mark.differs_only_in_ticket(mark)
        };
        match self.0.last_mut() {
            // It has already displaced all that this access would.
            Some(newest) if repeats(newest) => newest.mark.ticket = mark.ticket,
            _ => {
                let renewed = self.0.iter().rposition(repeats).map(|position| self.0.remove(position).mark);
                self.push(access, renewed.map_or_else(|| mark.clone(), |old| Mark { ticket: mark.ticket, ..old }));
            }
        }
    }

    fn push(&mut self, access: &Access, mark: Mark) {
        // Whatever would conflict with a dropped entry conflicts with the new one, which comes after it.
        self.0.retain(|entry| {
            let covered = access.bytes.start <= entry.bytes.start && entry.bytes.end <= access.bytes.end;
            !(covered && (access.writes || (!entry.writes && entry.mark.lane == mark.lane)))
        });
        self.0.push(Entry { bytes: access.bytes.clone(), writes: access.writes, mark });
    }

    /// Shrinks a full history. Merging widens ranges, which can add waits but never loses one.
    #[inline]
    pub fn bound(&mut self, is_settled: impl Fn(&Mark) -> bool) {
        if self.0.len() > CAPACITY {
            self.shrink(is_settled);
        }
    }

    #[cold]
    fn shrink(&mut self, is_settled: impl Fn(&Mark) -> bool) {
        self.0.retain(|entry| !is_settled(&entry.mark));
        let older = self.0.len().saturating_sub(CAPACITY / 2);
        let mut merged: Vec<Entry> = Vec::new();
        for entry in self.0.drain(..older) {
            match merged.iter_mut().find(|kept| kept.mark.lane == entry.mark.lane && kept.writes == entry.writes) {
                Some(kept) => {
                    kept.bytes = kept.bytes.start.min(entry.bytes.start)..kept.bytes.end.max(entry.bytes.end);
                    kept.mark = entry.mark;
                }
                None => merged.push(entry),
            }
        }
        self.0.splice(..0, merged);
    }
}
