//! Writes integers and pointers as affine forms: a constant plus multiples of other values.
//!
//! A form equals its number modulo 2^64, with each value in it extended by its own type's sign. So 64-bit arithmetic is
//! always followed, and narrower arithmetic only where it has [`Fact::Small`]. A pointer's form is its offset in bytes
//! from the start of its region.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::bindings::Bindings;
use crate::ir::{Binary, Const, Fact, Geometry, Kernel, Op, Operand, Scalar, Stmt, StmtKind, Unary, Value, walk};
use crate::request::Request;

/// A value whose form would have more terms stands for itself, which keeps the analysis linear.
const MOST_TERMS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    pub constant: i64,
    /// Each value with its coefficient, which is not zero.
    pub terms: BTreeMap<Value, i64>,
}

impl Affine {
    fn constant(constant: i64) -> Self {
        Self { constant, terms: BTreeMap::new() }
    }

    fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`.
    fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.constant = self.constant.wrapping_add(factor.wrapping_mul(other.constant));
        for (&value, &coefficient) in &other.terms {
            let own = self.terms.entry(value).or_default();
            *own = own.wrapping_add(factor.wrapping_mul(coefficient));
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        self
    }

    fn times(&self, factor: i64) -> Self {
        Self::default().plus(factor, self)
    }
}

pub struct Forms<'k> {
    kernel: &'k Kernel,
    /// A value with none stands for itself.
    forms: IndexVec<Value, Option<Affine>>,
}

impl<'k> Forms<'k> {
    /// The request's sizes and arguments count as constants, so that `row * width` is affine.
    pub fn new(kernel: &'k Kernel, request: &Request<'_>) -> Self {
        let mut all = Self { kernel, forms: kernel.per_value(None) };
        for (value, supplied) in Bindings::new(kernel).numbers().filter(|&(value, _)| kernel[value].ty.is_integer()) {
            let ty = kernel[value].ty;
            all.forms[value] = Some(all.of(Operand::Const(Const { ty, word: supplied.by(request) & ty.mask() })));
        }
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = &stmt.kind {
                all.forms[*value] = all.of_op(stmt, op, request).filter(|form| form.terms.len() <= MOST_TERMS);
            }
        });
        all
    }

    pub fn of(&self, operand: Operand) -> Affine {
        match operand {
            Operand::Const(Const { ty, word }) => Affine::constant(ty.integer(word) as i64),
            Operand::Value(value) => {
                self.forms[value].clone().unwrap_or_else(|| Affine { constant: 0, terms: [(value, 1)].into() })
            }
        }
    }

    fn of_op(&self, stmt: &Stmt, op: &Op, request: &Request<'_>) -> Option<Affine> {
        let ty = self.kernel[stmt.kind.results()[0]].ty;
        let is_exact = ty.is_integer() && (ty.size() == 8 || stmt.is(Fact::Small));
        let holds_all_of = |from: Scalar| ty.is_integer() && ty.min() <= from.min() && from.max() <= ty.max();
        Some(match *op {
            Op::Address(_) => Affine::default(),
            Op::Field { base, ref record, field } => {
                self.of(base).plus(1, &Affine::constant(record.fields[field].offset as i64))
            }
            Op::Element { base, index, ref element } => self.of(base).plus(element.size() as i64, &self.of(index)),
            Op::Geometry(Geometry::BlockDim, axis) => Affine::constant(request.config.block[axis as usize] as i64),
            Op::Geometry(Geometry::GridDim, axis) => Affine::constant(request.config.grid[axis as usize] as i64),
            Op::Cast(_, a) => {
                let from = self.kernel.type_of(a);
                (from.is_integer() && (ty.is_integer() && ty.size() == 8 || holds_all_of(from))).then(|| self.of(a))?
            }
            _ if !is_exact => return None,
            Op::Unary(Unary::Neg, a) => self.of(a).times(-1),
            Op::Binary(Binary::Add, a, b) => self.of(a).plus(1, &self.of(b)),
            Op::Binary(Binary::Sub, a, b) => self.of(a).plus(-1, &self.of(b)),
            Op::Binary(Binary::Mul, a, b) => match (self.of(a), self.of(b)) {
                (a, b) if a.terms.is_empty() => b.times(a.constant),
                (a, b) => a.times(b.as_constant()?),
            },
            Op::Binary(Binary::Shl, a, b) => self.of(a).times(1 << (self.of(b).as_constant()? as u32 % ty.bits())),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Loc, Options, fold};
    use crate::request::Config;

    /// Each random expression is built twice: on values of which nothing is known, and on the constants that they hold.
    #[test]
    fn a_form_gives_the_number_that_its_operations_give() {
        use Scalar::*;
        let (mut random, mut followed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let loc = Loc { file: "", line: 1, column: 1, function: "", caller: None };
            let mut k = Builder::new("", loc, Options::default());
            let mut numbers: Vec<(Operand, Const)> = Vec::new();
            for _ in 0..12 {
                let ty = random.choice([U8, I8, U32, I32, U64, I64, U64, I64]).unwrap();
                let other = Const::integer(ty, (random.i64(..) >> random.u32(..64)).into());
                let mut pick = || random.choice(numbers.iter().filter(|number| number.1.ty == ty).collect::<Vec<_>>());
                let (a, b) = (pick().copied(), pick().copied());
                let b = b.filter(|_| random.bool()).unwrap_or((Operand::Const(other), other));
                let binary = random.choice([Binary::Add, Binary::Sub, Binary::Mul, Binary::Shl, Binary::Xor]).unwrap();
                let ops = match (a, random.choice(&numbers), random.u8(..5)) {
                    (_, Some(from), 0) => [from.0, Operand::Const(from.1)].map(|from| Op::Cast(ty, from)),
                    (Some(a), _, 1) => [a.0, Operand::Const(a.1)].map(|a| Op::Unary(Unary::Neg, a)),
                    (Some(a), ..) => {
                        [Op::Binary(binary, a.0, b.0), Op::Binary(binary, Operand::Const(a.1), Operand::Const(b.1))]
                    }
                    (None, ..) => {
                        numbers.push((k.load(ty, Operand::Const(Const::zero(Ptr))), other));
                        continue;
                    }
                };
                numbers.push((k.op(ops[0].clone()), Const { ty, word: fold(&ops[1]).unwrap() }));
            }
            let request = Request { config: Config { grid: [1; 3], block: [1; 3] }, words: &[], views: &[] };
            let forms = Forms::new(&k.kernel, &request);
            let number = |operand| numbers.iter().find(|n| n.0 == operand).map(|n| n.1.ty.integer(n.1.word) as i64);
            for &(operand, _) in &numbers {
                let form = forms.of(operand);
                let term = |(&value, &factor): (&Value, &i64)| number(value.into()).unwrap().wrapping_mul(factor);
                let total = form.terms.iter().map(term).fold(form.constant, i64::wrapping_add);
                assert_eq!(Some(total), number(operand), "{operand:?} as {form:?} in\n{}", k.kernel);
                followed += usize::from(!form.terms.contains_key(&operand.value().unwrap()));
            }
        }
        assert!(followed > 4000, "only {followed} values were followed");
    }
}
