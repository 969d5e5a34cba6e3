//! The logs that hold output which no wait has covered yet.
//!
//! A lane's printing operations share one log until a wait covers any of them. Later ones then get a new log, so none
//! is ever cleared while it is in use, and which lines are lost follows from the program alone.

use crate::Result;
use crate::host::backend::Backend;
use crate::host::order::{Lane, Ticket};
use crate::host::tag::untag;
use crate::ir::SiteId;
use crate::lean::{Arrange, Gather};

/// Operations of one device have the same turn if no other lane printed between them, and later ones a greater.
type Turn = u64;

pub enum Output {
    Line { kernel: u32, site: SiteId, values: Vec<u64> },
    Lost(u64),
}

struct Pending<B: Backend> {
    lane: Lane,
    log: B::Log,
    /// The first ticket of each turn. Never empty.
    turns: Vec<(Ticket, Turn)>,
    /// The newest operation that prints here.
    last: Ticket,
    /// The last ticket whose lines were taken, and the word after them.
    taken: Option<(Ticket, usize)>,
}

impl<B: Backend> Pending<B> {
    fn turn(&self, ticket: Ticket) -> Turn {
        self.turns[self.turns.partition_point(|&(first, _)| first <= ticket).saturating_sub(1)].1
    }

    /// Takes the lines up to `ticket`, which has finished.
    fn take(&mut self, backend: &B, ticket: Ticket, outputs: &mut Vec<(Turn, Output)>) -> Result<()> {
        let (taken, mut next) = self.taken.unwrap_or((0, 0));
        if ticket <= taken || ticket < self.turns[0].0 {
            return Ok(());
        }
        // SAFETY: an operation that was queued after the log was opened has finished.
        let log = unsafe { backend.read_log(&self.log, next) }?;
        let is_whole = self.last <= ticket;
        for line in log.lines() {
            let (kernel, printed) = untag(line.tag, self.last);
            // A launch that is still running may not have written its tag yet.
            if !is_whole && (line.tag == 0 || printed > ticket) {
                break;
            }
            outputs.push((self.turn(printed), Output::Line { kernel, site: line.site, values: line.values.to_vec() }));
            next += line.size();
        }
        if is_whole && log.lost > 0 {
            outputs.push((self.turn(self.last), Output::Lost(log.lost)));
        }
        self.taken = Some((ticket, next));
        Ok(())
    }
}

pub struct Logs<B: Backend> {
    /// Oldest first.
    pending: Vec<Pending<B>>,
    /// The lane that printed last, and its turn.
    latest: (Lane, Turn),
}

impl<B: Backend> Logs<B> {
    pub fn new() -> Self {
        Self { pending: Vec::new(), latest: (Lane::CLEANUP, 0) }
    }

    /// The lane of each log.
    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.pending.iter().map(|pending| pending.lane)
    }

    /// Readies `queue` for an operation that prints, which is about to take `ticket`.
    pub fn expect(&mut self, backend: &B, lane: Lane, queue: &B::Queue, ticket: Ticket) -> Result<()> {
        let turn = self.latest.1 + Turn::from(self.latest.0 != lane);
        self.latest = (lane, turn);
        match self.pending.iter_mut().rfind(|pending| pending.lane == lane).filter(|open| open.taken.is_none()) {
            Some(open) => {
                if open.turn(open.last) != turn {
                    open.turns.push((ticket, turn));
                }
                open.last = ticket;
            }
            None => {
                let log = backend.open_log(queue)?;
                self.pending.push(Pending { lane, log, turns: vec![(ticket, turn)], last: ticket, taken: None });
            }
        }
        Ok(())
    }

    /// Takes what was printed up to each of the `finished` tickets, in the order in which the host issued it. That
    /// order agrees with every dependency between lanes. A failure still gives what was read before it.
    pub fn take(&mut self, backend: &B, finished: &[(Lane, Ticket)]) -> (Vec<Output>, Result<()>) {
        let mut outputs = Vec::new();
        let mut result = self.pending.iter_mut().try_for_each(|pending| {
            let tickets = finished.iter().filter(|(lane, _)| *lane == pending.lane).map(|&(_, ticket)| ticket);
            tickets.max().map_or(Ok(()), |ticket| pending.take(backend, ticket, &mut outputs))
        });
        for spent in self.pending.extract_if(.., |pending| pending.taken.is_some_and(|(end, _)| pending.last <= end)) {
            // SAFETY: every operation that prints to it has finished, and the lane's next one opens another.
            result = result.and(unsafe { backend.close_log(spent.log) });
        }
        outputs.arrange_by_key(|&(turn, _)| turn);
        (outputs.into_iter().map(|(_, output)| output).gather(), result)
    }
}
