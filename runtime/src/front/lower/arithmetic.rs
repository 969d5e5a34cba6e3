//! Operators: the built-in ones with Rust's checks, and calls of overloaded ones.

use warpsmith_compiler::ir::{Binary, Operand, Scalar, SiteKind, Unary};

use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::description::{Fact, Intrinsic, Source};
use crate::front::numeric::{Form, Routine};
use crate::front::syntax::{At, Node, Operation, Operator, Slot};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, is_negation: bool, operand: Node, callee: Option<Slot>, at: At) -> Lowered<Val> {
        let value = self.value(operand)?;
        self.move_to(at);
        if let Some(callee) = callee {
            return self.callee_at(callee).and_then(|callee| self.call(callee, vec![value]));
        }
        if is_negation { self.negate(value) } else { self.apply_unary(Unary::Not, value) }
    }

    pub(super) fn binary(&mut self, operation: &'static Operation) -> Lowered<Val> {
        let args = vec![self.value(&operation.left)?, self.value(&operation.right)?];
        self.move_to(operation.at);
        self.callee_at(operation.callee).and_then(|callee| self.call(callee, args))
    }

    /// Comparisons take their operands by reference, except that a number is read at once.
    pub(super) fn compare(&mut self, operation: &'static Operation) -> Lowered<Val> {
        let mut side = |expr| {
            let place = self.place(expr)?;
            if place.ty.is_primitive() { self.read(&place).map(Place::from) } else { Ok(place) }
        };
        let (left, right) = (side(&operation.left)?, side(&operation.right)?);
        self.move_to(operation.at);
        let callee = self.callee_at(operation.callee)?;
        // A 16-bit float is a scalar too, but its bits do not compare as it does.
        if let Source::Intrinsic(Intrinsic::Operator(_)) = self.instance(callee)?.description.source {
            let (a, b) = (self.read(&left)?, self.read(&right)?);
            return self.operate(operation.operator, a, b, &Ty::BOOL);
        }
        let args = vec![self.borrow(&left, false)?, self.borrow(&right, false)?];
        self.call(callee, args)
    }

    pub(super) fn update(&mut self, operation: &'static Operation, order: Option<Slot>) -> Lowered<Val> {
        let callee = self.callee_at(operation.callee)?;
        let is_right_first = match order {
            Some(slot) => matches!(self.fact(slot)?, Fact::Flag(true)),
            None => false,
        };
        let early = is_right_first.then(|| self.value(&operation.right)).transpose()?;
        let place = self.place_for(&operation.left, true)?;
        let right = early.map_or_else(|| self.value(&operation.right), Ok)?;
        self.move_to(operation.at);
        if let Source::Intrinsic(Intrinsic::Update(operator)) = self.instance(callee)?.description.source {
            return self.update_in_place(operator, &place, right);
        }
        let args = vec![self.borrow(&place, true)?, right];
        self.call(callee, args)
    }

    pub(super) fn update_in_place(&mut self, operator: Operator, place: &Place, right: Val) -> Lowered<Val> {
        let (b, a) = (self.referent(right)?, self.read(place)?);
        let result = self.operate(operator, a, b, &place.ty)?;
        self.write(place, result)?;
        Ok(Val::unit())
    }

    /// `value`, or what its references lead to.
    pub(super) fn referent(&mut self, value: Val) -> Lowered<Val> {
        if value.ty.indirections() == 0 {
            return Ok(value);
        }
        self.peel(value.into(), 0).and_then(|place| self.read(&place))
    }

    pub(super) fn negate(&mut self, a: Val) -> Lowered<Val> {
        let a = self.referent(a)?;
        let (ty, a) = (a.ty.clone(), a.unwrapped());
        if let Some(callee) = ty.routine(Routine::Unary(Unary::Neg)) {
            return self.call(callee, vec![a]).map(|result| result.wrapped_as(&ty));
        }
        if let Some(width) = Width::of(&a.ty).filter(|_| self.frame.context.checks_overflow) {
            let ok = self.test_numbers(Binary::Ne, &a, &Val::integer(&a.ty, width.lowest()))?;
            self.check(SiteKind::Overflow, ok, Vec::new(), move |_| {
                format!("attempt to negate with overflow: -({})", width.lowest())
            });
        }
        self.apply_unary(Unary::Neg, a).map(|result| result.wrapped_as(&ty))
    }

    pub(super) fn fault_if(&mut self, overflowed: Operand) -> Val {
        let ok = self.ir.unary(Unary::Not, overflowed);
        self.check(SiteKind::Overflow, ok, Vec::new(), |_| "attempt to do strict arithmetic with overflow".to_owned());
        Val::unit()
    }

    /// A built-in binary operator, on numbers or references to them.
    pub(super) fn operate(&mut self, operator: Operator, a: Val, b: Val, result: &Ty) -> Lowered<Val> {
        let (a, b, (op, wording)) = (self.referent(a)?, self.referent(b)?, meaning(operator));
        let own = a.ty.routine(Routine::Binary(op)).filter(|_| a.ty.form() == Some(Form::Wrapper));
        let (a, b) = (a.unwrapped(), b.unwrapped());
        let value = match (own, wording) {
            (Some(callee), _) if matches!(op, Binary::Shl | Binary::Shr) => {
                let amount = self.cast(b, &Ty::Scalar(Scalar::U32))?;
                self.call(callee, vec![a, amount])?
            }
            (Some(callee), _) => self.call(callee, vec![a, b])?,
            (None, Some(wording)) => self.check_operands(op, wording, &a, &b).and_then(|()| self.apply(op, &a, &b))?,
            (None, None) => self.apply(op, &a, &b)?,
        };
        Ok(value.wrapped_as(result))
    }

    /// `op` on a primitive number of any width, with no checks.
    pub(super) fn apply_unary(&mut self, op: Unary, a: Val) -> Lowered<Val> {
        if a.ty.is_wide() {
            return self.wide_unary(op, a);
        }
        let result = self.scalar(a).map(|a| self.ir.unary(op, a))?;
        Ok(self.wrap(result))
    }

    /// `op` on primitive numbers of any width, with no checks.
    pub(super) fn apply(&mut self, op: Binary, a: &Val, b: &Val) -> Lowered<Val> {
        if a.ty.is_wide() {
            return self.wide_binary(op, a, b);
        }
        // Only a shift's amount can be wider than the left side, and its high word makes no difference.
        let (&[a], &[b, ..]) = (&a.words()[..], &b.words()[..]) else { return self.mismatch("use this as a number") };
        let result = self.ir.binary(op, a, b);
        Ok(self.wrap(result))
    }

    /// As `apply`, for an `op` that gives a `bool`.
    pub(super) fn test_numbers(&mut self, op: Binary, a: &Val, b: &Val) -> Lowered<Operand> {
        self.apply(op, a, b).and_then(|holds| self.scalar(holds))
    }

    /// Faults where Rust's `a op b` panics.
    fn check_operands(&mut self, op: Binary, (verb, symbol): Wording, a: &Val, b: &Val) -> Lowered<()> {
        let (Some(left), Some(right)) = (Width::of(&a.ty), Width::of(&b.ty)) else { return Ok(()) };
        let check = |this: &mut Self, kind, ok, problem: &'static str| {
            this.check(kind, ok, [a.words(), b.words()].concat(), move |mut words| {
                format!("attempt to {verb} {problem}: {} {symbol} {}", left.show(&mut words), right.show(&mut words))
            });
        };
        if let Binary::Div | Binary::Rem = op {
            let ok = self.test_numbers(Binary::Ne, b, &Val::integer(&b.ty, 0))?;
            let problem = if op == Binary::Div { "by zero" } else { "with a divisor of zero" };
            check(self, SiteKind::DivideByZero, ok, problem);
        }
        if let Some(ok) = self.fits(op, left, a, b)? {
            check(self, SiteKind::Overflow, ok, "with overflow");
        }
        Ok(())
    }

    /// Whether the integer operation `a op b` does not overflow, where Rust checks that.
    fn fits(&mut self, op: Binary, left: Width, a: &Val, b: &Val) -> Lowered<Option<Operand>> {
        let overflows = match op {
            Binary::Div | Binary::Rem if left.is_signed => {
                let is_not_lowest = self.test_numbers(Binary::Ne, a, &Val::integer(&a.ty, left.lowest()))?;
                let is_not_minus_one = self.test_numbers(Binary::Ne, b, &Val::integer(&b.ty, -1))?;
                return Ok(Some(self.ir.binary(Binary::Or, is_not_lowest, is_not_minus_one)));
            }
            _ if !self.frame.context.checks_overflow => return Ok(None),
            Binary::Shl | Binary::Shr => return Ok(Some(self.is_below(b, left.bits))),
            Binary::Add => Binary::AddOverflows,
            Binary::Sub => Binary::SubOverflows,
            Binary::Mul => Binary::MulOverflows,
            _ => return Ok(None),
        };
        let overflows = self.test_numbers(overflows, a, b)?;
        Ok(Some(self.ir.unary(Unary::Not, overflows)))
    }

    /// Whether the integer `amount` is in `0..end`.
    fn is_below(&mut self, amount: &Val, end: u32) -> Operand {
        let mut all = None;
        for (word, end) in amount.words().into_iter().zip([end, 1]) {
            let unsigned = self.ir.kernel.type_of(word).unsigned();
            let word = self.ir.cast(unsigned, word);
            let holds = self.ir.binary(Binary::Lt, word, Operand::integer(unsigned, end.into()));
            all = Some(all.map_or(holds, |earlier| self.ir.binary(Binary::And, earlier, holds)));
        }
        all.unwrap_or(Operand::bool(false))
    }
}

