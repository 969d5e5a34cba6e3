//! The ordering logic against a model of streams that remembers every access.

use super::history::CAPACITY;
use super::*;

const LANES: usize = 5;

/// For each lane, the last ticket that is sure to have finished.
type Clock = [Ticket; LANES];

fn join(into: &mut Clock, from: Clock) {
    into.iter_mut().zip(from).for_each(|(into, from)| *into = from.max(*into));
}

/// What hardware guarantees, given only the waits that were asked for.
#[derive(Default)]
struct Streams {
    ends: [Clock; LANES],
    signals: [Clock; LANES],
    waits: Vec<Wait>,
}

impl Streams {
    fn wait(&mut self, wait: Wait) -> Result<()> {
        if wait.signal {
            self.signals[wait.lane.0] = self.ends[wait.lane.0];
        }
        join(&mut self.ends[wait.waiter.0], self.signals[wait.lane.0]);
        self.waits.push(wait);
        Ok(())
    }
}

struct Model {
    order: Order,
    streams: Streams,
    log: Vec<(Access, Lane, Ticket)>,
}

impl Model {
    fn new() -> Self {
        let mut order = Order::default();
        (0..LANES).for_each(|_| _ = order.add_lane());
        Self { order, streams: Streams::default(), log: Vec::new() }
    }

    fn note(&mut self, lane: Lane, access: Access) {
        let ticket = self.order.head(lane).ticket;
        self.streams.ends[lane.0][lane.0] = ticket;
        self.log.push((access, lane, ticket));
    }

    fn allocate(&mut self, lane: Lane, size: u64) -> AllocationId {
        let allocation = self.order.allocate(lane, 0..size);
        self.note(lane, Access { allocation, bytes: 0..size, writes: true });
        allocation
    }

    fn access(&mut self, lane: Lane, allocation: AllocationId, bytes: Range<u64>, writes: bool) {
        let access = Access { allocation, bytes, writes };
        self.order.admit(lane, std::slice::from_ref(&access), true, |wait| self.streams.wait(wait)).unwrap();
        let reach: Vec<_> = self.order.head(lane).reach().collect();
        for (earlier, other, ticket) in &self.log {
            let overlap = earlier.bytes.start < access.bytes.end && access.bytes.start < earlier.bytes.end;
            if earlier.allocation == allocation && overlap && (earlier.writes || writes) {
                assert!(self.streams.ends[lane.0][other.0] >= *ticket, "{access:?} may overtake {earlier:?}");
                let depends = reach.iter().any(|(lane, reached)| lane == other && reached >= ticket);
                assert!(depends || self.order.is_clean(*other, *ticket), "{access:?} hides a fault of {earlier:?}");
            }
        }
        self.note(lane, access);
    }

    fn release(&mut self, allocation: AllocationId) -> Lane {
        let lane = self.order.release(allocation, |wait| self.streams.wait(wait)).unwrap();
        for (access, other, ticket) in self.log.extract_if(.., |entry| entry.0.allocation == allocation) {
            assert!(self.streams.ends[lane.0][other.0] >= ticket, "freed during {access:?}");
        }
        lane
    }

    fn synchronize(&mut self, lane: Lane) {
        let (head, end) = (self.order.head(lane).clone(), self.streams.ends[lane.0]);
        self.order.finish(&head);
        self.order.set_clean(lane, head.ticket);
        self.streams.ends.iter_mut().for_each(|other| join(other, end));
    }
}

