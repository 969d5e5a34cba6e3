//! The state of one pass over a kernel: what is known of each value, and of each cell on each path.

use std::collections::{BTreeMap, BTreeSet};

use super::budget::{Budget, Work};
use super::claims::Claim;
use super::constraints::{Constraints, Effort, Path};
use super::ending::Choice;
use super::form::{Form, Symbol};
use super::loops::Guesses;
use super::truth::Truth;
use super::{Prover, Verdict};
use crate::analysis::interval::Range;
use crate::ir::{Cell, Const, Label, Operand, Scalar, SiteId, Value};
use crate::request::Request;

/// What is known of a value. This never changes, so it stays true of a value from an earlier pass of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Nothing,
    Constant(Const),
    /// An index into [`AbstractInterpreter::numbers`].
    Number(u32),
    /// An index into [`AbstractInterpreter::truths`].
    Truth(u32),
    /// A pointer with at least this many low bits zero.
    Aligned(u32),
}

/// An integer that equals `form`, and lies in `range`.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub form: Form,
    pub range: Range,
}

impl Number {
    pub const fn constant(value: i128) -> Self {
        Self { form: Form::constant(value), range: Range::only(value) }
    }
}

pub struct Stored {
    pub number: Number,
    /// Set if the value may have wrapped. It is then this symbol, wherever `number.form` is not known to lie in
    /// `number.range`, which is the whole of its type.
    pub wrapped: Option<Symbol>,
}

/// A place in the kernel, as reached by one path or by several that have joined.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub path: Path,
    /// One more than the index of the latest [`Assignment`], or 0.
    pub cells: u32,
}

pub struct Assignment {
    pub before: u32,
    pub cell: Cell,
    pub known: Known,
}

/// A jump whose target has not been reached yet.
pub struct Jump {
    pub label: Label,
    pub repeats: bool,
    pub state: State,
}

/// What a pass saw of the checks that it could not prove.
#[derive(Default)]
pub struct Notes {
    /// The range of each number that the check's message shows.
    pub operands: BTreeMap<SiteId, Vec<Range>>,
    pub wrapping: BTreeSet<Value>,
}

/// The launches that an analysis speaks for.
#[derive(Clone, Copy)]
pub enum Launches<'a> {
    One(&'a Request<'a>),
    /// Those with this block, whatever their grid and arguments.
    All([usize; 3]),
}

impl Launches<'_> {
    pub fn block(self) -> [usize; 3] {
        match self {
            Self::One(request) => request.config.block,
            Self::All(block) => block,
        }
    }
}

pub struct AbstractInterpreter<'a> {
    pub prover: &'a Prover,
    pub launches: Launches<'a>,
    /// Whether the buffers of wide accesses are.
    pub is_aligned: bool,
    pub budget: &'a Budget,
    pub guesses: Guesses,
    /// How many more passes of loops may be followed one by one.
    pub unrolling: u32,
    pub verdict: Verdict,
    /// What `verdict` has lost, in order, so that a loop can be followed again.
    pub refuted: Vec<Claim>,
    /// Nothing that is yet to be followed can change the claims before this one.
    pub settled: Claim,
    /// How many of the enclosing loops may be followed again, which keeps the claims in them from being settled.
    pub open_loops: u32,
    pub notes: Option<Notes>,
    pub constraints: Constraints<'a>,
    /// By slot of the outline, an index into `values`. It is narrow since all of it is cleared, whatever the budget.
    pub places: Vec<u32>,
    /// The first is `Nothing`.
    pub values: Vec<Known>,
    pub numbers: Vec<Stored>,
    pub truths: Vec<Truth>,
    pub assignments: Vec<Assignment>,
    pub jumps: Vec<Jump>,
    pub divisions: Vec<super::arithmetic::Division>,
    /// By rising number.
    pub choices: Vec<Choice>,
}

