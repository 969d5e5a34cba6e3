//! Conditions, and what follows from one being true or false.
//!
//! A condition is kept unevaluated until a branch or a check asks, since by then more may be known of its operands.

use super::budget::Work;
use super::constraints::{Effort, Path};
use super::form::Form;
use super::interpreter::{AbstractInterpreter, Known, Number, excess};
use crate::analysis::interval::Range;
use crate::ir::{Binary, Const, Op, Scalar, Unary};

/// How many conditions one question may expand. Without a limit, shared subconditions could take exponential time.
const PATIENCE: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub enum Truth {
    /// `a <= b + margin`, on integers of this type.
    AtMost(Known, Known, i8, Scalar),
    Equal(Known, Known, Scalar),
    /// `a < b`, or `a <= b` unless it is strict, on floats of this type.
    Below {
        sides: [Known; 2],
        is_strict: bool,
        ty: Scalar,
    },
    /// True if the stored number with this index, which may have wrapped, did not wrap.
    Fits(u32),
    Not(Known),
    Both(Known, Known),
    /// The condition from whichever of two paths was taken. Each keeps its constraints from after
    /// `parted`.
    Either {
        ways: [(Path, Known); 2],
        parted: Path,
    },
}

struct Question {
    /// How hard to search for a contradiction, beyond comparing ranges.
    effort: Option<Effort>,
    patience: u32,
}

