//! What a compiled launch takes of a GPU, worked out with NVRTC alone.

use std::fmt;

use warpsmith_compiler::target::Architecture;

use crate::cuda::Nvrtc;
use crate::host::backend::occupancy::Footprint;
use crate::host::{Occupancy, OccupancyLimit, Plan};
use crate::{Error, Result};

/// The registers and memory of a compiled launch, and the occupancy that they allow, from [`Plan::report`].
///
/// It prints as a short table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResourceReport {
    /// The kernel's name.
    pub kernel: &'static str,
    /// What it was compiled for, such as `sm_90`.
    pub architecture: String,
    /// The threads in each block.
    pub threads_per_block: usize,
    /// The 32-bit registers of each thread.
    pub registers: usize,
    /// The shared memory of each block.
    pub shared_bytes: usize,
    /// The local memory of each thread: spilled registers, and arrays that are not kept in registers.
    pub local_bytes: usize,
    /// The bytes stored by the instructions that spill registers. Each counts once, however often it runs.
    pub spill_store_bytes: usize,
    /// The bytes loaded by the instructions that bring them back, counted in the same way.
    pub spill_load_bytes: usize,
    /// Whether the compiler had to wait for each `wgmma` before it starts the next, which about halves their speed.
    pub serialises_wgmma: bool,
    /// How much of the launch a multiprocessor can hold. With no blocks, that architecture cannot run it.
    pub occupancy: Occupancy,
    /// Every resource that is too scarce for one more block. There is at least one.
    pub limited_by: Vec<OccupancyLimit>,
}

impl Plan {
    /// What this launch takes of a GPU of an `architecture` such as `"sm_90"`. This needs NVRTC, but no GPU or driver.
    ///
    /// The figures are the compiler's own, and are kept in the disk cache.
    ///
    /// # Errors
    /// As [`compile`](Self::compile), or if the architecture is older than `sm_70` or newer than `sm_121`.
    pub fn report(&self, architecture: &str) -> Result<ResourceReport> {
        let plan = self.on(architecture)?;
        let usage = Nvrtc::any()?.usage(self.kernel, &plan.program, architecture)?;
        let Some(multiprocessor) = Architecture::parse(architecture).and_then(Architecture::multiprocessor) else {
            return Err(Error::UnknownArchitecture { architecture: architecture.to_owned() });
        };
        let block = Footprint { shared_bytes: plan.block.shared_bytes + usage.static_shared, ..plan.block };
        let (occupancy, limited_by) = block.fit(multiprocessor, usage.registers);
        Ok(ResourceReport {
            kernel: self.kernel,
            architecture: architecture.to_owned(),
            threads_per_block: block.threads,
            registers: usage.registers,
            shared_bytes: block.shared_bytes,
            local_bytes: usage.stack,
            spill_store_bytes: usage.spill_stores,
            spill_load_bytes: usage.spill_loads,
            serialises_wgmma: usage.serialises_wgmma,
            occupancy,
            limited_by,
        })
    }
}

impl fmt::Display for ResourceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel `{}` on {}, in blocks of {}", self.kernel, self.architecture, self.threads_per_block)?;
        writeln!(f, "  registers      {} a thread", self.registers)?;
        writeln!(f, "  shared memory  {} bytes a block", self.shared_bytes)?;
        writeln!(f, "  local memory   {} bytes a thread", self.local_bytes)?;
        match (self.spill_store_bytes, self.spill_load_bytes) {
            (0, 0) => writeln!(f, "  spills         none")?,
            (stores, loads) => writeln!(f, "  spills         {stores} bytes stored, {loads} loaded")?,
        }
        if self.serialises_wgmma {
            writeln!(f, "  tensor cores   each wgmma is waited for before the next starts")?;
        }
        let Occupancy { blocks_per_multiprocessor: blocks, warps_per_multiprocessor: warps, fraction } = self.occupancy;
        if blocks == 0 {
            writeln!(f, "  occupancy      none: a block does not fit, so the launch would be refused")?;
        } else {
            let plural = |count| if count == 1 { "" } else { "s" };
            write!(f, "  occupancy      {:.0}%: {warps} warp{} ", 100.0 * fraction, plural(warps))?;
            writeln!(f, "in {blocks} block{} on each multiprocessor", plural(blocks))?;
        }
        let mut lead = "  limited by     ";
        for limit in &self.limited_by {
            write!(f, "{lead}{limit}")?;
            lead = " and ";
        }
        Ok(())
    }
}
