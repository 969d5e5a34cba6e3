//! The shadow memory of one writable buffer, or of one block's copy of a shared array.
//!
//! Each access to a scalar is checked for races and for reading unwritten memory. An atomic one then updates the
//! happens-before order.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::epoch::{Epoch, Kind, Time};
use super::history::{History, Refusal};
use super::order::{Channel, Order};
use crate::sim::memory::Access;

pub struct RegionShadow {
    /// The logarithm of the bytes in a cell.
    shift: u32,
    starts_unwritten: bool,
    history: History,
    /// By offset, for the scalars that an atomic write has released through.
    channels: HashMap<u64, Channel>,
    /// By offset, for scalars with no plain write: the atomic stores that no other store happens before.
    first_stores: HashMap<u64, Vec<Epoch>>,
}

/// One thread's access to one scalar.
#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Access,
    pub kind: Kind,
    pub epoch: Epoch,
    pub offset: u64,
    pub bytes: u64,
}

impl RegionShadow {
    /// No access is to fewer than `unit` bytes.
    pub fn new(unit: u64, starts_unwritten: bool) -> Self {
        let (shift, history) = (unit.ilog2(), History::default());
        Self { shift, starts_unwritten, history, channels: HashMap::new(), first_stores: HashMap::new() }
    }

    pub fn clear(&mut self) {
        self.history.clear();
        self.channels.clear();
        self.first_stores.clear();
    }

    /// Checks and records an access, and gives whether it may read what nothing wrote.
    #[inline(always)]
    pub fn touch(&mut self, touch: &Touch, order: &mut Order, now: &mut Time) -> Result<bool, Refusal> {
        let &Touch { kind, epoch, offset, bytes, .. } = touch;
        let plain = matches!(kind, Kind::Read | Kind::Write);
        let settled = if plain && order.has_clocks() { self.settle(touch, order) } else { 0 };
        let (mut cell, last, mut written) = (offset >> self.shift, (offset + bytes - 1) >> self.shift, true);
        while cell <= last {
            written &= self.history.record(cell as usize, kind, epoch, order, settled)?;
            cell += 1;
        }
        let unwritten =
            self.starts_unwritten && !written && !matches!(kind, Kind::Write) && self.lacks_store(touch, order)?;
        // This comes last, so that an acquire is not ordered by what it acquires: it might have run before the release.
        if !plain && order.has_clocks() {
            self.synchronise(touch, order, now)?;
        }
        Ok(unwritten)
    }

    /// For a plain access: the time before which atomic writes to its scalar count as ordered.
    fn settle(&mut self, touch: &Touch, order: &Order) -> Time {
        let Some(channel) = self.channels.get_mut(&touch.offset) else { return 0 };
        if touch.kind == Kind::Write {
            channel.reset();
        }
        order.settled(channel, touch.epoch.thread())
    }

    /// Whether this reads a scalar with no atomic store that happens before it. A store that merely ran first is not
    /// enough. The first stores themselves are recorded here.
    fn lacks_store(&mut self, touch: &Touch, order: &Order) -> Result<bool, Refusal> {
        let ordered = |stores: &Vec<Epoch>| stores.iter().any(|&store| order.precedes(store, touch.epoch.thread()));
        let stores = self.first_stores.get(&touch.offset);
        // A plain read that did not race is ordered after every store.
        if stores.is_some_and(|stores| touch.kind == Kind::Read || ordered(stores)) {
            return Ok(false);
        }
        if !matches!(touch.access, Access::AtomicStore { .. } | Access::Overwrite) {
            return Ok(true);
        }
        self.first_stores.try_reserve(1)?;
        let stores = self.first_stores.entry(touch.offset).or_default();
        stores.try_reserve(1)?;
        stores.push(touch.epoch);
        Ok(false)
    }

    fn synchronise(&mut self, touch: &Touch, order: &mut Order, now: &mut Time) -> Result<(), Refusal> {
        let (thread, releases) = (touch.epoch.thread(), touch.access == Access::AtomicStore { ordered: true });
        let sends = touch.kind == Kind::AtomicWrite && (releases || order.has_fenced(thread));
        self.channels.try_reserve(1)?;
        let channel = match self.channels.entry(touch.offset) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) if sends => entry.insert(Channel::new(now)),
            Entry::Vacant(_) => return Ok(()),
        };
        match touch.access {
            Access::AtomicStore { .. } => channel.reset(),
            Access::Reduction | Access::Overwrite => {}
            access => order.receive(thread, channel, access == Access::AtomicLoad { ordered: true }),
        }
        if sends {
            order.send(thread, channel, releases, now);
        }
        Ok(())
    }
}
