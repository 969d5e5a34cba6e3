//! Division by invariant integers: divides by what a launch knows through a multiplier, which the host works out.
//!
//! A GPU has no instruction for integer division, and takes twenty or more others for one.
//!
//! ```text
//! q = Div(i, width)            =>    t = MulHigh(width_multiplier, i)
//!                                    q = Shr(Add(t, i), width_shift)
//! ```
//!
//! Where the launch knows the dividend too, the host does the whole division.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dead_code;
use crate::analysis::formulas::Tracer;
use crate::ir::*;

/// Each parameter adds to the cost of a launch, so the divisions that come after this many of them stay.
const MOST_DERIVED: usize = 24;

/// A division or remainder whose divisor a launch knows.
pub struct Division {
    divisor: Arc<Formula>,
    /// What the user calls the divisor.
    name: String,
    /// The formula of the result, if it has one.
    whole: Option<Arc<Formula>>,
    /// Whether the dividend is a `U32` with a bit to spare.
    is_small: bool,
    pub is_in_loop: bool,
}

/// The divisions that [`run`] rewrites, by their results.
pub fn divisions(kernel: &Kernel) -> FxHashMap<Value, Division> {
    let divides = |kind: &StmtKind| match *kind {
        StmtKind::Let(value, Op::Binary(Binary::Div | Binary::Rem, a, b @ Operand::Value(_))) => {
            kernel[value].ty.is_integer().then_some((value, a, b))
        }
        _ => None,
    };
    if !contains(&kernel.body, &|kind| divides(kind).is_some()) {
        return FxHashMap::default();
    }
    let (mut tracer, mut found) = (Tracer::new(kernel), FxHashMap::default());
    for id in tracer.definitions.statements.indices() {
        let Some((value, a, b)) = divides(&tracer.definitions.statements[id].kind) else { continue };
        let Ok(divisor) = tracer.formula(b) else { continue };
        let (whole, definitions) = (tracer.formula(value.into()).ok(), &tracer.definitions);
        let dividend = a.value().and_then(|a| definitions.statement(a));
        let uncast = if let Some(&Op::Cast(_, inner)) = definitions.op(b) { inner } else { b };
        let division = Division {
            divisor,
            name: uncast.value().and_then(|value| kernel[value].name.clone()).unwrap_or_else(|| "divisor".to_owned()),
            whole,
            is_small: kernel[value].ty == Scalar::U32 && dividend.is_some_and(|stmt| stmt.is(Fact::Small)),
            is_in_loop: definitions.outwards(id).any(|outer| definitions.statements[outer].kind.as_loop().is_some()),
        };
        found.insert(value, division);
    }
    found
}

pub fn run(kernel: &mut Kernel) {
    let divisions = divisions(kernel);
    if !divisions.is_empty() {
        let mut body = std::mem::take(&mut kernel.body);
        rewrite(kernel, &divisions, &mut body);
        kernel.body = body;
        dead_code::run(kernel);
    }
}

fn rewrite(kernel: &mut Kernel, divisions: &FxHashMap<Value, Division>, body: &mut Body) {
    for mut stmt in std::mem::take(body) {
        stmt.kind.bodies_mut().for_each(|inner| rewrite(kernel, divisions, inner));
        if let StmtKind::Let(value, op) = &mut stmt.kind
            && let (Some(division), &Op::Binary(kind, a, b)) = (divisions.get(value), &*op)
            && kernel.derived.len() < MOST_DERIVED
        {
            let ty = kernel[*value].ty;
            let result = match &division.whole {
                Some(whole) => kernel
                    .derive(ty, if kind == Binary::Div { "quotient" } else { "remainder" }, Arc::clone(whole))
                    .into(),
                None => Divider { kernel, loc: stmt.loc, out: body }.divide(kind, a, b, division),
            };
            (*op, stmt.fact) = (Op::Cast(ty, result), None);
        }
        body.push(stmt);
    }
}