impl AbstractInterpreter<'_> {
    pub fn known(&self, operand: Operand) -> Known {
        match operand {
            Operand::Value(value) => self.values[self.place(value) as usize],
            Operand::Const(constant) => Known::Constant(constant),
        }
    }

    /// Tells one definition of a value from any other, even from one of the same value on another pass.
    pub fn place(&self, value: Value) -> u32 {
        self.places[self.prover.outline.slot(value)]
    }

    pub fn learn(&mut self, value: Value, known: Known) {
        self.places[self.prover.outline.slot(value)] = self.values.len() as u32;
        self.values.push(known);
    }

    pub fn refute(&mut self, claim: Claim) {
        if self.verdict.upholds(claim) {
            self.verdict.refute(claim);
            self.refuted.push(claim);
        }
    }

    pub fn keep(&mut self, number: Number) -> Known {
        self.store(Stored { number, wrapped: None })
    }

    pub fn store(&mut self, stored: Stored) -> Known {
        self.budget.spend(Work::Form, 2);
        self.numbers.push(stored);
        Known::Number(self.numbers.len() as u32 - 1)
    }

    /// A new unknown in `range`, which lies within a type.
    pub fn fresh(&mut self, range: Range) -> Number {
        match range.single() {
            Some(value) => Number::constant(value),
            None => Number { form: Form::term(1, self.constraints.symbol(range), 0), range },
        }
    }

    /// Any value of `ty`.
    pub fn anything(&mut self, ty: Scalar) -> Known {
        if !ty.is_integer() {
            return Known::Nothing;
        }
        let number = self.fresh(Range::whole(ty));
        self.keep(number)
    }

    /// An integer of type `ty`, as it can be described on `path`.
    pub fn resolve(&mut self, path: Path, known: Known, ty: Scalar) -> Number {
        match known {
            Known::Constant(constant) => Number::constant(constant.ty.integer(constant.word)),
            Known::Number(index) => match &self.numbers[index as usize] {
                Stored { number, wrapped: None } => *number,
                Stored { number, wrapped: Some(symbol) } => match self.within(path, &number.form, number.range) {
                    Some(range) => Number { range, ..*number },
                    None => Number { form: Form::term(1, *symbol, 0), ..*number },
                },
            },
            _ => self.fresh(Range::whole(ty)),
        }
    }

    pub fn number(&mut self, path: Path, operand: Operand) -> Number {
        self.resolve(path, self.known(operand), self.prover.kernel.type_of(operand))
    }

    /// A range for `form`, if it can be shown to lie in `wanted`.
    pub fn within(&self, path: Path, form: &Form, wanted: Range) -> Option<Range> {
        let low =
            Some(self.constraints.lowest(path, form, wanted.low, Effort::Quick)).filter(|&low| low >= wanted.low)?;
        let high = self.constraints.highest(path, form, wanted.high, Effort::Quick);
        (high <= wanted.high).then(|| Range { low, high }.meet(wanted))
    }

    /// The tightest range that can be found for `number` on `path`.
    pub fn bounds(&self, path: Path, number: &Number) -> Range {
        if number.range.single().is_some() {
            return number.range;
        }
        let low = self.constraints.lowest(path, &number.form, i128::MAX, Effort::Quick);
        Range { low, high: self.constraints.highest(path, &number.form, i128::MIN, Effort::Quick) }.meet(number.range)
    }

    /// Adds that `a <= b + margin`.
    pub fn order(&mut self, path: Path, a: &Form, b: &Form, margin: i128) -> Path {
        self.constraints.add(path, excess(a, b, margin))
    }

    pub fn read(&self, state: State, cell: Cell) -> Known {
        let mut at = state.cells;
        while let Some(assignment) = (at as usize).checked_sub(1).map(|index| &self.assignments[index]) {
            self.budget.spend(Work::Glance, 1);
            if assignment.cell == cell {
                return assignment.known;
            }
            at = assignment.before;
        }
        Known::Nothing
    }

    pub fn assign(&mut self, state: &mut State, cell: Cell, known: Known) {
        self.assignments.push(Assignment { before: state.cells, cell, known });
        state.cells = self.assignments.len() as u32;
    }
}

/// A form that is at most zero just when `a <= b + margin`.
pub fn excess(a: &Form, b: &Form, margin: i128) -> Option<Form> {
    a.minus(b)?.offset(margin.checked_neg()?)
}
