//! Moves whole values between operands and memory.

use warpsmith_compiler::ir::{Direction, For, Label, Op, Operand, RegionKind, Scalar, StmtKind, Unroll};

use super::value::Data;
use super::{Lowered, Lowerer};
use crate::front::ty::Ty;

/// An array with more scalars than this is moved by a loop.
const MAX_UNROLLED: u64 = 16;

/// The widest access that a GPU has.
const WIDEST: u64 = 16;

/// The integers that a counted loop visits.
pub struct Progression {
    pub start: Operand,
    pub end: Operand,
    pub inclusive: bool,
    pub direction: Direction,
}

impl Progression {
    pub fn below(count: Operand) -> Self {
        Self {
            start: Operand::usize(0),
            end: count,
            inclusive: false,
            direction: Direction::Up { step: Operand::usize(1) },
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn allocate(&mut self, ty: &Ty, name: Option<&str>) -> Operand {
        let region = self.ir.region(name.map(str::to_owned), ty.layout(), RegionKind::Local);
        self.ir.op(Op::Address(region))
    }

    pub(super) fn element(&mut self, base: Operand, element: &Ty, index: Operand) -> Operand {
        self.ir.op(Op::Element { base, index, element: element.layout() })
    }

    pub(super) fn load(&mut self, ty: &Ty, ptr: Operand, frozen: bool) -> Data {
        match ty.held_as() {
            ty if ty.layout().size() == 0 => Data::zero(&ty),
            Ty::Scalar(scalar) => Data::Scalar(self.ir.load(scalar, ptr)),
            Ty::Struct(fields) => {
                let field = |(field, ty)| {
                    let ptr = self.ir.op(Op::Field { base: ptr, record: fields.record.clone(), field });
                    self.load(ty, ptr, frozen)
                };
                Data::Parts(fields.fields.iter().enumerate().map(field).collect())
            }
            Ty::Array(..) if frozen => Data::Stored(ptr),
            Ty::Array(..) if ty.layout().scalar_count() > MAX_UNROLLED => {
                let copy = self.allocate(ty, None);
                self.store(ty, copy, &Data::Stored(ptr));
                Data::Stored(copy)
            }
            Ty::Array(element, len) => {
                let mut items = Vec::new();
                for (first, count) in runs(&element, len) {
                    let ptr = self.element(ptr, &element, Operand::usize(first));
                    if let Ty::Scalar(scalar) = *element {
                        let values: Vec<_> = (0..count).map(|_| self.ir.value(scalar, None)).collect();
                        items.extend(values.iter().map(|&value| Data::Scalar(value.into())));
                        self.ir.push(StmtKind::Load { values, ptr });
                    } else {
                        items.push(self.load(&element, ptr, false));
                    }
                }
                Data::Parts(items)
            }
            ty => Data::zero(&ty),
        }
    }

    pub(super) fn store(&mut self, ty: &Ty, ptr: Operand, data: &Data) {
        let is_small = ty.layout().scalar_count() <= MAX_UNROLLED;
        match (ty.held_as(), data) {
            (ty, _) if ty.layout().size() == 0 => {}
            (_, Data::Scalar(operand)) => self.ir.store(ptr, *operand),
            (Ty::Struct(fields), Data::Parts(parts)) => {
                for (field, (ty, part)) in fields.fields.iter().zip(parts).enumerate() {
                    let ptr = self.ir.op(Op::Field { base: ptr, record: fields.record.clone(), field });
                    self.store(ty, ptr, part);
                }
            }
            (Ty::Array(element, len), Data::Parts(items)) => {
                for (first, count) in runs(&element, len) {
                    let ptr = self.element(ptr, &element, Operand::usize(first));
                    let run = &items[first as usize..(first + count) as usize];
                    let scalars = run.iter().map(|item| if let Data::Scalar(item) = item { Some(*item) } else { None });
                    match scalars.collect() {
                        Some(values) => self.ir.push(StmtKind::Store { ptr, values }),
                        None => self.store(&element, ptr, &run[0]),
                    }
                }
            }
            (Ty::Array(_, len), Data::Repeat(item)) if is_small => {
                self.store(ty, ptr, &Data::Parts(vec![(**item).clone(); len as usize]));
            }
            (Ty::Array(..), Data::Stored(from)) if is_small => {
                let items = self.load(ty, *from, false);
                self.store(ty, ptr, &items);
            }
            (Ty::Array(element, len), _) => {
                let label = self.ir.label(None);
                // The body neither diverges nor refuses.
                let _ = self.counted(label, Progression::below(Operand::usize(len)), Unroll::Auto, |this, index| {
                    let item = match data {
                        Data::Repeat(item) => (**item).clone(),
                        Data::Stored(from) => {
                            let from = this.element(*from, &element, index);
                            this.load(&element, from, true)
                        }
                        _ => Data::zero(&element),
                    };
                    let to = this.element(ptr, &element, index);
                    this.store(&element, to, &item);
                    Ok(())
                });
            }
            _ => {}
        }
    }

    pub(super) fn counted(
        &mut self,
        label: Label,
        Progression { start, end, inclusive, direction }: Progression,
        unroll: Unroll,
        body: impl FnOnce(&mut Self, Operand) -> Lowered<()>,
    ) -> Lowered<()> {
        let counter = self.ir.value(self.ir.kernel.type_of(start), None);
        let (body, _) = self.body(|this| body(this, counter.into()))?;
        self.ir.push(StmtKind::For(Box::new(For { label, counter, start, end, inclusive, direction, unroll, body })));
        Ok(())
    }
}

/// Splits an array into the runs that one access may move: the first index and the length of each.
fn runs(element: &Ty, len: u64) -> impl Iterator<Item = (u64, u64)> + use<> {
    let width = match element {
        Ty::Scalar(scalar) if *scalar != Scalar::Bool => (WIDEST / scalar.size()).min(1 << len.trailing_zeros().min(4)),
        _ => 1,
    };
    (0..len / width).map(move |run| (run * width, width))
}