struct Divider<'a> {
    kernel: &'a mut Kernel,
    loc: LocId,
    out: &'a mut Body,
}

impl Divider<'_> {
    fn op(&mut self, op: Op) -> Operand {
        self.kernel.compute(op, self.loc, self.out)
    }

    fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        self.op(Op::Binary(op, a, b))
    }

    fn cast(&mut self, to: Scalar, a: Operand) -> Operand {
        if self.kernel.type_of(a) == to { a } else { self.op(Op::Cast(to, a)) }
    }

    fn negated_if(&mut self, cond: Operand, a: Operand) -> Operand {
        let negated = self.op(Op::Unary(Unary::Neg, a));
        self.op(Op::Select(cond, negated, a))
    }

    /// The quotient or remainder, in an unsigned type of at least 32 bits.
    fn divide(&mut self, kind: Binary, a: Operand, b: Operand, division: &Division) -> Operand {
        let ty = self.kernel.type_of(a);
        let word = if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let (dividend, divisor) = (self.cast(word, a), Arc::new(Formula::Cast(word, Arc::clone(&division.divisor))));
        let quotient = if ty.is_signed() {
            let [a_negative, b_negative] = [a, b].map(|side| self.binary(Binary::Lt, side, Operand::integer(ty, 0)));
            // Of a number and its negative, the magnitude is the lower as an unsigned number.
            let negated = Arc::new(Formula::Unary(Unary::Neg, Arc::clone(&divisor)));
            let (dividend, divisor) = (self.negated_if(a_negative, dividend), binary(Binary::Min, &divisor, &negated));
            let (size, differ) =
                (self.quotient(dividend, &divisor, division), self.binary(Binary::Xor, a_negative, b_negative));
            self.negated_if(differ, size)
        } else {
            self.quotient(dividend, &divisor, division)
        };
        if kind == Binary::Div {
            return quotient;
        }
        let divisor = self.cast(word, b);
        let product = self.binary(Binary::Mul, quotient, divisor);
        self.binary(Binary::Sub, dividend, product)
    }

    /// The quotient of unsigned numbers.
    fn quotient(&mut self, dividend: Operand, divisor: &Arc<Formula>, division: &Division) -> Operand {
        let ty = self.kernel.type_of(dividend);
        let zeros = Arc::new(Formula::Unary(Unary::LeadingZeros, binary(Binary::Sub, divisor, &constant(ty, 1))));
        let shift = binary(Binary::Sub, &constant(Scalar::U32, ty.bits()), &zeros);
        let derive = |this: &mut Self, ty, role: &str, formula| {
            Operand::from(this.kernel.derive(ty, &format!("{}_{role}", division.name), formula))
        };
        let multiplier = derive(self, ty, "multiplier", Arc::new(Formula::Multiplier(Arc::clone(divisor))));
        let high = self.binary(Binary::MulHigh, multiplier, dividend);
        let (addend, shift) = if division.is_small {
            (dividend, shift)
        } else {
            // The sum could wrap, so the first bit of the shift comes before it.
            let first = binary(Binary::Min, &shift, &constant(Scalar::U32, 1));
            let (rest, first) = (binary(Binary::Sub, &shift, &first), derive(self, Scalar::U32, "first_shift", first));
            let gap = self.binary(Binary::Sub, dividend, high);
            (self.binary(Binary::Shr, gap, first), rest)
        };
        let (sum, shift) = (self.binary(Binary::Add, high, addend), derive(self, Scalar::U32, "shift", shift));
        self.binary(Binary::Shr, sum, shift)
    }
}

fn binary(op: Binary, a: &Arc<Formula>, b: &Arc<Formula>) -> Arc<Formula> {
    Arc::new(Formula::Binary(op, Arc::clone(a), Arc::clone(b)))
}

fn constant(ty: Scalar, value: u32) -> Arc<Formula> {
    Arc::new(Formula::Const(Const::integer(ty, value.into())))
}
