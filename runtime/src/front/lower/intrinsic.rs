//! The functions that lowering implements itself.

mod lanes;

use warpsmith_compiler::ir::{Axis, Binary, Effect, Op, Operand, Scalar};

use super::iterator::can_jump;
use super::value::{Data, Place, Val};
use super::{Lowered, Lowerer};
use crate::front::description::Intrinsic;
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: Vec<Val>, result: Ty) -> Lowered<Val> {
        let operand = match intrinsic {
            Intrinsic::Geometry(which) => {
                let parts = Axis::ALL.map(|axis| Data::Scalar(self.ir.op(Op::Geometry(which, axis))));
                return Ok(Val { ty: result, data: Data::Parts(parts.into()) });
            }
            Intrinsic::Unary(op) => self.scalars(args).map(|[a]| self.ir.unary(op, a))?,
            Intrinsic::Binary(op) => self.scalars(args).map(|[a, b]| self.ir.binary(op, a, b))?,
            Intrinsic::MulAdd => self.scalars(args).map(|[a, b, c]| self.ir.op(Op::MulAdd(a, b, c)))?,
            Intrinsic::Select => self.scalars(args).map(|[a, b, c]| self.ir.op(Op::Select(a, b, c)))?,
            Intrinsic::Operator(operator) => self.scalars(args).map(|[a, b]| self.arithmetic(operator, a, b))?,
            Intrinsic::Negate => self.scalars(args).map(|[a]| self.negate(a))?,
            Intrinsic::Cast => return self.take(args).and_then(|[value]| self.cast(value, &result)),
            Intrinsic::Bitcast => match (self.scalars(args)?, result) {
                ([a], Ty::Scalar(to)) if to == self.ir.kernel.type_of(a) => a,
                ([a], Ty::Scalar(to)) => self.ir.op(Op::Bitcast(to, a)),
                _ => return self.wrong_fact(),
            },
            Intrinsic::Update(operator) => {
                let [place, right] = self.take(args)?;
                let place = self.deref(place)?;
                return self.update_in_place(operator, &place, right);
            }
            Intrinsic::Identity => {
                let [value] = self.take(args)?;
                let place = self.peel(value.into(), result.indirections())?;
                return self.read(&place).and_then(|value| self.coerce(value, &result));
            }
            Intrinsic::Fields => {
                let [value] = self.take(args)?;
                return self.peel(value.into(), 0).and_then(|place| self.read(&place));
            }
            Intrinsic::Constant(evaluate) => {
                return self.evaluate("this constant", evaluate).and_then(|value| self.evaluated(result, value, ""));
            }
            Intrinsic::Default(evaluate) => {
                return match result.declaration().and_then(|declared| declared.default) {
                    Some(twin) => self.call(twin(), args),
                    None => self.host_default(result, evaluate),
                };
            }
            Intrinsic::ClonedByCopy => {
                return self.require_plain_clone(&result).map(|()| Val { data: Data::zero(&result), ty: result });
            }
            Intrinsic::Zeroed => return Ok(Val { data: Data::zero(&result), ty: result }),
            Intrinsic::IsScalar => {
                let [value] = self.take(args)?;
                Operand::bool(matches!(self.deref(value)?.ty, Ty::Scalar(_)))
            }
            Intrinsic::Len => {
                let [slice] = self.take(args)?;
                self.deref(slice).and_then(|place| self.len(&place))?
            }
            Intrinsic::Unchecked => {
                let [slice, index] = self.take(args)?;
                let place = self.deref(slice).and_then(|place| self.index(&place, index, false))?;
                return self.borrow(&place, matches!(result, Ty::Ref(_, true)));
            }
            Intrinsic::Reinterpret => {
                let [slice, len] = self.take(args)?;
                let ptr = self.pointer(slice)?;
                return Ok(Val { ty: result, data: Data::Parts(vec![Data::Scalar(ptr), len.data]) });
            }
            Intrinsic::CastSlice => return self.take(args).and_then(|[slice]| self.cast_slice(slice, result)),
            Intrinsic::Transmute => return self.take(args).and_then(|[value]| self.transmute(value, result)),
            Intrinsic::Axes(which) => return self.on_axes(which, args, result),
            Intrinsic::Adapt(adapter) => return self.adapt(adapter, args),
            Intrinsic::IntoIter => return self.take(args).map(|[items]| self.iterator_over(items))?,
            Intrinsic::Next => return self.take(args).and_then(|[iterator]| self.next(iterator, result)),
            Intrinsic::Remaining => self.take(args).and_then(|[iterator]| self.remaining(iterator))?,
            Intrinsic::CanJump(to_end) => {
                self.take(args).map(|[iterator]| Operand::bool(can_jump(iterator.ty.referent(), to_end)))?
            }
            Intrinsic::Jump => {
                let [iterator, count] = self.take(args)?;
                return self.scalar(count).and_then(|count| self.pass_over(iterator, count)).map(|()| Val::unit());
            }
            Intrinsic::Effect(effect) => {
                let operand = |arg: Val| if let Ty::Ref(..) = arg.ty { self.pointer(arg) } else { self.scalar(arg) };
                let operands = args.into_iter().map(operand).collect::<Result<Vec<_>, _>>()?;
                let types = if let Ty::Scalar(ty) = &result { std::slice::from_ref(ty) } else { &[] };
                return Ok(self
                    .ir
                    .effect(effect, &operands, types)
                    .pop()
                    .map_or_else(Val::unit, |value| self.wrap(value)));
            }
            Intrinsic::AtomicLoad { ordered } => {
                let Ty::Scalar(ty) = result else { return self.wrong_fact() };
                return self.intrinsic(Intrinsic::Effect(Effect::AtomicLoad { ty, ordered }), args, result);
            }
            Intrinsic::Shuffle(from) => {
                let [value, lane] = self.take(args)?;
                let lane = self.scalar(lane)?;
                return self.map_scalars(value.into(), &mut |this, value| {
                    this.ir.effect(Effect::Shuffle(from), &[value, lane], &[this.ir.kernel.type_of(value)])[0]
                });
            }
            Intrinsic::Regroup => return self.regroup(args, result),
            Intrinsic::Lanewise(each) => return self.lanewise(*each, args).and_then(|all| self.regroup(all, result)),
            Intrinsic::Every(each) => self.every(*each, args)?,
            Intrinsic::Part => return self.take(args).and_then(|[whole, index]| self.part_at(whole, index, result)),
            Intrinsic::Uniform => {
                let ([value], mut all) = (self.take(args)?, Vec::new());
                self.map_scalars(value.clone().into(), &mut |_, scalar| {
                    all.push(scalar);
                    scalar
                })?;
                self.ir.effect(Effect::Uniform, &all, &[]);
                return Ok(value);
            }
        };
        Ok(self.wrap(operand))
    }

    pub(super) fn take<const N: usize>(&self, args: Vec<Val>) -> Lowered<[Val; N]> {
        args.try_into().or_else(|_| self.wrong_fact())
    }

    fn scalars<const N: usize>(&mut self, args: Vec<Val>) -> Lowered<[Operand; N]> {
        let operands = args.into_iter().map(|arg| self.scalar(arg)).collect::<Result<Vec<_>, _>>()?;
        operands.try_into().or_else(|_| self.wrong_fact())
    }

    pub(super) fn pointer(&mut self, reference: Val) -> Lowered<Operand> {
        self.deref(reference).map(|place| self.address(&place).0)
    }

    /// The value in `place`, which holds no reference, with `change` applied to each of its scalars.
    pub(super) fn map_scalars(
        &mut self,
        place: Place,
        change: &mut dyn FnMut(&mut Self, Operand) -> Operand,
    ) -> Lowered<Val> {
        let count = match &place.ty {
            Ty::Array(_, len) => *len as usize,
            Ty::Struct(fields) => fields.fields.len(),
            _ => {
                let scalar = self.read_scalar(&place)?;
                return Ok(Val { data: Data::Scalar(change(self, scalar)), ty: place.ty });
            }
        };
        let part = |index: usize| {
            self.within_limits(|this| {
                let part = match place.ty {
                    Ty::Array(..) => this.item(&place, Operand::usize(index as u64))?,
                    _ => this.field(&place, index)?,
                };
                this.map_scalars(part, change).map(|part| part.data)
            })
        };
        Ok(Val { data: Data::Parts((0..count).map(part).collect::<Result<Vec<_>, _>>()?), ty: place.ty })
    }

    /// Compares two values of a fieldless enum by the host's `answers`.
    pub(super) fn tabulated(&mut self, answers: &[bool], args: Vec<Val>) -> Lowered<Val> {
        let mut number = |arg: Val| self.peel(Place::from(arg), 0).and_then(|place| self.variant_number(&place));
        let [a, b] = match <[Val; 2]>::try_from(args) {
            Ok([a, b]) => [number(a)?, number(b)?],
            Err(_) => return self.wrong_fact(),
        };
        let count = answers.len().isqrt();
        let pairs = || answers.iter().enumerate().map(|(index, &answer)| (index / count, index % count, answer));
        // A derived comparison is the same comparison of the variants' numbers.
        let is_plain = |op: &Binary| {
            pairs().all(|(a, b, answer)| {
                warpsmith_compiler::ir::eval::binary(*op, Scalar::U64, a as u64, b as u64) == Some(answer.into())
            })
        };
        let plain = [Binary::Eq, Binary::Ne, Binary::Lt, Binary::Le, Binary::Gt, Binary::Ge].into_iter().find(is_plain);
        let mut result = plain.map_or(Operand::bool(false), |op| self.ir.binary(op, a, b));
        for (first, second, _) in pairs().filter(|&(.., answer)| answer && plain.is_none()) {
            let [is_first, is_second] = [(a, first), (b, second)].map(|(actual, number)| {
                self.ir.binary(Binary::Eq, actual, Operand::integer(Scalar::U32, number as i128))
            });
            let is_pair = self.ir.binary(Binary::And, is_first, is_second);
            result = self.ir.binary(Binary::Or, result, is_pair);
        }
        Ok(self.wrap(result))
    }
}
