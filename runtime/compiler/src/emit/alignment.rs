//! What each region's declaration must be aligned to.
//!
//! A kernel can see an address only by lending it to inline PTX. Lowering splits structs into their fields, so a local,
//! constant or argument region may be part of a struct that was aligned to more than it is. One that is lent therefore
//! gets the largest alignment of any of the kernel's structs.

use crate::ir::{Effect, Kernel, MAX_ALIGN, Op, Operand, Region, RegionId, Scalar, StmtKind, walk};

#[derive(Clone, Copy)]
pub struct Alignment {
    /// In bytes, if that is more than the region's C type gives.
    pub beyond_type: Option<u64>,
    /// Whether inline PTX may get an address in the region.
    pub lent: bool,
}

/// By region.
pub fn of_regions(kernel: &Kernel) -> Vec<Alignment> {
    // For each pointer, the region that it is known to point into.
    let mut homes: Vec<Option<RegionId>> = vec![None; kernel.values.len()];
    let (mut lent, mut any_lent) = (vec![false; kernel.regions.len()], false);
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(value, Op::Address(region)) => homes[value.index()] = Some(region),
        StmtKind::Let(
            value,
            Op::Element { base: Operand::Value(base), .. } | Op::Field { base: Operand::Value(base), .. },
        ) => homes[value.index()] = homes[base.index()],
        StmtKind::Effect(_, Effect::Ptx { ref inputs, .. }) => {
            for input in inputs {
                match *input {
                    Operand::Value(value) if kernel[value].ty == Scalar::Ptr => match homes[value.index()] {
                        Some(region) => lent[region.index()] = true,
                        None => any_lent = true,
                    },
                    _ => {}
                }
            }
        }
        _ => {}
    });
    let alignment = |(region, lent): (&Region, bool)| {
        let (own, lent) = (region.layout.align(), lent || any_lent);
        let needed = if lent { own.max(kernel.largest_align) } else { own };
        Alignment { beyond_type: (needed > own.min(MAX_ALIGN)).then_some(needed), lent }
    };
    kernel.regions.iter().zip(lent).map(alignment).collect()
}

impl Alignment {
    /// What the region's declaration starts with.
    pub fn specifier(self) -> String {
        self.beyond_type.map_or(String::new(), |bytes| format!("alignas({bytes}) "))
    }
}
