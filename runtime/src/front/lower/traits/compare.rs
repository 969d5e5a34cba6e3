//! Comparisons that `#[derive]` wrote.

use warpsmith_compiler::ir::{Binary, Label, Op, Operand, Scalar, StmtKind};

use crate::front::description::Callee;
use crate::front::lower::expr::enum_value;
use crate::front::lower::merge::Merge;
use crate::front::lower::value::{Data, Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::ty::{Kind, Ty};

/// The number of the variant `Ordering::Equal`, and of `Some`.
const EQUAL: i128 = 1;

/// A comparison under way, which ends at the first pair of parts that differ.
struct Comparison<'a> {
    owner: &'static str,
    /// The twins for the fields that are still to come.
    fields: std::slice::Iter<'a, Option<Callee>>,
    verdict: Merge,
    done: Label,
}

impl Lowerer<'_> {
    /// `eq`, `partial_cmp` or `cmp`, as `result` tells.
    pub fn fieldwise(&mut self, fields: &[Option<Callee>], args: Vec<Val>, result: Ty) -> Lowered<Val> {
        let [a, b] = self.take(args)?;
        let (a, b) = (self.deref(a)?, self.deref(b)?);
        let Some(whole) = a.ty.as_struct() else { return self.wrong_fact() };
        let (owner, done) = (whole.record.name, self.ir.label(None));
        let mut comparison = Comparison { owner, fields: fields.iter(), verdict: Merge::new(None), done };
        let (body, _) = self.body(|this| {
            if let Kind::Enum(discriminants) = &whole.kind {
                let ranks = [this.rank(&a, discriminants)?, this.rank(&b, discriminants)?];
                let verdict = this.verdict(ranks, &result);
                this.end_unless_equal(verdict, &mut comparison)?;
                for number in 0..discriminants.len() {
                    let (first, second) = (this.field(&a, number + 1)?, this.field(&b, number + 1)?);
                    this.if_variant(&a, number, |this| this.compare_fields(&first, &second, &mut comparison))?;
                }
            } else {
                this.compare_fields(&a, &b, &mut comparison)?;
            }
            let equal = this.verdict([Operand::usize(0); 2], &result);
            this.deliver(&mut comparison.verdict, equal)
        })?;
        self.ir.push(StmtKind::Block { label: done, body });
        self.collect(comparison.verdict)
    }

    fn compare_fields(&mut self, a: &Place, b: &Place, comparison: &mut Comparison<'_>) -> Lowered<()> {
        let Some(fields) = a.ty.as_struct() else { return self.wrong_fact() };
        let twins: Vec<_> = comparison.fields.by_ref().take(fields.fields.len()).copied().collect();
        for (index, twin) in twins.into_iter().enumerate() {
            let Some(twin) = twin else {
                return self.refuse(format!(
                    "comparing `{}` compares its field `{}`, whose impl is host code; add `#[device]` to that impl, \
                     or derive it",
                    comparison.owner, fields.record.fields[index].name
                ));
            };
            let mut side = |place| self.field(place, index).and_then(|field| self.borrow(&field, false));
            let args = vec![side(a)?, side(b)?];
            let verdict = self.within_limits(|this| this.call(twin, args))?;
            self.end_unless_equal(verdict, comparison)?;
        }
        Ok(())
    }

    fn end_unless_equal(&mut self, verdict: Val, comparison: &mut Comparison<'_>) -> Lowered<()> {
        // `true`, `Equal` and `Some(Equal)` are the verdicts in which every number is 1.
        let mut is_equal = Operand::bool(true);
        self.map_scalars(verdict.clone().into(), &mut |this, number| {
            let one = Operand::integer(this.ir.kernel.type_of(number), EQUAL);
            let is_one = this.ir.binary(Binary::Eq, number, one);
            is_equal = this.ir.binary(Binary::And, is_equal, is_one);
            number
        })?;
        self.either(is_equal, |this, is_equal| {
            if is_equal {
                return Ok(());
            }
            this.deliver(&mut comparison.verdict, verdict.clone())?;
            this.jump(StmtKind::Break(comparison.done))
        })
    }

    /// How many variants have a lower discriminant than the one in `place`.
    fn rank(&mut self, place: &Place, discriminants: &[i128]) -> Lowered<Operand> {
        let number = self.variant_number(place)?;
        let mut sorted = discriminants.to_vec();
        sorted.sort_unstable();
        let mut rank = number;
        for (index, discriminant) in discriminants.iter().enumerate() {
            let lower = sorted.partition_point(|other| other < discriminant);
            if lower != index {
                let is_it = self.is_variant(place, index)?;
                rank = self.ir.op(Op::Select(is_it, Operand::integer(Scalar::U32, lower as i128), rank));
            }
        }
        Ok(rank)
    }

    /// How two integers compare, as a `bool`, an `Ordering` or an `Option<Ordering>`.
    fn verdict(&mut self, [a, b]: [Operand; 2], ty: &Ty) -> Val {
        let Some(Kind::Enum(variants)) = ty.kind() else {
            return Val::scalar(Scalar::Bool, self.ir.binary(Binary::Eq, a, b));
        };
        let [at_least, above] = [Binary::Ge, Binary::Gt].map(|op| {
            let holds = self.ir.binary(op, a, b);
            self.ir.cast(Scalar::U32, holds)
        });
        let mut order = vec![Data::Parts(Vec::new()); 4];
        order[0] = Data::Scalar(self.ir.binary(Binary::Add, at_least, above));
        match variants.len() {
            2 => enum_value(ty.clone(), 1, Data::Parts(vec![Data::Parts(order)])),
            _ => Val { ty: ty.clone(), data: Data::Parts(order) },
        }
    }

    /// Compares two values of a fieldless enum by the host's `answers`.
    pub fn tabulated(&mut self, answers: &[bool], args: Vec<Val>) -> Lowered<Val> {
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
