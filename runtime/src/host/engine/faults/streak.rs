//! Faults that the host has found, and which threads have had them.
//!
//! A kernel that faults in a loop would make errors without end. Its faults form one [`Streak`] instead, and an error
//! stands for a span of it. A thread that has had one span has not had another: each iteration of the loop may have
//! left its output somewhere else.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use crate::host::lock;
use crate::host::order::Ticket;
use crate::{Fault, FaultKind};

/// Orders faults as their launches were issued: by ticket, and then by position among the faults of a replay.
pub type Serial = (Ticket, usize);

/// Where and how a launch faulted. A program has only so many of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub kernel: u32,
    pub line: u32,
    pub kind: FaultKind,
}

/// What one error stood for: a span, and for a partial streak the bytes that were being read.
type Receipt = (RangeInclusive<Serial>, Option<Range<u64>>);

#[derive(Default)]
struct History {
    /// How many faults there are besides the first.
    repeats: u64,
    receipts: HashMap<ThreadId, HashSet<Receipt>>,
}

/// Faults at one place. It takes no more once any of it has been returned.
pub struct Streak {
    pub place: Place,
    /// Whether it also stands for faults whose details were dropped. Which memory each of those reached is not known,
    /// so having had it from one range excuses no other.
    pub is_partial: bool,
    history: Mutex<History>,
}

impl Streak {
    pub fn new(place: Place, is_partial: bool) -> Arc<Self> {
        Arc::new(Self { place, is_partial, history: Mutex::default() })
    }

    pub fn repeat(&self) {
        lock(&self.history).repeats += 1;
    }

    /// Counts all the faults of `other` as repeats of this.
    pub fn repeat_as(&self, other: &Self) {
        let count = lock(&other.history).repeats + 1;
        lock(&self.history).repeats += count;
    }

    pub fn was_returned(&self) -> bool {
        !lock(&self.history).receipts.is_empty()
    }

    pub fn was_returned_to(&self, thread: ThreadId) -> bool {
        lock(&self.history).receipts.contains_key(&thread)
    }
}

/// Some of a streak's faults.
#[derive(Clone)]
pub struct Cause {
    pub streak: Arc<Streak>,
    /// The first and the last of them.
    pub span: RangeInclusive<Serial>,
    pub first: Arc<Fault>,
}

impl Cause {
    pub fn shares_streak(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.streak, &other.streak)
    }

    /// Makes this stand for `other` too.
    pub fn widen(&mut self, other: &Self) {
        if other.span.start() < self.span.start() {
            self.first = Arc::clone(&other.first);
        }
        self.span = *self.span.start().min(other.span.start())..=*self.span.end().max(other.span.end());
    }

    /// Whether `thread` may use `bytes`, which this has reached.
    pub fn is_known_to(&self, thread: ThreadId, bytes: &Range<u64>) -> bool {
        let receipt = self.receipt(Some(bytes));
        lock(&self.streak.history).receipts.get(&thread).is_some_and(|receipts| receipts.contains(&receipt))
    }

    /// Notes that this is being returned to `thread`, from a read of `bytes` or else from a wait.
    pub fn return_to(&self, thread: ThreadId, bytes: Option<&Range<u64>>) {
        lock(&self.streak.history).receipts.entry(thread).or_default().insert(self.receipt(bytes));
    }

    fn receipt(&self, bytes: Option<&Range<u64>>) -> Receipt {
        (self.span.clone(), bytes.filter(|_| self.streak.is_partial).cloned())
    }

    /// The first fault, with a note of the others in its streak.
    pub fn describe(&self) -> Fault {
        let fault = Fault::clone(&self.first);
        match lock(&self.streak.history).repeats {
            _ if self.streak.is_partial => fault.noting("more launches may have faulted; their details were not kept"),
            0 => fault,
            1 => fault.noting("1 other launch faulted on this line too"),
            repeats => fault.noting(&format!("{repeats} other launches faulted on this line too")),
        }
    }
}
