//! The simulator: runs a kernel's IR on the host, with real blocks, barriers and shared memory.
//!
//! A kernel is translated once into flat [`code`], which is executed a warp at a time over rows of 32 lanes. That
//! spreads the cost of dispatch, and makes each memory instruction one warp request, as it is on a GPU.
//!
//! Three levels share out the time, each fairly and by counting rather than by a clock, so that every run of a launch
//! is the same: [`grid`] among resident blocks, [`block`] among warps, and [`groups`] among lanes that have diverged.
//! The first fault ends the whole launch, which leaves nothing waiting for the thread that faulted.
//!
//! Nothing that the launch's variant claims is relied on. Each claim is checked, and a false one is an internal error.

mod check;
mod code;
mod collective;
mod execute;
mod lanes;
mod memory;
mod pointer;
mod profile;
mod pure;
mod report;
#[cfg(test)]
mod tests;
mod transfer;
mod translate;

use std::sync::Arc;

pub use self::profile::{BranchCounts, GlobalCounts, Profile, ProfileCounts, ProfileLine, Profiler, SharedCounts};
use warpsmith_compiler::ir::Kernel;
use warpsmith_compiler::launch::Launch;

use crate::fault::Fault;
use crate::log::Log;

/// The memory behind one slice or reference parameter.
#[derive(Clone, Copy, Debug)]
pub struct RawView {
    pub ptr: *mut u8,
    /// In elements.
    pub len: u64,
}

/// A kernel, ready to be simulated any number of times.
pub struct Program {
    kernel: Arc<Kernel>,
    code: code::Code,
}

// A kernel's program is shared by every host thread that launches it.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<Program>();
};

impl Program {
    pub fn new(kernel: Arc<Kernel>) -> Self {
        let code = translate::translate(&kernel);
        Self { kernel, code }
    }

    /// Runs a launch to its end or to its first fault. The parameters take from `words` and `views` in order. What
    /// it printed until then replaces `log`.
    ///
    /// # Safety
    ///
    /// Until this returns, each view must point to `len` elements of its parameter's layout, whose scalars are
    /// initialised and which nothing else writes. The view of a writable parameter must also be valid for writes, and
    /// nothing else may read it.
    pub unsafe fn run(
        &self,
        launch: &Launch,
        words: &[u64],
        views: &[RawView],
        log: &mut Log,
        profiler: Option<&mut Profiler>,
    ) -> Result<(), Fault> {
        // SAFETY: the caller vouches for the views until this returns, and the context is dropped by then.
        let mut context = unsafe { execute::context::Context::new(&self.kernel, &self.code, launch, words, views) }?;
        context.profiler = profiler;
        let result = execute::grid::run(&mut context).map_err(|fault| context.shadow.first_cause(fault));
        *log = context.log;
        result
    }
}
