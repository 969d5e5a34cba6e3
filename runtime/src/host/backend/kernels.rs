//! The kernels that this process has used, each lowered once and shared by all devices.

use std::any::TypeId;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use warpsmith_compiler::ir;
use warpsmith_compiler::launch::{Launch, Planner};
use warpsmith_compiler::request::Request;
use warpsmith_compiler::target::Limits;

use super::gpu::Executable;
use super::memo::Memo;
use crate::front::KernelRef;
use crate::{Error, Result, sim};

static KERNELS: LazyLock<Memo<TypeId, Lowered>> = LazyLock::new(Memo::default);

/// A kernel's IR, and what each back end has made of it.
pub struct Lowered {
    /// Small and unique, so that a fault record can name the kernel.
    pub number: u32,
    pub prints: bool,
    pub planner: Planner,
    pub interpreted: OnceLock<sim::Program>,
    /// By GPU, block and the number of the variant.
    pub compiled: Memo<(usize, [u32; 3], usize), Executable>,
}

impl Lowered {
    pub fn of(kernel: &KernelRef) -> Result<&'static Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        KERNELS.get(kernel.id, || {
            let ir = (kernel.lower)().map_err(|refusal| Error::Unsupported {
                kernel: kernel.name,
                file: refusal.loc.file,
                line: refusal.loc.line,
                reason: refusal.message,
            })?;
            Ok(Self {
                number: COUNT.fetch_add(1, Ordering::Relaxed),
                prints: ir.prints(),
                planner: Planner::new(Arc::new(ir)),
                interpreted: OnceLock::new(),
                compiled: Memo::default(),
            })
        })
    }

    pub fn numbered(number: u32) -> Option<&'static Self> {
        KERNELS.find(|kernel| kernel.number == number)
    }

    pub fn ir(&self) -> &Arc<ir::Kernel> {
        self.planner.kernel()
    }

    #[inline]
    pub fn plan(&self, request: &Request<'_>, limits: &Limits) -> Result<Launch> {
        let refuse = |message| Error::InvalidLaunch { kernel: self.ir().name, message };
        self.planner.plan(request, limits).map_err(|error| refuse(error.to_string()))
    }
}
