//! Where each region is, and the bounds check that every access goes through.
//!
//! [`Memory::resolve`] is the only thing that gives the host address of a kernel's pointer. It sees a whole warp request at a
//! time, and gives out an address only if all the bytes asked for lie in the pointer's own region.

use std::collections::BTreeSet;
use std::fmt;

use warpsmith_compiler::ir::{Kernel, RegionId, RegionKind, Scalar};
use warpsmith_compiler::launch::SharedLayout;

use super::RawView;
use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use super::pointer::{self, MAX_OFFSET, OFFSET_BITS};
use super::transfer::Transfer;

/// What memory holds before it is written: far from zero in every type, so that relying on it shows.
const UNWRITTEN: u8 = 0xCD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    /// Acquires if `ordered`.
    AtomicLoad {
        ordered: bool,
    },
    /// Releases if `ordered`.
    AtomicStore {
        ordered: bool,
    },
    /// A relaxed read-modify-write.
    Atomic,
    /// A read-modify-write whose result is dropped, so that the thread learns nothing from it.
    Reduction,
    /// An exchange whose result is dropped, which has no use for the old value at all.
    Overwrite,
}

impl Access {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Load | Self::AtomicLoad { .. })
    }
}

/// One memory instruction, executed by some lanes of one warp.
pub struct Request<'a> {
    pub access: Access,
    pub ty: Scalar,
    /// How many adjacent scalars each lane touches.
    pub count: usize,
    pub pointers: &'a Row,
    pub lanes: Lanes,
    /// The warp's place in its block.
    pub warp: usize,
}

/// An access that the kernel's own checks should have ruled out.
pub struct Violation {
    pub lane: usize,
    access: Access,
    bytes: u64,
    offset: u64,
    region: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let access = match self.access {
            Access::Load => "a load",
            Access::Store => "a store",
            Access::AtomicLoad { .. } => "an atomic load",
            Access::AtomicStore { .. } => "an atomic store",
            Access::Atomic | Access::Reduction | Access::Overwrite => "an atomic",
        };
        write!(f, "{access} of {} bytes is not valid at byte {} of {}", self.bytes, self.offset, self.region)
    }
}

#[derive(Clone, Copy)]
enum Place {
    /// Null, and regions that the launch did not supply.
    Nowhere,
    Buffer(*mut u8),
    /// An offset into [`Memory::constants`].
    Constant(usize),
    /// An offset into the block's shared memory.
    Shared(usize),
    /// An offset into the thread's local memory.
    Local(usize),
}

#[derive(Clone, Copy)]
struct Extent {
    place: Place,
    bytes: u64,
    writable: bool,
}

const NOWHERE: Extent = Extent { place: Place::Nowhere, bytes: 0, writable: false };

/// The memory of one launch.
pub struct Memory<'a> {
    kernel: &'a Kernel,
    /// By the tag of a pointer.
    extents: Vec<Extent>,
    /// The `Constant` and `Argument` regions.
    constants: Vec<u8>,
    shared_bytes: usize,
    /// For one thread.
    local_bytes: usize,
    addresses: [*mut u8; WARP_SIZE],
}

/// The shared memory of one block, and then the local memory of each of its threads.
pub struct BlockMemory {
    bytes: Vec<u8>,
}

impl<'a> Memory<'a> {
    /// Places the shared regions, and those of `used` that are local or constant.
    pub fn new(kernel: &'a Kernel, used: &BTreeSet<RegionId>, shared: &SharedLayout) -> Self {
        let mut memory = Self {
            kernel,
            extents: vec![NOWHERE; kernel.regions.len() + 1],
            constants: Vec::new(),
            shared_bytes: 0,
            local_bytes: 0,
            addresses: [std::ptr::null_mut(); WARP_SIZE],
        };
        for &id in used {
            let region = &kernel[id];
            match &region.kind {
                RegionKind::Constant(words) => memory.bind_constant(id, words),
                RegionKind::Local => {
                    memory.place(id, Place::Local(memory.local_bytes), region.layout.size(), true);
                    memory.local_bytes = memory.local_bytes.saturating_add(region.layout.size() as usize);
                }
                RegionKind::Argument | RegionKind::Buffer { .. } | RegionKind::Shared { .. } => {}
            }
        }
        for placed in shared.regions() {
            let bytes = kernel[placed.region].layout.size().saturating_mul(placed.len);
            // Summed here rather than trusted, since the safety of every access rests on it.
            memory.shared_bytes = memory.shared_bytes.max(bytes.saturating_add(placed.offset.into()) as usize);
            memory.place(placed.region, Place::Shared(placed.offset as usize), bytes, true);
        }
        memory
    }

