//! Lays a kernel's shared regions out in one block of memory.
//!
//! Regions of constant length come first, so that as many offsets as possible are constants in the emitted code.

use smallvec::SmallVec;

use super::error::Cause;
use super::formula::Formulas;
use crate::ir::{Formula, Kernel, Layout, MAX_ALIGN, RegionId, RegionKind};
use crate::request::Request;
use crate::target::MAX_SHARED_ALIGN;

/// How many regions a [`SharedLayout`] holds without allocating.
const FEW: usize = 4;

/// Where one shared region lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedRegion {
    pub region: RegionId,
    /// In bytes; a multiple of [`shared_align`].
    pub offset: u32,
    /// In elements.
    pub len: u64,
}

/// The shared memory of each block of one launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedLayout {
    /// The total.
    pub bytes: u32,
    regions: SmallVec<[SharedRegion; FEW]>,
}

impl SharedLayout {
    #[inline]
    pub(super) fn empty() -> Self {
        Self { bytes: 0, regions: SmallVec::new() }
    }

    /// Every shared region of the kernel, by rising offset. An empty launch has none.
    pub fn regions(&self) -> &[SharedRegion] {
        &self.regions
    }
}

/// What is known of a shared region's offset before a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedOffset {
    Fixed(u64),
    /// The region follows one whose length depends on the launch.
    Passed,
}

/// The kernel's shared regions, in the order of [`SharedLayout::regions`].
pub fn shared_offsets(kernel: &Kernel) -> Vec<(RegionId, SharedOffset)> {
    let mut regions: Vec<_> = kernel.regions.indices().filter_map(|id| Some((id, formulas(kernel, id)?))).collect();
    regions.sort_by_key(|(_, lens)| constant_len(lens).is_none());
    let mut end = Some(0u128);
    let place = |(id, lens): (RegionId, &[Formula])| {
        let start = end.map(|end| end.next_multiple_of(shared_align(&kernel[id].layout).into()));
        end = start.zip(constant_len(lens)).map(|(start, len)| start + bytes(kernel[id].layout.size(), len));
        (id, start.map_or(SharedOffset::Passed, |start| SharedOffset::Fixed(start as u64)))
    };
    regions.into_iter().map(place).collect()
}

/// The alignment of a shared region with these elements. It is never less than the size of the widest access.
pub fn shared_align(element: &Layout) -> u64 {
    element.align().max(MAX_ALIGN)
}

/// The name of the struct that `layout` is, or is an array of.
fn record_name(layout: &Layout) -> &'static str {
    match layout {
        Layout::Scalar(_) => "_",
        Layout::Array(element, _) => record_name(element),
        Layout::Record(record) => record.name,
    }
}

fn formulas(kernel: &Kernel, region: RegionId) -> Option<&[Formula]> {
    match &kernel[region].kind {
        RegionKind::Shared { lens } => Some(lens),
        _ => None,
    }
}

fn constant_len(lens: &[Formula]) -> Option<u64> {
    lens.iter().try_fold(0, |most: u64, len| match len {
        Formula::Const(len) => Some(most.max(len.word)),
        _ => None,
    })
}

/// The size of `len` elements, capped far above any limit so that sums of sizes cannot overflow.
fn bytes(size: u64, len: u64) -> u128 {
    (u128::from(size) * u128::from(len)).min(1 << 90)
}

/// All that a layout needs which does not depend on the launch.
pub(super) struct SharedPlanner {
    formulas: Formulas,
    regions: Vec<Demand>,
}

struct Demand {
    region: RegionId,
    element_size: u64,
    align: u64,
    /// Indices of the results of `formulas`.
    lens: Vec<usize>,
}

impl SharedPlanner {
    pub fn new(kernel: &Kernel) -> Self {
        let mut all = Formulas::default();
        let demand = |(region, _)| Demand {
            region,
            element_size: kernel[region].layout.size(),
            align: shared_align(&kernel[region].layout),
            lens: formulas(kernel, region).into_iter().flatten().map(|len| all.add(kernel, len)).collect(),
        };
        let regions: Vec<_> = shared_offsets(kernel).into_iter().map(demand).collect();
        Self { formulas: all, regions }
    }

    pub fn layout(&self, kernel: &Kernel, request: &Request<'_>, limit: usize) -> Result<SharedLayout, Cause> {
        let mut layout = SharedLayout::empty();
        let mut end = 0u128;
        self.formulas.evaluate(request, |results| {
            for demand in &self.regions {
                if demand.align > MAX_SHARED_ALIGN {
                    let (region, align, limit) = (&kernel[demand.region], demand.align, MAX_SHARED_ALIGN);
                    return Err(Cause::SharedAlign {
                        ty: record_name(&region.layout),
                        at: kernel[region.loc],
                        align,
                        limit,
                    });
                }
                let mut len = 0;
                for outcome in demand.lens.iter().filter_map(|&len| results[len]) {
                    if outcome.wrapped {
                        return Err(Cause::SharedWraps { at: kernel[kernel[demand.region].loc] });
                    }
                    len = len.max(outcome.word);
                }
                let start = end.next_multiple_of(demand.align.into());
                end = start + bytes(demand.element_size, len);
                layout.regions.push(SharedRegion { region: demand.region, offset: start as u32, len });
            }
            Ok(())
        })?;
        let limit = limit.min(u32::MAX as usize);
        if end > limit as u128 {
            let size = |placed: &&SharedRegion| bytes(kernel[placed.region].layout.size(), placed.len);
            let largest = layout.regions().iter().max_by_key(size);
            let (loc, elements) = largest.map_or((kernel.loc, 0), |placed| (kernel[placed.region].loc, placed.len));
            return Err(Cause::SharedBytes { bytes: end, limit, largest: kernel[loc], elements });
        }
        layout.bytes = end as u32;
        Ok(layout)
    }
}
