//! Compiling a launch ahead of time, and how many of its blocks a multiprocessor can hold.

use super::backend::Job;
use super::globals::with_stand_ins;
use super::multiprocessor::{Footprint, Multiprocessor, WARP};
use super::{Call, Device};
use crate::plan::{Launch, Request};
use crate::{Dim3, Result};

/// How much of a launch one multiprocessor can hold at once, from [`Device::occupancy`].
///
/// This is an upper bound set by the block's threads, registers and shared memory. A small grid may not reach it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The blocks that fit on a multiprocessor.
    pub blocks_per_multiprocessor: usize,
    /// The warps of those blocks. A block's partial last warp counts as a whole one.
    pub warps_per_multiprocessor: usize,
    /// Those warps over the most that a multiprocessor can hold, from 0 to 1.
    pub fraction: f64,
}

impl Occupancy {
    /// `blocks` like `block` on a multiprocessor with room for `threads`.
    pub(super) fn new(block: Footprint, blocks: usize, threads: usize) -> Self {
        let warps = blocks * block.warps();
        let fraction = (warps * WARP) as f64 / threads as f64;
        Self { blocks_per_multiprocessor: blocks, warps_per_multiprocessor: warps, fraction }
    }

    /// On an H100, whose limits the simulator has, if registers were free.
    pub(super) fn simulated(launch: &Launch) -> Self {
        Multiprocessor::of("sm_90").expect("it is in the table").fit(Footprint::of(launch), 0).0
    }
}

impl Device {
    /// Compiles and loads what launching `call` on `grid` blocks of `block` threads would run, and runs nothing.
    ///
    /// That launch then starts at once, on any stream. Threads may prepare different kernels in parallel.
    ///
    /// # Errors
    /// If the launch would be refused.
    pub fn prepare(&self, grid: impl Into<Dim3>, block: impl Into<Dim3>, call: &Call<'_>) -> Result<()> {
        self.occupancy(grid, block, call).map(drop)
    }

    /// How much of that launch a multiprocessor can hold at once. This [prepares](Self::prepare) it.
    ///
    /// The simulator answers for an H100's multiprocessor (64 warps, 32 blocks, and 228 KiB of shared memory, of which
    /// each block takes 1 KiB more than it uses), and counts no registers. [`Plan::report`](crate::Plan::report) does.
    ///
    /// # Errors
    /// If the launch would be refused.
    pub fn occupancy(&self, grid: impl Into<Dim3>, block: impl Into<Dim3>, call: &Call<'_>) -> Result<Occupancy> {
        let kernel = call.lower()?;
        call.accesses_on(self)?;
        let request = call.request(grid.into().axes(), block.into().axes());
        let request = Request { views: &with_stand_ins(kernel, request.views), ..request };
        let launch = kernel.plan(&request, &self.info().limits)?;
        self.engine().prepare(Job { kernel, request: &request, launch: &launch, profile: None })
    }
}
