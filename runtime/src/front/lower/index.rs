//! Indexing of arrays and slices, by a number or a range.

use std::rc::Rc;

use warpsmith_compiler::ir::{Binary, Operand, SiteKind};

use super::value::{Data, Place, Spot, Val};
use super::{Lowered, Lowerer};
use crate::front::ty::{Kind, Ty};

impl Lowerer<'_> {
    pub(super) fn len(&self, place: &Place) -> Lowered<Operand> {
        match (&place.ty, &place.spot) {
            (Ty::Array(_, len), _) => Ok(Operand::usize(*len)),
            (_, Spot::Memory { len: Some(len), .. }) => Ok(*len),
            _ => self.mismatch("index this"),
        }
    }

    fn element_type(&self, place: &Place) -> Lowered<Rc<Ty>> {
        let (Ty::Array(element, _) | Ty::Slice(element)) = &place.ty else { return self.mismatch("index this") };
        Ok(element.clone())
    }

    /// The item at an index that is known to be in bounds.
    pub(super) fn item(&mut self, place: &Place, index: Operand) -> Lowered<Place> {
        let ty = (*self.element_type(place)?).clone();
        let known = match (&place.spot, index.word()) {
            (Spot::Value(Data::Parts(items)), Some(index)) => items.get(index as usize),
            (Spot::Value(Data::Repeat(item)), _) => Some(&**item),
            _ => None,
        };
        let item = match known {
            Some(data) => Val { ty, data: data.clone() }.into(),
            None => {
                let (base, frozen) = (self.address(place).0, matches!(place.spot, Spot::Memory { frozen: true, .. }));
                let spot = Spot::Memory { ptr: self.element(base, &ty, index), len: None, frozen };
                Place { ty, spot, copy_of: None }
            }
        };
        Ok(Place { copy_of: place.copy_of, ..item })
    }

    /// The `len` items from `start`, which are known to be in bounds.
    pub(super) fn subslice(&mut self, place: &Place, start: Operand, len: Operand) -> Lowered<Place> {
        let element = self.element_type(place)?;
        let base = self.address(place).0;
        let spot = Spot::Memory { ptr: self.element(base, &element, start), len: Some(len), frozen: false };
        Ok(Place { ty: Ty::Slice(element), spot, copy_of: place.copy_of })
    }

    /// `place[index]`. Unless `on_gpu`, only the simulator checks it.
    pub(super) fn index(&mut self, place: &Place, index: Val, on_gpu: bool) -> Lowered<Place> {
        let (len, kind) = (self.len(place)?, if on_gpu { SiteKind::Bounds } else { SiteKind::UncheckedBounds });
        let Some(&Kind::Range { inclusive }) = index.ty.kind() else {
            let index = self.scalar(index)?;
            self.check_order(kind, index, Binary::Lt, len, |index, len| {
                format!("index out of bounds: the len is {len} but the index is {index}")
            });
            return self.item(place, index);
        };
        let [start, end] = self.range_ends(&index.into())?;
        let past_end = |end, len| format!("range end index {end} out of range for slice of length {len}");
        let end = end.map(|end| {
            self.check_order(kind, end, if inclusive { Binary::Lt } else { Binary::Le }, len, past_end);
            if inclusive { self.ir.binary(Binary::Add, end, Operand::usize(1)) } else { end }
        });
        match (start, end) {
            (Some(start), Some(end)) => self.check_order(kind, start, Binary::Le, end, |start, end| {
                format!("slice index starts at {start} but ends at {end}")
            }),
            (Some(start), None) => self.check_order(kind, start, Binary::Le, len, |start, len| {
                format!("range start index {start} out of range for slice of length {len}")
            }),
            (None, _) => {}
        }
        let start = start.unwrap_or(Operand::usize(0));
        let count = self.ir.binary(Binary::Sub, end.unwrap_or(len), start);
        self.subslice(place, start, count)
    }

    /// A range's `start` and `end`, where it has them.
    pub(super) fn range_ends(&mut self, range: &Place) -> Lowered<[Option<Operand>; 2]> {
        let mut end = |name| match range.ty.as_struct().and_then(|fields| fields.position(name)) {
            Some(index) => self.field(range, index).and_then(|field| self.read_scalar(&field)).map(Some),
            None => Ok(None),
        };
        Ok([end("start")?, end("end")?])
    }

    /// Checks `a op b`, on two `usize`s that the message shows.
    pub(super) fn check_order(
        &mut self,
        kind: SiteKind,
        a: Operand,
        op: Binary,
        b: Operand,
        text: fn(u64, u64) -> String,
    ) {
        let ok = self.ir.binary(op, a, b);
        self.check(kind, ok, vec![a, b], move |words| text(words[0], words[1]));
    }
}
