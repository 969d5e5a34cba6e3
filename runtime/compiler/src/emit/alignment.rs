//! What each region's declaration must be aligned to.
//!
//! A kernel can observe an address only by lending it to inline PTX or by casting a slice.
//! Lowering splits structs into their fields, so a
//! local, constant or argument region may come from a struct with a stricter alignment than its own. A region that is
//! lent therefore gets the largest alignment of any of the kernel's structs.

use index_vec::IndexVec;

use crate::analysis::pointers::Pointers;
use crate::ir::{Effect, Kernel, MAX_ALIGN, Region, RegionId, Scalar, StmtKind, walk};

#[derive(Clone, Copy)]
pub struct Alignment {
    /// In bytes, if that is more than the region's C type gives.
    pub beyond_type: Option<u64>,
    /// Whether inline PTX may get an address in the region.
    pub lent: bool,
}

pub fn of_regions(kernel: &Kernel) -> IndexVec<RegionId, Alignment> {
    let (pointers, mut lent, mut any_lent) = (Pointers::new(kernel), kernel.per_region(false), false);
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Effect { effect: Effect::Ptx(_) | Effect::IsAligned, operands, .. } = &stmt.kind else { return };
        for &ptr in
            operands.iter().filter(|operand| operand.value().is_some_and(|value| kernel[value].ty == Scalar::Ptr))
        {
            match pointers.place(ptr) {
                Some(place) => lent[place.region] = true,
                None => any_lent = true,
            }
        }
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
