//! The driver's graphs, built by capturing a stream that nothing else uses.

use std::ptr;

use cudarc::driver::sys::{self, CUstreamCaptureMode};

use super::api::call;
use crate::Result;
use crate::cuda::{Context, Stream, lock};

/// Dropping it is safe while launches are queued: the driver defers the release.
pub struct Graph {
    context: &'static Context,
    handle: sys::CUgraphExec,
}

// SAFETY: any thread may use a graph, and `launch` makes its caller keep them from doing so at the same time.
unsafe impl Send for Graph {}
// SAFETY: as above.
unsafe impl Sync for Graph {}

impl Graph {
    /// A graph of the launches, copies and fills that `queue` puts on the stream, which do not run.
    pub fn capture(context: &'static Context, queue: impl FnOnce(&Stream) -> Result<()>) -> Result<Self> {
        let _bound = context.bind()?;
        let stream = Stream::new(context)?;
        let (mut graph, mut handle) = (ptr::null_mut(), ptr::null_mut());
        let capturing = lock(&context.capturing);
        // The other modes forbid some calls, such as allocating, while the capture lasts.
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamBeginCapture_v2(stream.bind()?.handle, mode)) }?;
        let queued = queue(&stream);
        // SAFETY: the stream is live, and the result goes to a live pointer.
        let ended = unsafe { call!(cuStreamEndCapture(stream.bind()?.handle, &mut graph)) };
        drop(capturing);
        // SAFETY: the capture gave a graph, and the result goes to a live pointer.
        let made =
            queued.and(ended).and_then(|()| unsafe { call!(cuGraphInstantiateWithFlags(&mut handle, graph, 0)) });
        if !graph.is_null() {
            // This fails only once the context has ended.
            // SAFETY: an executable graph does not refer to the one that it was made from.
            let _ = unsafe { call!(cuGraphDestroy(graph)) };
        }
        made.map(|()| Self { context, handle })
    }

    /// # Safety
    /// The graph's memory must be valid while it runs, and no other thread may be launching it.
    pub unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuGraphLaunch(self.handle, stream.bind()?.handle)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // This fails only once the context has ended, which releases the graph too.
        // SAFETY: the handle is live, and is not used again.
        let _ = self.context.bind().and_then(|_bound| unsafe { call!(cuGraphExecDestroy(self.handle)) });
    }
}
