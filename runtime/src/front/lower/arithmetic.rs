//! Operators: the built-in ones with Rust's checks, and calls of overloaded ones.

use warpsmith_compiler::ir::{Binary, Operand, SiteKind, Unary};

use super::value::{Place, Val};
use super::{Lowered, Lowerer};
use crate::front::description::{Fact, Intrinsic, Source};
use crate::front::syntax::{At, Node, Operation, Operator, Slot};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, is_negation: bool, operand: Node, callee: Option<Slot>, at: At) -> Lowered<Val> {
        let value = self.value(operand)?;
        self.move_to(at);
        if let Some(callee) = callee {
            return self.callee_at(callee).and_then(|callee| self.call(callee, vec![value]));
        }
        let operand = self.scalar(value)?;
        let result = if is_negation { self.negate(operand) } else { self.ir.unary(Unary::Not, operand) };
        Ok(self.wrap(result))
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
            if matches!(place.ty, Ty::Scalar(_)) { self.read(&place).map(Place::from) } else { Ok(place) }
        };
        let (left, right) = (side(&operation.left)?, side(&operation.right)?);
        self.move_to(operation.at);
        let callee = self.callee_at(operation.callee)?;
        // A 16-bit float is a scalar too, but its bits do not compare as it does.
        if let Source::Intrinsic(Intrinsic::Operator(_)) = self.instance(callee)?.description.source {
            let (a, b) = (self.read_scalar(&left)?, self.read_scalar(&right)?);
            let result = self.arithmetic(operation.operator, a, b);
            return Ok(self.wrap(result));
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
        let (b, a) = (self.scalar(right)?, self.read_scalar(place)?);
        let result = self.arithmetic(operator, a, b);
        self.write(place, self.wrap(result))?;
        Ok(Val::unit())
    }

    pub(super) fn negate(&mut self, a: Operand) -> Operand {
        let ty = self.ir.kernel.type_of(a);
        if ty.is_integer() && self.frame.context.checks_overflow {
            let ok = self.ir.binary(Binary::Ne, a, Operand::integer(ty, ty.min()));
            self.check(SiteKind::Overflow, ok, Vec::new(), move |_| {
                format!("attempt to negate with overflow: -({})", ty.min())
            });
        }
        self.ir.unary(Unary::Neg, a)
    }

    /// A built-in binary operator.
    pub(super) fn arithmetic(&mut self, operator: Operator, a: Operand, b: Operand) -> Operand {
        let (op, verb, symbol) = match operator {
            Operator::Add => (Binary::Add, "add", "+"),
            Operator::Sub => (Binary::Sub, "subtract", "-"),
            Operator::Mul => (Binary::Mul, "multiply", "*"),
            Operator::Div => (Binary::Div, "divide", "/"),
            Operator::Rem => (Binary::Rem, "calculate the remainder", "%"),
            Operator::Shl => (Binary::Shl, "shift left", "<<"),
            Operator::Shr => (Binary::Shr, "shift right", ">>"),
            Operator::And => return self.ir.binary(Binary::And, a, b),
            Operator::Or => return self.ir.binary(Binary::Or, a, b),
            Operator::Xor => return self.ir.binary(Binary::Xor, a, b),
            Operator::Eq => return self.ir.binary(Binary::Eq, a, b),
            Operator::Ne => return self.ir.binary(Binary::Ne, a, b),
            Operator::Lt => return self.ir.binary(Binary::Lt, a, b),
            Operator::Le => return self.ir.binary(Binary::Le, a, b),
            Operator::Gt => return self.ir.binary(Binary::Gt, a, b),
            Operator::Ge => return self.ir.binary(Binary::Ge, a, b),
        };
        let (left, right) = (self.ir.kernel.type_of(a), self.ir.kernel.type_of(b));
        if !left.is_integer() {
            return self.ir.binary(op, a, b);
        }
        let check = |this: &mut Self, kind, ok, problem: &'static str| {
            this.check(kind, ok, vec![a, b], move |words| {
                format!("attempt to {verb} {problem}: {} {symbol} {}", left.integer(words[0]), right.integer(words[1]))
            });
        };
        if let Binary::Div | Binary::Rem = op {
            let ok = self.ir.binary(Binary::Ne, b, Operand::integer(right, 0));
            check(
                self,
                SiteKind::DivideByZero,
                ok,
                if op == Binary::Div { "by zero" } else { "with a divisor of zero" },
            );
        }
        if let Some(ok) = self.fits(op, a, b) {
            check(self, SiteKind::Overflow, ok, "with overflow");
        }
        self.ir.binary(op, a, b)
    }

    /// Whether the integer operation `a op b` does not overflow, where Rust checks that.
    fn fits(&mut self, op: Binary, a: Operand, b: Operand) -> Option<Operand> {
        let (left, right) = (self.ir.kernel.type_of(a), self.ir.kernel.type_of(b));
        let overflows = match op {
            Binary::Div | Binary::Rem if left.is_signed() => {
                let is_not_lowest = self.ir.binary(Binary::Ne, a, Operand::integer(left, left.min()));
                let is_not_minus_one = self.ir.binary(Binary::Ne, b, Operand::integer(left, -1));
                return Some(self.ir.binary(Binary::Or, is_not_lowest, is_not_minus_one));
            }
            _ if !self.frame.context.checks_overflow => return None,
            Binary::Shl | Binary::Shr => {
                let amount = self.ir.cast(right.unsigned(), b);
                return Some(self.ir.binary(
                    Binary::Lt,
                    amount,
                    Operand::integer(right.unsigned(), left.bits().into()),
                ));
            }
            Binary::Add => Binary::AddOverflows,
            Binary::Sub => Binary::SubOverflows,
            Binary::Mul => Binary::MulOverflows,
            _ => return None,
        };
        let overflows = self.ir.binary(overflows, a, b);
        Some(self.ir.unary(Unary::Not, overflows))
    }
}