#[test]
fn random_work_is_ordered_wherever_it_conflicts() {
    for seed in 1..=8u64 {
        let mut state = seed;
        let mut below = |limit: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) % limit
        };
        // Narrow accesses fill the histories, so that merging is tested too.
        let width = if seed % 2 == 0 { 4 } else { 600 };
        let mut model = Model::new();
        let mut allocations = [(); 2].map(|()| model.allocate(Lane::DEFAULT, 2000));
        for _ in 0..2500 {
            let (lane, which) = (Lane(1 + below(4) as usize), below(2) as usize);
            match below(500) {
                0 => {
                    model.release(allocations[which]);
                    allocations[which] = model.allocate(lane, 2000);
                }
                1..=8 => model.synchronize(lane),
                9..=16 => {
                    let other = 1 + below(4) as usize;
                    let (mark, end) = (model.order.head(Lane(other)).clone(), model.streams.ends[other]);
                    model.order.follow(lane, &mark);
                    join(&mut model.streams.ends[lane.0], end);
                }
                _ => {
                    let start = below(1400);
                    model.access(lane, allocations[which], start..start + 1 + below(width), below(2) == 0);
                }
            }
        }
    }
}

#[test]
fn one_stream_needs_no_waits() {
    let mut model = Model::new();
    let buffer = model.allocate(Lane::DEFAULT, 1000);
    (0..500).for_each(|i| model.access(Lane::DEFAULT, buffer, i..i + 9, i % 3 == 0));
    assert_eq!(model.release(buffer), Lane::DEFAULT);
    assert_eq!(model.streams.waits, []);
}

#[test]
fn readers_and_separate_chunks_overlap() {
    let mut model = Model::new();
    let [input, output] = [(); 2].map(|()| model.allocate(Lane::DEFAULT, 1000));
    model.synchronize(Lane::DEFAULT);
    for chunk in 0..1000 {
        let lane = Lane(1 + chunk as usize % 3);
        model.access(lane, input, 0..1000, false);
        model.access(lane, output, chunk..chunk + 1, true);
    }
    assert_eq!(model.streams.waits, []);
    assert_eq!(model.release(input), Lane::CLEANUP, "no reader should wait for the others");
}

#[test]
fn a_signal_is_shared_and_waited_for_once() {
    let mut model = Model::new();
    let buffer = model.allocate(Lane(1), 8);
    [2, 3, 2, 3].into_iter().for_each(|lane| model.access(Lane(lane), buffer, 0..8, false));
    let wait = |waiter, signal| Wait { waiter: Lane(waiter), lane: Lane(1), signal };
    assert_eq!(model.streams.waits, [wait(2, true), wait(3, false)]);
}

#[test]
fn a_late_signal_adds_no_dependency() {
    let mut model = Model::new();
    let [first, _later] = [(); 2].map(|()| model.allocate(Lane(1), 8));
    model.access(Lane(2), first, 0..8, false);
    assert_eq!(model.order.head(Lane(2)).reach().collect::<Vec<_>>(), [(Lane(1), 1), (Lane(2), 1)]);
}

#[test]
fn a_repeated_access_has_its_latest_ticket_and_dependencies() {
    let mut model = Model::new();
    let [input, other] = [1, 2].map(|lane| model.allocate(Lane(lane), 8));
    let reach_of_reads = |model: &Model| {
        let marks = model.order.last_conflicts(&Access { allocation: input, bytes: 0..8, writes: true });
        marks.iter().find(|mark| mark.lane == Lane(3)).unwrap().reach().collect::<Vec<_>>()
    };
    [3, 3, 4, 3, 3].into_iter().for_each(|lane| model.access(Lane(lane), input, 0..8, false));
    assert_eq!(reach_of_reads(&model), [(Lane(1), 1), (Lane(3), 4)]);
    [other, input].into_iter().for_each(|buffer| model.access(Lane(3), buffer, 0..8, false));
    assert_eq!(reach_of_reads(&model), [(Lane(1), 1), (Lane(2), 1), (Lane(3), 6)]);
    assert_eq!(model.order.allocations[input.0].marks().count(), 3);
}

#[test]
fn unwaited_work_takes_bounded_memory() {
    let Model { mut order, .. } = Model::new();
    let allocation = order.allocate(Lane::DEFAULT, 0..20_000);
    for i in 0..20_000 {
        let access = Access { allocation, bytes: i..i + 1, writes: i % 3 == 0 };
        order.admit(Lane(1 + i as usize % 4), &[access], true, |_| Ok(())).unwrap();
        assert!(order.allocations[0].marks().count() <= CAPACITY);
    }
}