impl AbstractInterpreter<'_> {
    pub fn truth(&mut self, truth: Truth) -> Known {
        self.truths.push(truth);
        Known::Truth(self.truths.len() as u32 - 1)
    }

    fn not(&mut self, known: Known) -> Known {
        self.truth(Truth::Not(known))
    }

    fn one_of(&mut self, a: Known, b: Known) -> Known {
        let neither = Truth::Both(self.not(a), self.not(b));
        let neither = self.truth(neither);
        self.not(neither)
    }

    /// The abstract value of an operation whose result is a `Bool`.
    pub fn condition(&mut self, mut path: Path, op: &Op) -> Known {
        match *op {
            Op::Unary(Unary::Not, a) => self.not(self.known(a)),
            Op::Select(cond, a, b) => {
                let (cond, unless) = (self.known(cond), self.not(self.known(cond)));
                let yes = self.truth(Truth::Both(cond, self.known(a)));
                let no = self.truth(Truth::Both(unless, self.known(b)));
                self.one_of(yes, no)
            }
            Op::Binary(op, left, right) => {
                let (ty, a, b) = (self.prover.kernel.type_of(left), self.known(left), self.known(right));
                let arithmetic = match op {
                    Binary::And => return self.truth(Truth::Both(a, b)),
                    Binary::Or => return self.one_of(a, b),
                    Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge
                        if ty.is_float() && a != Known::Nothing && b != Known::Nothing =>
                    {
                        let sides = if matches!(op, Binary::Lt | Binary::Le) { [a, b] } else { [b, a] };
                        return self.truth(Truth::Below {
                            sides,
                            is_strict: matches!(op, Binary::Lt | Binary::Gt),
                            ty,
                        });
                    }
                    _ if !ty.is_integer() => return Known::Nothing,
                    Binary::Lt => return self.truth(Truth::AtMost(a, b, -1, ty)),
                    Binary::Le => return self.truth(Truth::AtMost(a, b, 0, ty)),
                    Binary::Gt => return self.truth(Truth::AtMost(b, a, -1, ty)),
                    Binary::Ge => return self.truth(Truth::AtMost(b, a, 0, ty)),
                    Binary::Eq | Binary::Ne => {
                        let equal = self.truth(Truth::Equal(a, b, ty));
                        return if op == Binary::Eq { equal } else { self.not(equal) };
                    }
                    Binary::AddOverflows => Binary::Add,
                    Binary::SubOverflows => Binary::Sub,
                    Binary::MulOverflows => Binary::Mul,
                    _ => return Known::Nothing,
                };
                let exact = self.binary(&mut path, arithmetic, left, right);
                match self.wrap(path, exact, ty) {
                    (_, true) => Known::Constant(Const::zero(Scalar::Bool)),
                    (Known::Number(index), _) if self.numbers[index as usize].wrapped.is_some() => {
                        let fits = self.truth(Truth::Fits(index));
                        self.not(fits)
                    }
                    _ => Known::Nothing,
                }
            }
            _ => Known::Nothing,
        }
    }

    /// Extends `path` with what follows from `cond == wanted`, or gives `None` if that is impossible. With `is_deep`,
    /// it searches the constraints for a contradiction as well as comparing ranges.
    pub fn assume(&mut self, path: Path, cond: Known, wanted: bool, is_deep: bool) -> Option<Path> {
        self.suppose(
            path,
            cond,
            wanted,
            &mut Question { effort: is_deep.then_some(Effort::Thorough), patience: PATIENCE },
        )
    }

    fn suppose(&mut self, path: Path, cond: Known, wanted: bool, question: &mut Question) -> Option<Path> {
        let truth = match cond {
            Known::Constant(constant) => return ((constant.word != 0) == wanted).then_some(path),
            Known::Truth(index) if question.patience > 0 => self.truths[index as usize],
            _ => return Some(path),
        };
        question.patience -= 1;
        self.budget.spend(Work::Statement, 1);
        match truth {
            Truth::Not(inner) => self.suppose(path, inner, !wanted, question),
            Truth::Both(a, b) if wanted => {
                let path = self.suppose(path, a, true, question)?;
                self.suppose(path, b, true, question)
            }
            Truth::Both(a, b) => {
                let first = self.suppose(path, a, false, question);
                // `b` may mean something only where `a` holds, as in `i > 0 && i - 1 < n`.
                let past = if first.is_some() { self.suppose(path, a, true, question) } else { Some(path) };
                sole(path, first, past.and_then(|past| self.suppose(past, b, false, question)))
            }
            Truth::Either { ways, parted } => {
                let [one, other] = ways.map(|(way, cond)| self.suppose(way, cond, wanted, question));
                Some(self.constraints.copy(sole(parted, one, other)?, parted, path))
            }
            Truth::AtMost(a, b, margin, ty) => {
                let (a, b, margin) = (self.resolve(path, a, ty), self.resolve(path, b, ty), i128::from(margin));
                let (a, b, margin) = if wanted { (a, b, margin) } else { (b, a, -1 - margin) };
                self.ordered(path, &a, &b, margin, question.effort)
            }
            Truth::Equal(a, b, ty) => {
                let (a, b) = (self.resolve(path, a, ty), self.resolve(path, b, ty));
                if wanted {
                    let path = self.ordered(path, &a, &b, 0, question.effort)?;
                    self.ordered(path, &b, &a, 0, question.effort)
                } else {
                    // `a != b` adds a constraint only if `a < b` or `a > b` is ruled out, which ranges alone seldom do.
                    let effort = question.effort.or(Some(Effort::Quick));
                    let (below, above) =
                        (self.ordered(path, &a, &b, -1, effort), self.ordered(path, &b, &a, -1, effort));
                    sole(path, below, above)
                }
            }
            Truth::Below { sides, is_strict, ty } => self.compare_floats(path, sides, is_strict, ty, wanted),
            Truth::Fits(index) => {
                let Number { form, range: Range { low, high } } = self.numbers[index as usize].number;
                let [low, high] = [low, high].map(Form::constant);
                if wanted {
                    let path = self.order(path, &low, &form, 0);
                    return Some(self.order(path, &form, &high, 0));
                }
                let holds = |a, b| self.constraints.holds(path, excess(a, b, 0), Effort::Thorough);
                (!(question.effort.is_some() && holds(&low, &form) && holds(&form, &high))).then_some(path)
            }
        }
    }

    /// `path` with `a <= b + margin`, or `None` if their ranges rule that out.
    pub fn at_most(&mut self, path: Path, a: &Number, b: &Number, margin: i128) -> Option<Path> {
        self.ordered(path, a, b, margin, None)
    }

    fn ordered(&mut self, path: Path, a: &Number, b: &Number, margin: i128, effort: Option<Effort>) -> Option<Path> {
        if a.range.low > b.range.high + margin {
            return None;
        }
        let is_refuted =
            effort.is_some_and(|effort| self.constraints.holds(path, excess(&b.form, &a.form, -1 - margin), effort));
        (!is_refuted).then(|| self.order(path, &a.form, &b.form, margin))
    }
}

/// The path condition after one of two branches from `path`. It gains something only if the other is impossible.
fn sole(path: Path, one: Option<Path>, other: Option<Path>) -> Option<Path> {
    if one.is_some() && other.is_some() { Some(path) } else { one.or(other) }
}