/// The verb and the symbol of an operator, for the message of its fault.
type Wording = (&'static str, &'static str);

/// An operator's operation, with its wording if it can fault.
fn meaning(operator: Operator) -> (Binary, Option<Wording>) {
    match operator {
        Operator::Add => (Binary::Add, Some(("add", "+"))),
        Operator::Sub => (Binary::Sub, Some(("subtract", "-"))),
        Operator::Mul => (Binary::Mul, Some(("multiply", "*"))),
        Operator::Div => (Binary::Div, Some(("divide", "/"))),
        Operator::Rem => (Binary::Rem, Some(("calculate the remainder", "%"))),
        Operator::Shl => (Binary::Shl, Some(("shift left", "<<"))),
        Operator::Shr => (Binary::Shr, Some(("shift right", ">>"))),
        Operator::And => (Binary::And, None),
        Operator::Or => (Binary::Or, None),
        Operator::Xor => (Binary::Xor, None),
        Operator::Eq => (Binary::Eq, None),
        Operator::Ne => (Binary::Ne, None),
        Operator::Lt => (Binary::Lt, None),
        Operator::Le => (Binary::Le, None),
        Operator::Gt => (Binary::Gt, None),
        Operator::Ge => (Binary::Ge, None),
    }
}

/// An integer type, of any width.
#[derive(Clone, Copy)]
pub(super) struct Width {
    bits: u32,
    pub(super) is_signed: bool,
}

