//! Random programs on the public API. Under every schedule, each must do what the sequential [`Model`] does, and give
//! the back end no unordered conflict.

mod model;

use std::thread;

use self::model::{Action, Kernel, Model, Moment, Span};
use super::Random;
use super::deferred::{Deferred, Schedule};
use super::kernels::{mix, mix_and_assert, mix_and_print, take_shown};
use crate::{
    AsView, AsViewMut, Buffer, Device, Event, Graph, ManagedBuffer, PinnedBuffer, ReadGuard, Result, Stream, View,
    ViewMut, WriteGuard,
};

const PROGRAMS: u64 = 150;
const STEPS: usize = 120;
const STREAMS: usize = 4;
const BUFFERS: usize = 4;
/// The elements of a buffer: so few that views often overlap.
const LEN: usize = 6;

enum AnyBuffer {
    Device(Buffer<u32>),
    Pinned(PinnedBuffer<u32>),
    Managed(ManagedBuffer<u32>),
}

impl AnyBuffer {
    fn view(&self, Span { range, .. }: &Span) -> View<'_, u32> {
        match self {
            Self::Device(buffer) => buffer.slice(range.clone()),
            Self::Pinned(buffer) => buffer.slice(range.clone()),
            Self::Managed(buffer) => buffer.slice(range.clone()),
        }
    }

    fn view_mut(&mut self, Span { range, .. }: &Span) -> ViewMut<'_, u32> {
        match self {
            Self::Device(buffer) => buffer.slice_mut(range.clone()),
            Self::Pinned(buffer) => buffer.slice_mut(range.clone()),
            Self::Managed(buffer) => buffer.slice_mut(range.clone()),
        }
    }

    fn read(&self, Span { range, .. }: &Span) -> Option<Result<ReadGuard<'_, u32>>> {
        match self {
            Self::Device(_) => None,
            Self::Pinned(buffer) => Some(buffer.read(range.clone())),
            Self::Managed(buffer) => Some(buffer.read(range.clone())),
        }
    }

    fn write(&mut self, Span { range, .. }: &Span) -> Option<Result<WriteGuard<'_, u32>>> {
        match self {
            Self::Device(_) => None,
            Self::Pinned(buffer) => Some(buffer.write(range.clone())),
            Self::Managed(buffer) => Some(buffer.write(range.clone())),
        }
    }
}

/// A program that is made up as it runs. Its streams and buffers are paired with their numbers in the model.
struct Program {
    random: Random,
    model: Model,
    device: Device,
    backend: Deferred,
    streams: Vec<(usize, Stream)>,
    buffers: Vec<(usize, AnyBuffer)>,
    events: Vec<(Moment, Event)>,
    graphs: Vec<(Vec<Action>, Graph)>,
    /// The last number that was given to a stream, a launch or a value.
    numbers: u32,
}

impl Program {
    fn new(seed: u64, schedule: Schedule) -> Result<Self> {
        let (device, backend) = Deferred::device(schedule);
        let (streams, random) = (vec![(0, device.default_stream())], Random(seed));
        let (model, buffers, events, graphs) = Default::default();
        let mut program = Self { random, model, device, backend, streams, buffers, events, graphs, numbers: 0 };
        (1..STREAMS).try_for_each(|_| program.add_stream())?;
        (0..BUFFERS).try_for_each(|_| program.add_buffer())?;
        Ok(program)
    }

