//! The parameters of the CUDA function: their order, where each comes from, and the bytes that they take.
//!
//! The validator, the emitted signature and the packed bytes all come from this one list.

use super::{EncodedMap, SharedOffset, shared_offsets};
use crate::analysis::bindings::{Binding, Bindings};
use crate::ir::{Kernel, MAX_ALIGN, Operand, RegionId, Value, walk};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    pub slots: Vec<Slot>,
    /// The end of the last slot.
    pub bytes: u64,
    /// How many words a launch supplies.
    pub words: usize,
    /// How many views a launch supplies.
    pub views: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub source: Source,
    pub offset: u64,
    pub size: u64,
}

/// Where a parameter's value comes from. `word` and `view` are indices into a request's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Scalar {
        value: Value,
        word: usize,
    },
    /// Takes words from `word` on. An array of size zero has no slot.
    Array {
        region: RegionId,
        word: usize,
    },
    Address {
        region: RegionId,
        view: usize,
    },
    Len {
        value: Value,
        region: RegionId,
        view: usize,
    },
    /// A `u32`: the offset of entry `index` of the shared layout.
    SharedOffset {
        region: RegionId,
        index: usize,
    },
    /// A `CUtensorMap`, by its number among the kernel's.
    TensorMap(usize),
    /// Two `u64`s: the address of the fault record, and the launch's tag. It comes last.
    Fault,
}

impl Parameters {
    pub fn new(kernel: &Kernel) -> Self {
        let bindings = Bindings::new(kernel);
        let mut list = Self { slots: Vec::new(), bytes: 0, words: bindings.words, views: bindings.views.len() };
        let size = |value: Value| kernel[value].ty.size();
        for binding in bindings.list {
            match binding {
                Binding::Scalar { value, word } => list.push(Source::Scalar { value, word }, size(value), size(value)),
                Binding::Array { region, word } => {
                    let layout = &kernel[region].layout;
                    if layout.size() > 0 {
                        list.push(Source::Array { region, word }, layout.size(), layout.align().min(MAX_ALIGN));
                    }
                }
                Binding::Entry { .. } => {}
                Binding::View { region, len, view } => {
                    list.push(Source::Address { region, view }, 8, 8);
                    len.into_iter()
                        .for_each(|value| list.push(Source::Len { value, region, view }, size(value), size(value)));
                }
            }
        }
        for (index, (region, offset)) in shared_offsets(kernel).into_iter().enumerate() {
            if offset == SharedOffset::Passed {
                list.push(Source::SharedOffset { region, index }, 4, 4);
            }
        }
        for index in 0..kernel.tensor_maps().len() {
            list.push(Source::TensorMap(index), size_of::<EncodedMap>() as u64, align_of::<EncodedMap>() as u64);
        }
        list.push(Source::Fault, 16, 8);
        list
    }

    /// Drops the numbers and lengths that `kernel` does not use, since each parameter adds to the cost of a launch.
    /// The offsets of the rest no longer say where the GPU finds them.
    pub fn drop_unused(&mut self, kernel: &Kernel, reports: bool) {
        let mut operands = Vec::new();
        walk(&kernel.body, &mut |stmt| stmt.kind.push_operands(&mut operands));
        self.slots.retain(|slot| match slot.source {
            Source::Scalar { value, .. } | Source::Len { value, .. } => operands.contains(&Operand::Value(value)),
            Source::Fault => reports,
            _ => true,
        });
    }

    fn push(&mut self, source: Source, size: u64, align: u64) {
        let offset = self.bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        self.slots.push(Slot { source, offset, size });
        self.bytes = offset.saturating_add(size);
    }
}