impl Width {
    pub(super) fn of(ty: &Ty) -> Option<Self> {
        match (ty, ty.form()) {
            (Ty::Scalar(ty), _) if ty.is_integer() => Some(Self { bits: ty.bits(), is_signed: ty.is_signed() }),
            (_, Some(Form::Wide { is_signed })) => Some(Self { bits: 128, is_signed }),
            _ => None,
        }
    }

    fn lowest(self) -> i128 {
        if self.is_signed { -1 << (self.bits - 1) } else { 0 }
    }

    /// Takes one number off the front of `words`.
    fn show(self, words: &mut &[u64]) -> String {
        let own = words.split_off(..self.bits.div_ceil(64) as usize).unwrap_or_default();
        let (bits, spare) = (own.iter().rfold(0, |bits, &word| bits << 64 | u128::from(word)), 128 - self.bits);
        if self.is_signed { ((bits << spare).cast_signed() >> spare).to_string() } else { bits.to_string() }
    }
}

impl Val {
    /// `value`, wrapped into the integer type `ty`.
    pub(super) fn integer(ty: &Ty, value: i128) -> Self {
        match *ty {
            Ty::Scalar(ty) => Self::scalar(ty, Operand::integer(ty, value)),
            _ => Self::wide(ty, [value, value >> 64].map(|word| Operand::integer(Scalar::U64, word))),
        }
    }

    /// The scalars of a primitive number, the lowest first. Any other value has none.
    pub(super) fn words(&self) -> Vec<Operand> {
        match (&self.ty, &self.data) {
            (Ty::Scalar(_), &Data::Scalar(only)) => vec![only],
            (ty, Data::Parts(parts)) if ty.is_wide() => match parts[..] {
                [Data::Scalar(low), Data::Scalar(high)] => vec![low, high],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The integer inside, if this is a `Wrapping` or its like.
    pub(super) fn unwrapped(self) -> Self {
        if self.ty.form() == Some(Form::Wrapper) { self.clone().parts().pop().unwrap_or(self) } else { self }
    }

    /// This integer inside a `ty`, if that is a `Wrapping` or its like.
    pub(super) fn wrapped_as(self, ty: &Ty) -> Self {
        if ty.form() == Some(Form::Wrapper) {
            Self { ty: ty.clone(), data: Data::Parts(vec![self.data]) }
        } else {
            self
        }
    }
}