    fn step(&mut self) -> Result<()> {
        let (number, stream) = self.any_stream();
        match self.random.below(40) {
            0..18 => {
                let action = self.any_action(!self.model.has_fault());
                self.issue(&stream, &action)?;
                self.model.run(number, &action);
            }
            18..20 => self.capture(&stream)?,
            20..24 if !self.graphs.is_empty() => {
                let (actions, graph) = &self.graphs[self.random.below(self.graphs.len())];
                if !(self.model.has_fault() && actions.iter().any(Action::faults)) {
                    stream.replay(graph)?;
                    actions.iter().for_each(|action| self.model.run(number, action));
                }
            }
            24..26 => {
                self.events.push((self.model.now(number), stream.record()?));
                self.events.drain(..self.events.len().saturating_sub(3));
            }
            26..28 if !self.events.is_empty() => stream.wait(&self.events[self.random.below(self.events.len())].1)?,
            28 if !self.events.is_empty() => {
                let (point, event) = &self.events[self.random.below(self.events.len())];
                self.waited(Some(*point), event.synchronize());
            }
            29 => self.waited(Some(self.model.now(number)), stream.synchronize()),
            30 if self.random.below(3) == 0 => self.waited(None, self.device.synchronize()),
            31 => {
                let (span, value) = (self.any_span(), self.next_number());
                stream
                    .upload_into(&vec![value; span.range.len()], &mut find(&mut self.buffers, &span).view_mut(&span))?;
                self.model.fill(&span, value);
            }
            32..34 => {
                let span = self.any_span();
                self.download(number, &stream, &span);
            }
            34..37 => self.guard(),
            37..39 => {
                self.buffers.swap_remove(self.random.below(BUFFERS));
                self.add_buffer()?;
            }
            39 if number != 0 => {
                drop(stream);
                self.streams.retain(|&(other, _)| other != number);
                self.add_stream()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads every buffer, and then drops everything.
    fn finish(mut self) {
        for buffer in Vec::from_iter(self.buffers.iter().map(|&(buffer, _)| buffer)) {
            let (number, stream) = self.any_stream();
            self.download(number, &stream, &Span { buffer, range: 0..LEN });
        }
        self.waited(None, self.device.synchronize());
        let backend = self.backend.clone();
        drop(self);
        backend.assert_wound_up();
    }

    fn add_stream(&mut self) -> Result<()> {
        let number = self.next_number() as usize;
        self.streams.push((number, self.device.new_stream()?));
        Ok(())
    }

    fn add_buffer(&mut self) -> Result<()> {
        let buffer = match self.random.below(5) {
            0 => AnyBuffer::Pinned(self.device.pinned(LEN)?),
            1 => AnyBuffer::Managed(self.device.managed(LEN)?),
            2 => AnyBuffer::Device(self.any_stream().1.upload(&[0; LEN])?),
            _ => AnyBuffer::Device(self.any_stream().1.zeros(LEN)?),
        };
        self.buffers.push((self.model.add_buffer(LEN), buffer));
        Ok(())
    }

    fn capture(&mut self, stream: &Stream) -> Result<()> {
        let actions: Vec<_> = (0..1 + self.random.below(3)).map(|index| self.any_action(index == 0)).collect();
        let graph = stream.capture(|recorder| actions.iter().try_for_each(|action| self.issue(recorder, action)))?;
        self.graphs.push((actions, graph));
        self.graphs.drain(..self.graphs.len().saturating_sub(2));
        Ok(())
    }

    fn issue(&mut self, stream: &Stream, action: &Action) -> Result<()> {
        match *action {
            Action::Fill { ref to, value } => stream.fill(&mut find(&mut self.buffers, to).view_mut(to), value),
            Action::Copy { ref from, ref to } => {
                let (from, mut to) = self.views(from, to);
                stream.copy(&from, &mut to)
            }
            Action::Launch { kernel, ref from, ref to, number } => {
                let (from, mut to) = self.views(from, to);
                let call = match kernel {
                    Kernel::Plain => mix(&from, &mut to, number),
                    Kernel::Asserting { holds } => mix_and_assert(&from, &mut to, number, holds),
                    Kernel::Printing => mix_and_print(&from, &mut to, number),
                };
                stream.launch(1, 1, call)
            }
        }
    }

    fn waited(&mut self, point: Option<Moment>, result: Result<()>) {
        self.model.show(&take_shown());
        self.model.waited(point, result);
    }

    fn download(&mut self, number: usize, stream: &Stream, span: &Span) {
        let mut values = vec![0; span.range.len()];
        let result = stream.download_into(&find(&mut self.buffers, span).view(span), &mut values);
        self.model.show(&take_shown());
        if !self.model.read(span, Some(self.model.now(number)), result) {
            assert_eq!(values, self.model.values(span));
        }
    }

    /// Reads a span on the host, and perhaps changes it, if the host can see it.
    fn guard(&mut self) {
        let (span, value, writes) = (self.any_span(), self.next_number(), self.random.below(2) == 0);
        let (buffer, expected) = (find(&mut self.buffers, &span), self.model.values(&span));
        let check = |elements: &[u32]| {
            self.backend.use_on_host(elements, writes);
            self.backend.assert_no_mistakes();
            assert_eq!(elements, expected);
        };
        let change = |mut guard: WriteGuard<'_, u32>| {
            check(&guard);
            guard.fill(value);
        };
        let result = if writes {
            buffer.write(&span).map(|guard| guard.map(change))
        } else {
            buffer.read(&span).map(|guard| guard.map(|guard| check(&guard)))
        };
        let Some(result) = result else { return };
        self.model.show(&take_shown());
        if !self.model.read(&span, None, result) && writes {
            self.model.fill(&span, value);
        }
    }

    fn any_action(&mut self, may_fault: bool) -> Action {
        let (to, number) = (self.any_span(), self.next_number());
        let others: Vec<_> = self.buffers.iter().map(|&(other, _)| other).filter(|&other| other != to.buffer).collect();
        let start = self.random.below(LEN - to.range.len() + 1);
        let from = Span { buffer: others[self.random.below(others.len())], range: start..start + to.range.len() };
        let kernel = match self.random.below(12) {
            0..2 => return Action::Fill { to, value: number },
            2..5 => return Action::Copy { from, to },
            5..7 => Kernel::Plain,
            7..9 => Kernel::Printing,
            choice => Kernel::Asserting { holds: !may_fault || choice != 9 },
        };
        Action::Launch { kernel, from, to, number }
    }

    fn any_stream(&mut self) -> (usize, Stream) {
        self.streams[self.random.below(STREAMS)].clone()
    }

    fn any_span(&mut self) -> Span {
        let (buffer, start) = (self.buffers[self.random.below(BUFFERS)].0, self.random.below(LEN));
        Span { buffer, range: start..start + 1 + self.random.below(LEN - start) }
    }

    fn next_number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    /// The two spans are of different buffers.
    fn views(&mut self, from: &Span, to: &Span) -> (View<'_, u32>, ViewMut<'_, u32>) {
        let positions = [from, to].map(|span| position(&self.buffers, span));
        let [(_, source), (_, destination)] = self.buffers.get_disjoint_mut(positions).unwrap();
        (source.view(from), destination.view_mut(to))
    }
}

fn position(buffers: &[(usize, AnyBuffer)], span: &Span) -> usize {
    buffers.iter().position(|&(number, _)| number == span.buffer).expect("spans are of live buffers")
}

fn find<'a>(buffers: &'a mut [(usize, AnyBuffer)], span: &Span) -> &'a mut AnyBuffer {
    &mut buffers[position(buffers, span)].1
}

/// Says which program failed.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in the program with seed {}", self.0);
        }
    }
}

fn run_programs(schedule: impl Fn(u64) -> Schedule) -> Result<()> {
    for seed in (0..PROGRAMS).map(Seed) {
        let mut program = Program::new(seed.0, schedule(seed.0))?;
        for _ in 0..STEPS {
            program.step()?;
            program.backend.assert_no_mistakes();
        }
        program.finish();
    }
    Ok(())
}

#[test]
fn random_programs_are_sequential_when_work_runs_as_late_as_it_can() -> Result<()> {
    run_programs(|_| Schedule::Laziest)
}

#[test]
fn random_programs_are_sequential_when_work_runs_in_random_orders() -> Result<()> {
    run_programs(|seed| Schedule::Random(Random(!seed)))
}
