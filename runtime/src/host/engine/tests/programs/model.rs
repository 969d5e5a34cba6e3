//! What a program means if each operation finishes before the next is issued: its data, its output and its fault.
//!
//! A program has at most one fault that it has not been given, so the model need not know how faults are merged.

use std::ops::Range;

use super::super::kernels::mixed;
use crate::Result;

/// Elements of a buffer, by the buffer's number.
#[derive(Clone, Debug)]
pub struct Span {
    pub buffer: usize,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    Plain,
    Asserting { holds: bool },
    Printing,
}

/// What a stream can queue, and a graph can hold.
#[derive(Clone, Debug)]
pub enum Action {
    Fill { to: Span, value: u32 },
    Copy { from: Span, to: Span },
    Launch { kernel: Kernel, from: Span, to: Span, number: u32 },
}

impl Action {
    pub fn faults(&self) -> bool {
        matches!(self, Self::Launch { kernel: Kernel::Asserting { holds: false }, .. })
    }
}

/// A stream, by a number that no other ever has, and how many actions the whole program had issued.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub stream: usize,
    time: usize,
}

impl Moment {
    fn covers(self, earlier: Self) -> bool {
        self.stream == earlier.stream && earlier.time <= self.time
    }
}

#[derive(Clone, Copy, Default)]
struct Element {
    value: u32,
    /// The last faulting launch whose output flowed here.
    spoiled_by: Option<Moment>,
    /// The launch that computed the value.
    writer: Option<Moment>,
}

#[derive(Default)]
pub struct Model {
    buffers: Vec<Vec<Element>>,
    time: usize,
    /// The launch whose fault has not come back yet.
    fault: Option<Moment>,
    /// The numbers of the lines that have not been shown, oldest first.
    unshown: Vec<(Moment, u32)>,
}

impl Model {
    /// Gives the number of a new buffer of zeros.
    pub fn add_buffer(&mut self, len: usize) -> usize {
        self.buffers.push(vec![Element::default(); len]);
        self.buffers.len() - 1
    }

    pub fn now(&self, stream: usize) -> Moment {
        Moment { stream, time: self.time }
    }

    pub fn has_fault(&self) -> bool {
        self.fault.is_some()
    }

    pub fn values(&mut self, span: &Span) -> Vec<u32> {
        self.elements(span).iter().map(|element| element.value).collect()
    }

    /// A write by the host.
    pub fn fill(&mut self, span: &Span, value: u32) {
        self.elements(span).fill(Element { value, ..Element::default() });
    }

    pub fn run(&mut self, stream: usize, action: &Action) {
        self.time += 1;
        let now = self.now(stream);
        match action {
            Action::Fill { to, value } => self.fill(to, *value),
            Action::Copy { from, to } => {
                let from = self.elements(from).to_vec();
                self.elements(to).copy_from_slice(&from);
            }
            &Action::Launch { kernel, ref from, ref to, number } => {
                let is_spoiled = action.faults() || self.is_spoiled(from) || self.is_spoiled(to);
                self.fault = self.fault.or(action.faults().then_some(now));
                let (spoiled_by, inputs) = (self.fault.filter(|_| is_spoiled), self.values(from));
                for (element, input) in self.elements(to).iter_mut().zip(inputs) {
                    *element = Element { value: mixed(element.value, input, number), spoiled_by, writer: Some(now) };
                }
                self.unshown.extend((kernel == Kernel::Printing).then_some((now, number)));
            }
        }
    }

    /// Takes the lines that one call has shown. Each must be new, and they must be in the order of their launches.
    pub fn show(&mut self, lines: &[u32]) {
        let mut next = 0;
        for &line in lines {
            let found = self.unshown[next..].iter().position(|&(_, number)| number == line);
            next += found.unwrap_or_else(|| panic!("line {line} of {lines:?} is repeated or out of order"));
            self.unshown.remove(next);
        }
    }

    /// Checks the end of a wait for `point`, or without one for the whole device.
    pub fn waited(&mut self, point: Option<Moment>, result: Result<()>) {
        let covers = |launch: Moment| point.is_none_or(|point| point.covers(launch));
        self.assert_shown(covers);
        assert_eq!(is_fault(result), self.fault.take_if(|launch| covers(*launch)).is_some(), "whether a fault is due");
    }

    /// Checks the end of a read of `span` that also waited for `point`, and says whether it gave a fault.
    ///
    /// The engine follows faults by whole views and graphs, so it may find one where the model does not.
    pub fn read(&mut self, span: &Span, point: Option<Moment>, result: Result<()>) -> bool {
        let covers = |launch: Moment| point.is_some_and(|point| point.covers(launch));
        let writers: Vec<_> = self.elements(span).iter().filter_map(|element| element.writer).collect();
        self.assert_shown(|launch| covers(launch) || writers.contains(&launch));
        let (is_due, faulted) = (self.fault.is_some_and(covers) || self.is_spoiled(span), is_fault(result));
        if faulted {
            assert!(self.fault.take().is_some(), "a read gave a fault, and there is none");
        } else {
            assert!(!is_due, "a read missed a fault");
        }
        faulted
    }

    fn assert_shown(&self, is_due: impl Fn(Moment) -> bool) {
        assert_eq!(self.unshown.iter().find(|&&(launch, _)| is_due(launch)), None, "a line was not shown");
    }

    fn is_spoiled(&mut self, span: &Span) -> bool {
        let fault = self.fault;
        fault.is_some() && self.elements(span).iter().any(|element| element.spoiled_by == fault)
    }

    fn elements(&mut self, span: &Span) -> &mut [Element] {
        &mut self.buffers[span.buffer][span.range.clone()]
    }
}

fn is_fault(result: Result<()>) -> bool {
    result.inspect_err(|error| assert!(error.fault().is_some(), "not a fault: {error}")).is_err()
}
