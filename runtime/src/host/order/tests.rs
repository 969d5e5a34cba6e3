//! The ordering logic against a model of streams that remembers every access.

use super::history::CAPACITY;
use super::*;

const STREAMS: usize = 200;

/// For each stream, the last ticket that is sure to have finished.
type Clock = [Ticket; STREAMS];

fn join(into: &mut Clock, from: Clock) {
    into.iter_mut().zip(from).for_each(|(into, from)| *into = from.max(*into));
}

/// What hardware guarantees, given only the waits that were asked for.
struct Streams {
    ends: Vec<Clock>,
    signals: Vec<Clock>,
    waits: Vec<Wait>,
}

impl Streams {
    fn wait(&mut self, wait: Wait) -> Result<()> {
        if wait.signal {
            self.signals[wait.stream.0] = self.ends[wait.stream.0];
        }
        join(&mut self.ends[wait.waiter.0], self.signals[wait.stream.0]);
        self.waits.push(wait);
        Ok(())
    }
}

struct Model {
    order: Order,
    streams: Streams,
    log: Vec<(Access, StreamId, Ticket)>,
}

impl Model {
    fn new() -> Self {
        let mut order = Order::default();
        (0..STREAMS).for_each(|_| _ = order.streams.add());
        let clocks = vec![[0; STREAMS]; STREAMS];
        Self { order, streams: Streams { ends: clocks.clone(), signals: clocks, waits: Vec::new() }, log: Vec::new() }
    }

    fn note(&mut self, stream: StreamId, access: Access) {
        let ticket = self.order.streams.head(stream).ticket;
        self.streams.ends[stream.0][stream.0] = ticket;
        self.log.push((access, stream, ticket));
    }

    fn allocate(&mut self, stream: StreamId, size: u64) -> AllocationId {
        let allocation = self.order.allocate(stream, 0..size);
        self.note(stream, Access { allocation, bytes: 0..size, writes: true });
        allocation
    }

    fn access(&mut self, stream: StreamId, allocation: AllocationId, bytes: Range<u64>, writes: bool) {
        let access = Access { allocation, bytes, writes };
        self.order.admit(stream, std::slice::from_ref(&access), |wait| self.streams.wait(wait)).unwrap();
        for (earlier, other, ticket) in &self.log {
            let overlap = earlier.bytes.start < access.bytes.end && access.bytes.start < earlier.bytes.end;
            if earlier.allocation == allocation && overlap && (earlier.writes || writes) {
                assert!(self.streams.ends[stream.0][other.0] >= *ticket, "{access:?} may overtake {earlier:?}");
            }
        }
        self.note(stream, access);
    }

    fn release(&mut self, allocation: AllocationId) -> StreamId {
        let stream = self.order.release(allocation, |wait| self.streams.wait(wait)).unwrap();
        self.streams.ends[stream.0][stream.0] = self.order.streams.head(stream).ticket;
        for (access, other, ticket) in self.log.extract_if(.., |entry| entry.0.allocation == allocation) {
            assert!(self.streams.ends[stream.0][other.0] >= ticket, "freed during {access:?}");
        }
        stream
    }

    /// All that a wait for `mark` covers for the first time, as each stream's number and last ticket.
    fn cover(&mut self, mark: Mark) -> Vec<(usize, Ticket)> {
        let mut reached = std::collections::BTreeMap::new();
        self.order.streams.cover(mark, |mark| _ = reached.insert(mark.stream.0, mark.ticket));
        reached.into_iter().collect()
    }

    fn synchronize(&mut self, stream: StreamId) {
        let end = self.streams.ends[stream.0];
        self.order.streams.cover(self.order.streams.head(stream), |mark| {
            assert!(
                mark.stream == StreamId::CLEANUP || mark.ticket <= end[mark.stream.0],
                "{mark:?} may still be running"
            );
        });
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
        // So many streams make the cleanup stream stand in for some.
        let streams = if seed > 6 { STREAMS as u64 - 1 } else { 4 };
        let mut model = Model::new();
        let mut allocations = [(); 2].map(|()| model.allocate(StreamId::DEFAULT, 2000));
        for _ in 0..2500 {
            let (stream, which) = (StreamId(1 + below(streams) as usize), below(2) as usize);
            match below(500) {
                0 => {
                    model.release(allocations[which]);
                    allocations[which] = model.allocate(stream, 2000);
                }
                1..=8 => model.synchronize(stream),
                9..=16 => {
                    let other = 1 + below(streams) as usize;
                    let (mark, end) = (model.order.streams.head(StreamId(other)), model.streams.ends[other]);
                    model.order.streams.follow(stream, mark);
                    model.streams.ends[stream.0][stream.0] = model.order.streams.head(stream).ticket;
                    join(&mut model.streams.ends[stream.0], end);
                }
                _ => {
                    let start = below(1400);
                    model.access(stream, allocations[which], start..start + 1 + below(width), below(2) == 0);
                }
            }
        }
    }
}

