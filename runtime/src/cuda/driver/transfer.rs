//! Copies to and from the host's ordinary memory, which end before they return.
//!
//! The driver may make such a copy by spinning until the stream gets to it. So a large one waits for the stream first.
//! A small one would feel that extra round trip, and goes through pinned memory instead, where the driver only queues
//! it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute};

use super::api::call;
use crate::Result;
use crate::cuda::{Context, Stream, lock};

const STAGING_BYTES: usize = 1 << 20;

/// The addresses of idle blocks of pinned memory. There are as many as have been in use at once, and none is freed.
#[derive(Default)]
pub struct Staging(Mutex<Vec<u64>>);

impl Staging {
    /// Starts with one block, since pinning memory would take longer than all the rest of a first launch.
    pub fn new(context: &Context) -> Self {
        Self(Mutex::new(context.allocate_pinned(STAGING_BYTES).into_iter().collect()))
    }
}

impl Stream {
    /// Copies from the host, and waits.
    ///
    /// # Safety
    /// Both sides must be valid for `bytes`.
    pub unsafe fn upload(&self, from: *const c_void, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise, which lasts through the wait. The staging memory has room, and is ours alone.
        self.with_staging(to, bytes, |staging| unsafe {
            if let Some(staging) = staging {
                ptr::copy_nonoverlapping(from.cast::<u8>(), staging, bytes);
            }
            let from = staging.map_or(from.expose_provenance(), <*mut u8>::expose_provenance);
            self.copy(from as u64, to, bytes)?;
            self.synchronize()
        })
    }

    /// Copies to the host, and waits.
    ///
    /// # Safety
    /// Both sides must be valid for `bytes`.
    pub unsafe fn download(&self, from: u64, to: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: as in `upload`.
        self.with_staging(from, bytes, |staging| unsafe {
            self.copy(from, staging.unwrap_or(to.cast()).expose_provenance() as u64, bytes)?;
            self.synchronize()?;
            if let Some(staging) = staging {
                ptr::copy_nonoverlapping(staging, to.cast(), bytes);
            }
            Ok(())
        })
    }

    /// Runs `copy`, of `bytes` at the GPU's `address`, either with staging memory or once the stream has been waited
    /// for.
    fn with_staging(&self, address: u64, bytes: usize, copy: impl FnOnce(Option<*mut u8>) -> Result<()>) -> Result<()> {
        let (_bound, Staging(idle)) = (self.context.bind()?, &self.context.staging);
        let take = || lock(idle).pop();
        // The driver spins before a copy from pinned memory to pinned memory too.
        let is_staged = bytes <= STAGING_BYTES && !is_pinned(address);
        match is_staged.then(|| take().or_else(|| self.context.allocate_pinned(STAGING_BYTES).ok())).flatten() {
            // After a failure the GPU may yet touch the block, so it is not used again.
            Some(block) => {
                copy(Some(ptr::with_exposed_provenance_mut(block as usize))).map(|()| lock(idle).push(block))
            }
            None => self.synchronize().and_then(|()| copy(None)),
        }
    }
}

fn is_pinned(address: u64) -> bool {
    let (mut kind, attribute) = (0u32, CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
    // SAFETY: the address is only looked up, and the result goes to a live integer of the attribute's size.
    let known = unsafe { call!(cuPointerGetAttribute((&raw mut kind).cast(), attribute, address)) };
    known.is_ok() && kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32
}