    pub fn bind_constant(&mut self, region: RegionId, words: &[u64]) {
        let (layout, start) = (&self.kernel[region].layout, self.constants.len());
        self.constants.resize(start + layout.size() as usize, UNWRITTEN);
        layout.pack(words, &mut self.constants[start..]);
        self.place(region, Place::Constant(start), layout.size(), false);
    }

    /// # Safety
    ///
    /// `view` must be as [`super::Program::run`] requires, for as long as this is used.
    pub unsafe fn bind_buffer(&mut self, id: RegionId, view: RawView) {
        let region = &self.kernel[id];
        let writable = matches!(region.kind, RegionKind::Buffer { writable: true });
        self.place(id, Place::Buffer(view.ptr), region.layout.size().saturating_mul(view.len), writable);
    }

    fn place(&mut self, region: RegionId, place: Place, bytes: u64, writable: bool) {
        self.extents[pointer::tag(region)] = Extent { place, bytes: bytes.min(MAX_OFFSET), writable };
    }

    /// The size of a block's memory.
    pub fn block_bytes(&self, threads: usize) -> usize {
        self.local_bytes.saturating_mul(threads).saturating_add(self.shared_bytes)
    }

    /// Gives `None` if the host has no room.
    pub fn allocate_block(&self, threads: usize) -> Option<BlockMemory> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.block_bytes(threads)).ok()?;
        bytes.resize(self.block_bytes(threads), UNWRITTEN);
        Some(BlockMemory { bytes })
    }

    /// Wipes what an earlier block left in shared memory. Local memory is always written before it is read.
    pub fn start_block(&self, block: &mut BlockMemory) {
        // SAFETY: the bytes lie within the slice. Unlike `fill`, this is quick in an unoptimised build too.
        unsafe { block.bytes[..self.shared_bytes].as_mut_ptr().write_bytes(UNWRITTEN, self.shared_bytes) };
    }

    /// Checks a request, and finds the host address of each lane's access.
    pub fn resolve<'m>(
        &'m mut self,
        block: &'m mut BlockMemory,
        request: &Request<'_>,
    ) -> Result<Transfer<'m>, Violation> {
        let &Request { access, ty, count, pointers, lanes, warp } = request;
        let (bytes, misalignment) = (ty.size() * count as u64, ty.size() - 1);
        let threads = warp * WARP_SIZE + lanes.span().end;
        assert!(self.block_bytes(threads) <= block.bytes.len(), "the lanes belong to the block");

        // The lanes nearly always point into one region, so it is looked up only when the tag changes.
        let (mut tag, mut base, mut lane_stride, mut limit) = (0, std::ptr::null_mut(), 0, 0);
        // A view of small elements may start anywhere, and be cast to larger ones further on.
        let mut start = 0;
        for_lanes!(lane in lanes => {
            let (pointer, offset) = (pointers[lane], pointers[lane] & MAX_OFFSET);
            if pointer >> OFFSET_BITS != tag {
                tag = pointer >> OFFSET_BITS;
                let extent = *self.extents.get(tag as usize).unwrap_or(&NOWHERE);
                (base, lane_stride) = self.locate(extent.place, block, warp);
                start = if let Place::Buffer(start) = extent.place { start.addr() as u64 } else { 0 };
                limit = if extent.writable || !access.writes() { extent.bytes } else { 0 };
            }
            if offset + bytes > limit || (start + offset) & misalignment != 0 {
                return Err(Violation { lane, access, bytes, offset, region: self.describe(tag as usize) });
            }
            self.addresses[lane] = base.wrapping_add(lane * lane_stride + offset as usize);
        });
        // SAFETY: each lane's bytes lie in its region, which is writable unless this is a load. The region is a view
        // that `bind_buffer` was promised, or part of `self.constants` or `block`, which both stay borrowed.
        Ok(unsafe { Transfer::new(request, &self.addresses) })
    }

    /// Reads 16-bit numbers from `pointer` on, `stride` of them apart. Gives `None` unless they are all in one read-only region.
    pub fn read_halves(&self, pointer: u64, stride: u64, halves: &mut [u16]) -> Option<()> {
        let Some(last) = (halves.len() as u64).checked_sub(1) else { return Some(()) };
        let (extent, offset) = (self.extents.get((pointer >> OFFSET_BITS) as usize)?, pointer & MAX_OFFSET);
        let start = match extent.place {
            _ if extent.writable
                || last.checked_mul(stride)?.checked_mul(2)?.checked_add(offset + 2)? > extent.bytes =>
            {
                return None;
            }
            Place::Buffer(start) => start.cast_const(),
            Place::Constant(start) => self.constants[start..].as_ptr(),
            Place::Nowhere | Place::Shared(_) | Place::Local(_) => return None,
        };
        let first = start.wrapping_add(offset as usize).cast::<u16>();
        // SAFETY: every number lies in the region, which is a view that `bind_buffer` was promised or part of `self.constants`.
        unsafe {
            match stride {
                1 => std::ptr::copy_nonoverlapping(first.cast::<u8>(), halves.as_mut_ptr().cast(), size_of_val(halves)),
                _ => (0..)
                    .zip(halves)
                    .for_each(|(index, half)| *half = first.add(index * stride as usize).read_unaligned()),
            }
        }
        Some(())
    }

    /// The first of `lanes` whose address on a GPU would not be a multiple of `bytes`, a power of two.
    pub fn misaligned(&self, pointers: &Row, lanes: Lanes, bytes: u64) -> Option<usize> {
        for_lanes!(lane in lanes => {
            let start = match self.extents.get((pointers[lane] >> OFFSET_BITS) as usize).unwrap_or(&NOWHERE).place {
                Place::Buffer(start) => start.addr(),
                Place::Shared(offset) => offset,
                // The compiler places these, so only the offset within one is known.
                Place::Nowhere | Place::Constant(_) | Place::Local(_) => 0,
            };
            if (start as u64).wrapping_add(pointers[lane] & MAX_OFFSET) & (bytes - 1) != 0 {
                return Some(lane);
            }
        });
        None
    }

    /// Where a region starts for the first lane of a warp, and how much later for each next lane.
    fn locate(&mut self, place: Place, block: &mut BlockMemory, warp: usize) -> (*mut u8, usize) {
        match place {
            Place::Nowhere => (std::ptr::null_mut(), 0),
            Place::Buffer(start) => (start, 0),
            Place::Constant(offset) => (self.constants.as_mut_ptr().wrapping_add(offset), 0),
            Place::Shared(offset) => (block.bytes.as_mut_ptr().wrapping_add(offset), 0),
            Place::Local(offset) => {
                let first_lane = self.block_bytes(warp * WARP_SIZE);
                (block.bytes.as_mut_ptr().wrapping_add(first_lane + offset), self.local_bytes)
            }
        }
    }

    #[cold]
    fn describe(&self, tag: usize) -> String {
        let Some(region) = tag.checked_sub(1).and_then(|index| self.kernel.regions.get(index)) else {
            return "no region".to_owned();
        };
        let Extent { bytes, writable, .. } = self.extents[tag];
        let name = region.name.as_ref().map_or("a region".to_owned(), |name| format!("`{name}`"));
        format!("{name}, which has {bytes} {}bytes", if writable { "" } else { "read-only " })
    }
}