#[test]
fn one_stream_needs_no_waits() {
    let mut model = Model::new();
    let buffer = model.allocate(StreamId::DEFAULT, 1000);
    (0..500).for_each(|i| model.access(StreamId::DEFAULT, buffer, i..i + 9, i % 3 == 0));
    assert_eq!(model.release(buffer), StreamId::DEFAULT);
    assert_eq!(model.streams.waits, []);
}

#[test]
fn readers_and_separate_chunks_overlap() {
    let mut model = Model::new();
    let [input, output] = [(); 2].map(|()| model.allocate(StreamId::DEFAULT, 1000));
    model.synchronize(StreamId::DEFAULT);
    for chunk in 0..1000 {
        let stream = StreamId(1 + chunk as usize % 3);
        model.access(stream, input, 0..1000, false);
        model.access(stream, output, chunk..chunk + 1, true);
    }
    assert_eq!(model.streams.waits, []);
    assert_eq!(model.release(input), StreamId::CLEANUP, "no reader should wait for the others");
}

#[test]
fn a_signal_is_shared_and_waited_for_once() {
    let mut model = Model::new();
    let buffer = model.allocate(StreamId(1), 8);
    [2, 3, 2, 3].into_iter().for_each(|stream| model.access(StreamId(stream), buffer, 0..8, false));
    let wait = |waiter, signal| Wait { waiter: StreamId(waiter), stream: StreamId(1), signal };
    assert_eq!(model.streams.waits, [wait(2, true), wait(3, false)]);
}

#[test]
fn a_late_signal_adds_no_dependency() {
    let mut model = Model::new();
    let [first, _later] = [(); 2].map(|()| model.allocate(StreamId(1), 8));
    model.access(StreamId(2), first, 0..8, false);
    assert_eq!(model.cover(model.order.streams.head(StreamId(2))), [(1, 1), (2, 3)]);
}

#[test]
fn a_wait_covers_what_its_operation_depends_on_and_nothing_later() {
    let mut model = Model::new();
    let [input, other] = [1, 2].map(|stream| model.allocate(StreamId(stream), 8));
    [3, 3, 4, 3, 3].into_iter().for_each(|stream| model.access(StreamId(stream), input, 0..8, false));
    model.access(StreamId(3), other, 0..8, false);
    assert_eq!(model.order.allocations[input.0].marks().count(), 3);
    let marks = model.order.last_conflicts(&Access { allocation: input, bytes: 0..8, writes: true });
    assert_eq!(model.cover(*marks.iter().find(|mark| mark.stream == StreamId(3)).unwrap()), [(1, 1), (3, 7)]);
    assert_eq!(model.cover(model.order.streams.head(StreamId(3))), [(2, 2), (3, 8)]);
}

#[test]
fn unwaited_work_takes_bounded_memory() {
    let Model { mut order, .. } = Model::new();
    let [sliced, shared] = [(); 2].map(|()| order.allocate(StreamId::DEFAULT, 0..20_000));
    for i in 0..20_000 {
        let slice = Access { allocation: sliced, bytes: i..i + 1, writes: i % 3 == 0 };
        let whole = Access { allocation: shared, bytes: 0..8, writes: true };
        order.admit(StreamId(1 + i as usize % 4), &[slice, whole], |_| Ok(())).unwrap();
        assert!(order.allocations[0].marks().count() <= CAPACITY && order.streams.dependency_count() < 1000);
    }
}

/// Admitting scans the histories, waiting visits the dependencies, and the rest of the work is in the waits.
#[test]
fn each_of_many_streams_on_one_buffer_costs_the_same() {
    const COUNT: u64 = 5000;
    type Use = fn(u64) -> (Range<u64>, bool);
    let uses: [Use; 3] = [|_| (0..8, true), |_| (0..8, false), |i| (i..i + 1, true)];
    for use_of in uses {
        let (Model { mut order, .. }, mut waits, mut visits) = (Model::new(), 0, 0);
        let allocation = order.allocate(StreamId::DEFAULT, 0..COUNT);
        let mut marks = Vec::new();
        for (bytes, writes) in (0..COUNT).map(use_of).chain([(0..COUNT, true)]) {
            let stream = order.streams.add();
            let count = |_| {
                waits += 1;
                Ok(())
            };
            marks.push(order.admit(stream, &[Access { allocation, bytes, writes }], count).unwrap());
            assert!(order.allocations[0].marks().count() <= CAPACITY);
        }
        assert!(waits < 3 * COUNT && order.streams.dependency_count() < 3 * COUNT as usize, "{waits} waits");
        marks.iter().rev().for_each(|&mark| order.streams.cover(mark, |_| visits += 1));
        assert!(visits < 2 * COUNT && order.streams.all_busy().is_empty(), "{visits} visits");
    }
}
