//! The driver's streams and events. Dropping either is safe while work is queued: the driver defers the release.

use std::ptr;

use cudarc::driver::sys::{self, CUevent_flags, CUresult, CUstream_flags};

use super::Context;
use super::driver::{call, check};
use crate::Result;

/// A stream that does not synchronise with CUDA's null stream.
pub struct Stream {
    pub(super) context: &'static Context,
    handle: sys::CUstream,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: as above, and at the same time.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(context: &'static Context) -> Result<Self> {
        context.bind()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the result goes to a live pointer.
        unsafe { call!(cuStreamCreate(&mut handle, CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(Self { context, handle })
    }

    /// The only way to the handle, so that no call is made in another context.
    #[inline]
    pub(super) fn bind(&self) -> Result<sys::CUstream> {
        self.context.bind().map(|()| self.handle)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(cuStreamSynchronize(self.bind()?)) }
    }

    /// Whether everything queued has finished.
    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the handle is live.
        match unsafe { sys::cuStreamQuery(self.bind()?) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => check("cuStreamQuery", status).map(|()| true),
        }
    }

    /// Moves `event` to the end of this stream. Waits that were queued on it before are not affected.
    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { call!(cuEventRecord(event.handle, self.bind()?)) }
    }

    pub fn wait(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { call!(cuStreamWaitEvent(self.bind()?, event.handle, 0)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // This fails only once the context has ended, which releases the stream too.
        // SAFETY: the handle is live, and is not used again.
        let _ = self.bind().and_then(|handle| unsafe { call!(cuStreamDestroy_v2(handle)) });
    }
}

pub struct Event {
    context: &'static Context,
    pub(super) handle: sys::CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: as above, and at the same time.
unsafe impl Sync for Event {}

impl Event {
    /// An event that is not `timed` is cheaper to record and to wait for.
    pub fn new(context: &'static Context, timed: bool) -> Result<Self> {
        context.bind()?;
        let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let mut handle = ptr::null_mut();
        // SAFETY: the result goes to a live pointer.
        unsafe { call!(cuEventCreate(&mut handle, flags as u32)) }?;
        Ok(Self { context, handle })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the handle is live.
        unsafe { call!(cuEventSynchronize(self.handle)) }
    }

    /// Both events must be timed and have happened.
    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        self.context.bind()?;
        let mut milliseconds = 0.0;
        // SAFETY: both handles are live, and the result goes to a live float.
        let status = unsafe { (self.context.driver.elapsed_time)(&mut milliseconds, start.handle, self.handle) };
        check("cuEventElapsedTime", status).map(|()| milliseconds)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // This fails only once the context has ended, which releases the event too.
        // SAFETY: the handle is live, and is not used again.
        let _ = self.context.bind().and_then(|()| unsafe { call!(cuEventDestroy_v2(self.handle)) });
    }
}
