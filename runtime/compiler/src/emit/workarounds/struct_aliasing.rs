//! Keeps the CUDA compiler from reordering accesses that overlap across the end of a struct.
//!
//! **Input:** one access that covers parts of two structs of one type, such as `p.position.z` and `p.velocity.x`, beside a
//! plain access to one of those fields. A wide access may do that, and so may one through a cast slice.
//!
//! **Failure:** NVRTC 12.0 and later decide by the fields' offsets in that type that the two cannot alias, and so move a
//! load ahead of a store or drop a store. They also split a wide access, and then misjudge its halves.
//!
//! **Remedy:** such a pointer has a zero added that the optimiser cannot see (`untyped.cuh`). Memory that nothing writes
//! needs none.

use std::iter::successors;

use crate::emit::emitter::Emitter;
use crate::emit::expr::Expr;
use crate::emit::helpers::Helper;
use crate::emit::pointer::Pointer;
use crate::ir::{Layout, Op, Operand, Record};

fn as_record(layout: &Layout) -> Option<&Record> {
    if let Layout::Record(record) = layout.without_arrays() { Some(record) } else { None }
}

impl Emitter<'_> {
    /// The address for a wide access of `bytes` at `ptr`, which prints as `pointer`.
    pub fn wide_address(&mut self, ptr: Operand, bytes: u64, pointer: &Pointer) -> Expr {
        let path = self.paths.of(ptr);
        let region = path.region.map(|region| &self.kernel[region]);
        let is_read_only = region.is_some_and(|region| region.kind.is_read_only());
        let steps = successors(self.paths.step(ptr), |&(_, base)| self.paths.step(base));
        let on_the_way = steps.filter_map(|(op, _)| match op {
            Op::Field { record, .. } => Some(&**record),
            Op::Element { element, .. } => as_record(element),
            _ => None,
        });
        let stays_inside = path.record.is_some_and(|record| path.offset + bytes <= record.end);
        let may_cross = on_the_way
            .chain(region.and_then(|region| as_record(&region.layout)))
            .any(|record| !stays_inside || record.fields.iter().any(|field| as_record(&field.layout).is_some()));
        self.untyped_if(may_cross && !is_read_only && !self.is_in_one_plain_struct(ptr, bytes), pointer)
    }

    /// Whether the access lies within the last struct on its way, and that holds no other struct.
    fn is_in_one_plain_struct(&self, ptr: Operand, bytes: u64) -> bool {
        match self.paths.step(ptr) {
            Some((Op::Element { index, element, .. }, base)) => {
                let before = index.word().and_then(|index| index.checked_mul(element.size()));
                as_record(element).is_none()
                    && before.is_some_and(|before| self.is_in_one_plain_struct(base, before.saturating_add(bytes)))
            }
            Some((Op::Field { record, field, .. }, _)) => {
                record.fields[*field].offset.saturating_add(bytes) <= record.size
                    && record.fields.iter().all(|field| as_record(&field.layout).is_none())
            }
            _ => false,
        }
    }

    /// The address to cast, so that `pointer` points to `wanted`.
    pub fn address_for_cast(&mut self, pointer: &Pointer, wanted: Option<&Layout>) -> Expr {
        let reinterprets = pointer
            .ty
            .pointee
            .as_ref()
            .zip(wanted)
            .is_some_and(|(from, to)| as_record(from).is_some() && from.without_arrays() != to.without_arrays());
        self.untyped_if(reinterprets && !pointer.ty.constant, pointer)
    }

    fn untyped_if(&mut self, is_needed: bool, pointer: &Pointer) -> Expr {
        if is_needed { self.call(Helper::Untyped, "untyped", [pointer.value()]) } else { pointer.value() }
    }
}
