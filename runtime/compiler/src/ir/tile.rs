//! Tiles: matrices that a whole block loads, multiplies on tensor cores and stores.
//!
//! A tile in registers is a local array in each thread, so everything done to its elements is ordinary IR. The array
//! holds *pairs* of neighbours in a row, and two 16-bit numbers share a `U32`. [`TileOp::Position`] says where a pair lies.
//!
//! A tile in shared memory is a *window* of a *pipeline*. In the source IR a pipeline names the windows of all its steps
//! when it opens, and a step's windows are there when it is taken:
//!
//! ```text
//! n = Open(p) steps
//! for k in 0..Min(n, steps) { Fetch(p, 0) ..; Fetch(p, 1) .. }
//! loop { Next(p) has_step; Product(p) &sum }
//! ```
//!
//! [`passes::tiles`](crate::passes::tiles) makes that asynchronous for a GPU, with the operations from `Wait` on.

use std::sync::Arc;

use super::{Effect, Formula, Half, Kernel, Label, LocId, RegionId, Scalar, StmtKind};
use crate::target::WARP_SIZE;

/// The threads that run one `wgmma`: a warpgroup.
pub const WARPGROUP: u32 = 128;

/// The rows of a tile that one warp holds at a time.
pub const STRIP: u32 = 16;

/// Swizzled shared memory repeats its pattern every so many bytes, so each window is aligned to that.
pub const SWIZZLE_BYTES: u32 = 1024;

/// What a warp stores through at a time, and twice that is its *outbox*.
pub const OUTBOX_PANEL: Extent = Extent { rows: STRIP, columns: 64 };

/// The registers that a thread needs beside its part of a tile.
pub const SPARE_REGISTERS: u32 = 32;

/// The effects of tiles. All but `Position` are made by the whole block, with the same operands in every thread except
/// for the pointers to its own registers.
///
/// A *corner* is seven operands: a pointer to a matrix, its rows and columns, their two strides, and a row and a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileOp {
    /// `(pair)`: gives the row and column of the first element of one of this thread's pairs, as two `U32`s.
    Position(Extent),
    /// `(steps)`: starts a pipeline afresh. It gives `steps` again, which hides from other passes whether the loop that
    /// follows runs at all, and then a `U32` that stands for the pipeline until the `bind` pass.
    Open(PipelineId),
    /// `(corner)`: names a window of the current step, by its number.
    Fetch(PipelineId, u16),
    /// `(has_step)`: gives up the pipeline's latest step, and takes another if `has_step`.
    Next(PipelineId),
    /// `(sum)`, or `(sum, a)` if the left factor is in registers.
    Product(Product),
    /// `(tile, corner)`: writes those elements that lie inside the matrix.
    Store(Extent, Scalar),
    /// `(sum, words, ..)`: waits until at most this many products are running. The operands are the sums that are done then.
    Wait(u32),
    /// `(sum, words)`: puts a sum in its registers here and now, which is free if it `is_zero`.
    Settle { is_zero: bool },
    /// Gives the number of the step that the next `Fetch`es are for, a `U64`, once there is room for it.
    Claim(PipelineId),
    /// Ends the `Fetch`es of a step.
    Commit(PipelineId),
    /// Waits for all the pipeline's copies, and gives up its steps. It does nothing to one that is not open.
    Close(PipelineId),
    /// Waits until the tiles that this thread has stored are in memory.
    Flush,

    /// A `Flush`, and a barrier that the producer warps take no part in.
    Sync,
    /// Gives whether this thread is in the half of the block that refills a stage after its products, not before them.
    CopiesLate,
    /// Gives whether this thread is in the warpgroup of producers, which follows the kernel's own threads.
    IsProducer,
    /// Gives whether this thread speaks for the producer warp with this number.
    Leads(u32),
}

/// The size of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub rows: u32,
    pub columns: u32,
}

index_vec::define_index_type! {
    /// An index into [`Tiles::pipelines`].
    pub struct PipelineId = u16;
    DEBUG_FORMAT = "p{}";
}

/// `sum += a * b`, where `a` has `depth` columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub sum: Extent,
    pub depth: u32,
    pub format: Half,
    /// Absent if it is in registers.
    pub a: Option<Staged>,
    pub b: Staged,
    /// If not, the sum counts as zero, whatever its registers hold.
    pub adds: bool,
}

/// A window of the step that a pipeline took last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staged {
    pub pipeline: PipelineId,
    pub window: u16,
    pub is_transposed: bool,
}

