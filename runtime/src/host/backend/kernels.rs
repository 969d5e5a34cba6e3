//! The kernels that this process has used, each lowered once and shared by all devices.

use std::any::TypeId;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use warpsmith_compiler::ir;
use warpsmith_compiler::launch::{Launch, Planner, Variant};
use warpsmith_compiler::request::Request;
use warpsmith_compiler::target::Target;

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
    interpreted: OnceLock<sim::Program>,
    /// By the address of the variant.
    interpreted_final: Memo<usize, sim::Program>,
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
                interpreted_final: Memo::default(),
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

    /// The source IR, ready for the simulator.
    pub fn interpreted(&self) -> &sim::Program {
        self.interpreted.get_or_init(|| sim::Program::new(Arc::clone(self.ir())))
    }

    /// The final IR of one of this kernel's variants, ready for the simulator.
    pub fn interpreted_final(&self, variant: &'static Variant) -> &'static sim::Program {
        self.interpreted_final
            .get_or_make(std::ptr::from_ref(variant).addr(), || sim::Program::new(Arc::new(variant.code())))
    }

    #[inline]
    pub fn plan(&self, request: &Request<'_>, target: &Target) -> Result<Launch> {
        let refuse = |message| Error::InvalidLaunch { kernel: self.ir().name, message };
        self.planner.plan(request, target).map_err(|error| refuse(error.to_string()))
    }
}
