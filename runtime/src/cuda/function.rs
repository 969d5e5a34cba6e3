//! A compiled kernel, loaded into a context, and its launch.

use std::ffi::{CString, c_int};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute};

use super::driver::call;
use super::{Context, Stream};
use crate::emit::Program;
use crate::{Error, Result};

/// The most shared memory that a kernel gets without opting in.
const DEFAULT_SHARED_BYTES: u32 = 48 * 1024;

/// Its module is never unloaded, so no queued launch can outlive its code.
pub struct Function {
    handle: sys::CUfunction,
    opted_in: AtomicBool,
}

// SAFETY: the driver lets any thread use a function.
unsafe impl Send for Function {}
// SAFETY: as above, and at the same time.
unsafe impl Sync for Function {}

impl Function {
    /// Compiles `kernel`'s program for the context's GPU, or finds it in the cache. Slow: keep the result.
    pub fn build(context: &Context, kernel: &'static str, program: &Program) -> Result<Self> {
        let entry = CString::new(&*program.entry).map_err(|error| Error::Compile { kernel, log: error.to_string() })?;
        context.nvrtc.load(kernel, program, context.properties.architecture, |image| {
            context.bind()?;
            let (mut module, mut handle) = (ptr::null_mut(), ptr::null_mut());
            // SAFETY: the image is a whole cubin, or PTX with its final NUL, and the driver copies what it needs of it.
            unsafe {
                call!(cuModuleLoadData(&mut module, image.as_ptr().cast()))?;
                call!(cuModuleGetFunction(&mut handle, module, entry.as_ptr()))?;
            }
            Ok(Self { handle, opted_in: AtomicBool::new(false) })
        })
    }

    /// How many blocks of `threads` and `shared_bytes` fit on a multiprocessor of the function's own `context`.
    pub fn resident_blocks(&self, context: &Context, threads: u32, shared_bytes: u32) -> Result<usize> {
        context.bind()?;
        self.allow_shared(context, shared_bytes)?;
        let (mut blocks, threads, bytes) = (0, threads as c_int, shared_bytes as usize);
        // SAFETY: the handle is live, and the result goes to a live integer.
        unsafe { call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, self.handle, threads, bytes)) }?;
        Ok(blocks as usize)
    }

    /// Queues a launch. The driver has copied the parameters when this returns.
    ///
    /// # Safety
    /// `stream` must be of the function's context. `parameters` must point to one value for each of the function's, and
    /// the memory that they name must be valid while the launch runs.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        [gx, gy, gz]: [u32; 3],
        [bx, by, bz]: [u32; 3],
        shared_bytes: u32,
        parameters: &mut [*const u8],
    ) -> Result<()> {
        let queue = stream.bind()?;
        self.allow_shared(stream.context, shared_bytes)?;
        let (parameters, extra) = (parameters.as_mut_ptr().cast(), ptr::null_mut());
        // SAFETY: the caller's promise.
        unsafe { call!(cuLaunchKernel(self.handle, gx, gy, gz, bx, by, bz, shared_bytes, queue, parameters, extra)) }
    }

    #[inline]
    fn allow_shared(&self, context: &Context, bytes: u32) -> Result<()> {
        if bytes > DEFAULT_SHARED_BYTES && !self.opted_in.load(Ordering::Acquire) {
            self.opt_in(context.properties.max_shared_bytes)?;
        }
        Ok(())
    }

    /// Raises the function's limit all the way, so that threads launching different sizes cannot undo each other.
    #[cold]
    fn opt_in(&self, limit: u32) -> Result<()> {
        let mut fixed = 0;
        // SAFETY: the handle is live, and the result goes to a live integer.
        unsafe {
            call!(cuFuncGetAttribute(&mut fixed, Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, self.handle))?;
            let dynamic = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            call!(cuFuncSetAttribute(self.handle, dynamic, limit as c_int - fixed))?;
        }
        self.opted_in.store(true, Ordering::Release);
        Ok(())
    }
}
