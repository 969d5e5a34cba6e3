//! Works out [`Formula`]s at launch.
//!
//! The arithmetic is the kernel's own, wrapping included, so a shared array has exactly the length that the kernel
//! checks its indices against.

use std::collections::HashMap;

use super::Request;
use crate::ir::{Binary, Formula, Kernel, Param, Scalar, Unary, Value, eval};

/// Formulas flattened into steps, so that a part which several share is worked out once.
#[derive(Default)]
pub(super) struct Formulas {
    steps: Vec<(Scalar, Step)>,
    /// The step of each formula added so far, by its address.
    seen: HashMap<usize, usize>,
}

/// Operands are the indices of earlier steps.
#[derive(Clone, Copy)]
enum Step {
    Const(u64),
    Word(usize),
    Len(usize),
    BlockDim(usize),
    GridDim(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
    Cast(usize),
}

impl Formulas {
    /// Adds one of `kernel`'s formulas, and gives the index of its result.
    pub fn add(&mut self, kernel: &Kernel, formula: &Formula) -> usize {
        let address = std::ptr::from_ref(formula) as usize;
        if let Some(&index) = self.seen.get(&address) {
            return index;
        }
        let step = match formula {
            Formula::Const(constant) => (constant.ty, Step::Const(constant.word)),
            Formula::Param(value) => (kernel[*value].ty, parameter(kernel, *value)),
            Formula::BlockDim(axis) => (Scalar::U64, Step::BlockDim(*axis as usize)),
            Formula::GridDim(axis) => (Scalar::U64, Step::GridDim(*axis as usize)),
            Formula::Unary(op, a) => {
                let a = self.add(kernel, a);
                (op.result(self.steps[a].0), Step::Unary(*op, a))
            }
            Formula::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|part| self.add(kernel, part));
                (op.result(self.steps[a].0), Step::Binary(*op, a, b))
            }
            Formula::Select(cond, a, b) => {
                let [cond, a, b] = [cond, a, b].map(|part| self.add(kernel, part));
                (self.steps[a].0, Step::Select(cond, a, b))
            }
            Formula::Cast(to, a) => (*to, Step::Cast(self.add(kernel, a))),
        };
        self.steps.push(step);
        self.seen.insert(address, self.steps.len() - 1);
        self.steps.len() - 1
    }

    /// Calls `then` with every step's result. One that divides by zero is `None`: no thread gets as far as using it.
    pub fn evaluate<R>(&self, request: &Request<'_>, then: impl FnOnce(&[Option<u64>]) -> R) -> R {
        let (mut few, mut many) = ([None; 24], Vec::new());
        let results = few.get_mut(..self.steps.len()).unwrap_or_else(|| {
            many.resize(self.steps.len(), None);
            &mut many
        });
        for index in 0..self.steps.len() {
            results[index] = self.step(index, request, results);
        }
        then(results)
    }

    fn step(&self, index: usize, request: &Request<'_>, results: &[Option<u64>]) -> Option<u64> {
        let ty = |index: usize| self.steps[index].0;
        match self.steps[index].1 {
            Step::Const(word) => Some(word),
            Step::Word(word) => Some(request.words[word]),
            Step::Len(view) => Some(request.views[view].len),
            Step::BlockDim(axis) => Some(request.block[axis] as u64),
            Step::GridDim(axis) => Some(request.grid[axis] as u64),
            Step::Unary(op, a) => Some(eval::unary(op, ty(a), results[a]?)),
            Step::Binary(op, a, b) => eval::binary(op, ty(a), results[a]?, results[b]?),
            Step::Select(cond, a, b) => results[if results[cond]? != 0 { a } else { b }],
            Step::Cast(a) => Some(eval::cast(ty(a), ty(index), results[a]?)),
        }
    }
}

fn parameter(kernel: &Kernel, value: Value) -> Step {
    let (mut word, mut view) = (0usize, 0);
    for param in &kernel.params {
        match *param {
            Param::Scalar(scalar) if scalar == value => return Step::Word(word),
            Param::Slice { len, .. } if len == value => return Step::Len(view),
            Param::Scalar(_) => word = word.saturating_add(1),
            Param::Array(region) => word = word.saturating_add(kernel[region].layout.scalar_count() as usize),
            Param::Slice { .. } | Param::Single(_) => view += 1,
        }
    }
    unreachable!("a formula names {value:?}, which is not a parameter")
}
