//! A tiny kernel that hands a graph's fault to the stream that replayed it.
//!
//! A graph's parameters are frozen, so its launches can name neither that stream's record nor which replay this is.

use std::ffi::c_void;
use std::ptr;

use cudarc::driver::sys;

use super::api::call;
use super::{Context, Stream};
use crate::Result;
use crate::emit::abi::FaultRecord;

/// PTX, which the driver compiles for any GPU.
const SOURCE: &str = concat!(include_str!("relay.ptx"), "\0");
const _: () = assert!(FaultRecord::LATEST_OFFSET.is_multiple_of(8));

/// Its module is never unloaded.
pub struct Relay(sys::CUfunction);

// SAFETY: the driver lets any thread use a function.
unsafe impl Send for Relay {}
// SAFETY: as above, and at the same time.
unsafe impl Sync for Relay {}

impl Relay {
    pub fn load(context: &Context) -> Result<Self> {
        let _bound = context.bind()?;
        let (mut module, mut handle) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the source ends in a NUL, and the results go to live pointers.
        unsafe {
            call!(cuModuleLoadData(&mut module, SOURCE.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut handle, module, c"relay".as_ptr()))?;
        }
        Ok(Self(handle))
    }

    /// Queues moving a fault in `from` to `to`, unless that holds one already, with the tag `tag & keep | bits`.
    ///
    /// # Safety
    /// Both must be fault records in this kernel's context, which nothing else writes while it runs.
    pub unsafe fn launch(&self, stream: &Stream, from: u64, to: u64, keep: u64, bits: u64) -> Result<()> {
        let mut values = [from, to, FaultRecord::LATEST_OFFSET as u64, FaultRecord::TAG_OFFSET as u64, keep, bits];
        let mut parameters = values.each_mut().map(|value| ptr::from_mut(value).cast::<c_void>());
        let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
        // SAFETY: these are the kernel's six parameters, and the caller vouches for the records.
        unsafe { call!(cuLaunchKernel(self.0, 1, 1, 1, 1, 1, 1, 0, stream.bind()?.handle, parameters, extra)) }
    }
}
