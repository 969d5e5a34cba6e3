//! Streams that other libraries own, and ordering them against ours.

use std::ptr;

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUstreamCaptureMode, CUstreamCaptureStatus};

use super::api::call;
use super::status::{Status, check};
use crate::cuda::{Context, Event, Stream, lock};
use crate::{Error, Result};

const CAPTURING: &str = "the other library's stream is capturing a CUDA graph, which could outlive the shared memory; \
                         end the capture first";

/// Another library's stream, in the context of one of ours. It stays on one thread, as the handle may name the
/// thread's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ForeignStream(sys::CUstream);

impl ForeignStream {
    /// # Safety
    /// `handle` must be null or a stream that outlives the result.
    pub unsafe fn new(ours: &Stream, handle: sys::CUstream) -> Result<Self> {
        let _bound = ours.context.bind()?;
        let mut context = ptr::null_mut();
        // SAFETY: the caller's promise, and the result goes to a live pointer.
        unsafe {
            refuse_capture(handle)?;
            call!(cuStreamGetCtx(handle, &mut context))?;
        }
        ours.context.check_same(context, "stream").map(|()| Self(handle))
    }

    /// Makes later work here wait for all that is queued on `ours`.
    pub fn follow(self, ours: &Stream, event: &Event) -> Result<()> {
        let _bound = ours.context.bind()?;
        ours.record(event)?;
        // SAFETY: both handles are live.
        unsafe {
            refuse_capture(self.0)?;
            call!(cuStreamWaitEvent(self.0, event.handle, 0))
        }
    }

    /// Makes later work on `ours` wait for all that is queued here.
    pub fn precede(self, ours: &Stream, event: &Event) -> Result<()> {
        let _bound = ours.context.bind()?;
        // SAFETY: both handles are live.
        unsafe {
            refuse_capture(self.0)?;
            call!(cuEventRecord(event.handle, self.0))?;
        }
        ours.wait(event)
    }

    /// Throws away a capture, and fails if there was one. Nothing can be ordered against a stream that is capturing.
    pub fn cancel_capture(self, ours: &Stream) -> Result<()> {
        let _bound = ours.context.bind()?;
        // SAFETY: the handle is live. A spoiled capture makes no graph, so there is none to destroy.
        unsafe { spoil_capture(self.0).inspect_err(|_| _ = call!(cuStreamEndCapture(self.0, &mut ptr::null_mut()))) }
    }
}

/// # Safety
/// `handle` must be null or a live stream.
unsafe fn refuse_capture(handle: sys::CUstream) -> Result<()> {
    let mut status = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    // SAFETY: the caller's promise, and the result goes to a live status.
    unsafe { call!(cuStreamIsCapturing(handle, &mut status)) }?;
    if status == CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE { Ok(()) } else { Err(Error::interop(CAPTURING)) }
}

/// Fails if `handle` is capturing, and then makes that capture fail too. It leaves the thread's context as it is.
///
/// # Safety
/// `handle` must be null or a live stream.
pub unsafe fn spoil_capture(handle: sys::CUstream) -> Result<()> {
    // SAFETY: the caller's promise. The driver invalidates a capture whose stream is queried.
    unsafe { refuse_capture(handle).inspect_err(|_| _ = call!(cuStreamQuery(handle))) }
}

/// Takes the error that cudarc keeps for its next call. While it keeps one, it skips its waits and records.
pub fn take_deferred_error(context: &CudaContext) -> Result<()> {
    context.check_err().or_else(|error| check("an earlier call by cudarc", error.0 as Status))
}

impl Context {
    /// Fails unless `other`, the context of another library's `thing`, is this one.
    pub fn check_same(&self, other: sys::CUcontext, thing: &str) -> Result<()> {
        if other == self.handle {
            return Ok(());
        }
        Err(Error::interop(format!(
            "the other library's {thing} is of another GPU or CUDA context than this device ({}); make it in the same \
             GPU's primary context, as `CudaContext::new(n)` does for `Device::cuda(n)`",
            self.properties.name
        )))
    }

    /// Lets every GPU that can reach this one use our device memory, as it could the driver's ordinary allocations.
    pub fn admit_peers(&self) -> Result<()> {
        let _bound = self.bind()?;
        self.pool.iter().for_each(|pool| pool.admit_peers());
        Ok(())
    }

    /// Waits for every stream, whoever owns it.
    pub fn synchronize(&self) -> Result<()> {
        let _bound = self.bind()?;
        let _no_capture = lock(&self.capturing);
        // SAFETY: the context is bound.
        unsafe { call!(cuCtxSynchronize()) }
    }
}

impl Stream {
    pub fn context(&self) -> &'static Context {
        self.context
    }

    /// As [`Self::synchronize`], which the driver may forbid while another stream is capturing.
    pub fn synchronize_despite_captures(&self) -> Result<()> {
        despite_captures(|| self.synchronize())
    }
}

/// Runs `work`, whose waits and queries would otherwise spoil a capture that another library has begun.
pub(super) fn despite_captures(work: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the mode is live.
    let mut exchange = || unsafe { call!(cuThreadExchangeStreamCaptureMode(&mut mode)) };
    exchange()?;
    work().and(exchange())
}