/// What a kernel with tiles has besides its statements.
#[derive(Clone, Debug, Default)]
pub struct Tiles {
    /// In the kernel's block, which is one-dimensional.
    pub threads: u32,
    pub pipelines: index_vec::IndexVec<PipelineId, Pipeline>,
    /// Whether some code needs each row of a tile to lie in one warp.
    pub keeps_rows: bool,
    /// Present once the kernel has been scheduled for a GPU.
    pub staging: Option<Staging>,
    /// One for each window and then for each store, as far as they could use the tensor memory accelerator (TMA).
    pub maps: Vec<TensorMap>,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub name: Option<String>,
    pub loc: LocId,
    /// As they lie in shared memory.
    pub windows: Vec<Extent>,
    /// The loop that names the windows.
    pub fetches: Label,
    /// Whether it is a `load()`, which has one step and so one stage.
    pub is_single: bool,
    /// Whether products may still read a step while the next is taken, so that it is given up one step late.
    pub lags: bool,
}

/// How a launch moves and multiplies its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Staging {
    /// Where the kernel's own shared memory ends, rounded up.
    pub offset: u32,
    /// How many steps each pipeline holds.
    pub stages: u32,
    /// If not, products use `mma.sync`.
    pub uses_wgmma: bool,
    /// Whether hidden producer warps make the copies, through TMA. If not, the kernel's threads do, through `cp.async`.
    pub uses_tma: bool,
    /// Whether stores go through shared memory and TMA too.
    pub uses_outboxes: bool,
}

/// The matrices that one window may lie in: all those of one shape that start in a buffer at a multiple of 16 bytes.
#[derive(Clone, Debug)]
pub struct TensorMap {
    pub region: RegionId,
    pub rows: Arc<Formula>,
    pub columns: Arc<Formula>,
    /// Between rows, in elements.
    pub stride: Arc<Formula>,
    pub window: Extent,
}

impl Extent {
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }

    /// What a window of this size takes of a stage.
    pub fn bytes(self) -> u32 {
        (self.rows * self.columns * 2).next_multiple_of(SWIZZLE_BYTES)
    }

    /// A window lies in shared memory as panels of this many columns, each swizzled across its rows.
    pub fn panel(self) -> u32 {
        1 << self.columns.trailing_zeros().min(6)
    }
}

impl Product {
    pub fn staged(&self) -> impl Iterator<Item = Staged> + use<> {
        self.a.into_iter().chain([self.b])
    }
}

impl Pipeline {
    pub fn stage_bytes(&self) -> u32 {
        self.windows.iter().map(|window| window.bytes()).sum()
    }

    pub fn stages(&self, stages: u32) -> u32 {
        if self.is_single { 1 } else { stages }
    }
}

impl Tiles {
    /// The shared memory that all pipelines take with this many stages. Each stage has two barriers, which come last.
    pub fn bytes(&self, stages: u32) -> u64 {
        self.pipelines.iter().map(|one| u64::from(one.stages(stages)) * u64::from(one.stage_bytes() + 16)).sum()
    }

    /// The shared memory that all warps' outboxes take. They come first.
    pub fn outbox_bytes(&self) -> u32 {
        self.threads / WARP_SIZE as u32 * 2 * OUTBOX_PANEL.bytes()
    }

    /// Where the stages start in shared memory.
    pub fn start(&self, staging: Staging) -> u32 {
        staging.offset + if staging.uses_outboxes { self.outbox_bytes() } else { 0 }
    }

    /// How many windows the first `pipelines` have.
    pub fn windows(&self, pipelines: usize) -> usize {
        self.pipelines.iter().take(pipelines).map(|one| one.windows.len()).sum()
    }

    /// The registers of one of the kernel's threads, and the fewer that all threads start with if there are `producers`.
    pub fn registers(&self, min_blocks: Option<usize>, producers: bool) -> (u32, u32) {
        const MOST: u32 = 255;
        let all = self.threads + if producers { WARPGROUP } else { 0 };
        let even = (65_536 / min_blocks.unwrap_or(1) as u32 / all / 8 * 8).min(MOST);
        if !producers || even == MOST || even <= PRODUCER_REGISTERS {
            return (even, even);
        }
        ((even * all - PRODUCER_REGISTERS * WARPGROUP) / self.threads / 8 * 8, even)
    }
}

/// What a producer warp keeps of its registers.
pub const PRODUCER_REGISTERS: u32 = 40;

impl Kernel {
    /// The hidden threads that follow the kernel's own in each block.
    pub fn producers(&self) -> u32 {
        if self.tiles.as_ref().and_then(|tiles| tiles.staging).is_some_and(|staging| staging.uses_tma) {
            WARPGROUP
        } else {
            0
        }
    }

    /// Those that are among its parameters.
    pub fn tensor_maps(&self) -> &[TensorMap] {
        match &self.tiles {
            Some(Tiles { maps, staging: Some(Staging { uses_outboxes: true, .. }), .. }) => maps,
            Some(tiles) if self.producers() > 0 => &tiles.maps[..tiles.windows(usize::MAX)],
            _ => &[],
        }
    }
}

impl StmtKind {
    /// The operation, if this is one that a whole block makes on tiles.
    pub fn tile_op(&self) -> Option<TileOp> {
        match *self {
            Self::Effect { effect: Effect::Tile(op), .. } if !matches!(op, TileOp::Position(_)) => Some(op),
            _ => None,
        }
    }
}
