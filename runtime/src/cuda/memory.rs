//! Allocating, copying and setting device memory, in the order of a stream.
//!
//! Copies and fills take any kind of memory: the driver tells which from the address.

use std::ffi::c_void;
use std::ptr;
use std::sync::PoisonError;

use cudarc::driver::sys::{self, CUresult};

use super::Stream;
use super::driver::call;
use crate::{Error, Result};

/// A memory pool of our own, so that its settings leave other libraries' allocations alone. It is never destroyed.
pub struct Pool(sys::CUmemoryPool);

/// `CUmemPoolProps`, whose fields cudarc names differently for each CUDA version. The layout is always this.
#[repr(C)]
struct PoolProperties {
    allocation: sys::CUmemAllocationType,
    handle_types: u32,
    location: sys::CUmemLocationType,
    device: sys::CUdevice,
    defaults: [u64; 9],
}
const _: () = assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>());

impl Pool {
    /// The device's context must be bound.
    pub fn new(device: sys::CUdevice, memory: usize) -> Result<Self> {
        let properties = PoolProperties {
            allocation: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handle_types: 0,
            location: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            device,
            defaults: [0; 9],
        };
        let mut pool = ptr::null_mut();
        // By default every wait hands all free memory back, and the next allocation pays to map it again.
        let mut kept = memory as u64 / 8;
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the properties have the driver's layout, and the threshold is a 64-bit integer.
        unsafe {
            call!(cuMemPoolCreate(&mut pool, (&raw const properties).cast()))?;
            call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
        }
        Ok(Self(pool))
    }
}

/// How much to ask the driver for. An atomic on a 16-bit float accesses the 32-bit word around it, even the last one.
pub(super) fn padded(bytes: usize) -> usize {
    if bytes % 4 == 2 { bytes.saturating_add(2) } else { bytes }
}

impl Stream {
    /// Gives the address of `bytes` (not zero) of memory aligned to 256, which later work on this stream may use.
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        let properties = &self.context.properties;
        if bytes <= properties.memory {
            if let Some(address) = self.try_allocate(bytes)? {
                return Ok(address);
            }
            if let Some(pool) = &self.context.pool {
                let _no_capture = self.context.capturing.lock().unwrap_or_else(PoisonError::into_inner);
                // Buffers that were dropped may still be waiting for their last kernels.
                // SAFETY: the context is bound, and the pool is live.
                unsafe {
                    call!(cuCtxSynchronize())?;
                    call!(cuMemPoolTrimTo(pool.0, 0))?;
                }
                if let Some(address) = self.try_allocate(bytes)? {
                    return Ok(address);
                }
            }
        }
        Err(Error::OutOfMemory { bytes, place: properties.name.clone() })
    }

    fn try_allocate(&self, bytes: usize) -> Result<Option<u64>> {
        let (stream, mut address) = (self.bind()?, 0);
        // SAFETY: the handles are live, and the result goes to a live integer.
        let result = unsafe {
            match &self.context.pool {
                Some(pool) => call!(cuMemAllocFromPoolAsync(&mut address, padded(bytes), pool.0, stream)),
                None => call!(cuMemAlloc_v2(&mut address, padded(bytes))),
            }
        };
        match result {
            Err(Error::Driver { code, .. }) if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32 => Ok(None),
            result => result.map(|()| Some(address)),
        }
    }

    /// # Safety
    /// `address` must come from [`Self::allocate`] in this context, with every use of it ordered before this point.
    pub unsafe fn free(&self, address: u64) -> Result<()> {
        let stream = self.bind()?;
        if self.context.pool.is_some() {
            // SAFETY: the caller's promise.
            unsafe { call!(cuMemFreeAsync(address, stream)) }
        } else {
            self.synchronize()?;
            // SAFETY: by the caller's promise, every use has now finished.
            unsafe { call!(cuMemFree_v2(address)) }
        }
    }

    /// Copies from the host, and waits: the driver may go on reading host memory after its call returns.
    ///
    /// # Safety
    /// Both sides must be valid for `bytes`.
    pub unsafe fn upload(&self, from: *const c_void, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise, which lasts through the wait.
        unsafe { call!(cuMemcpyAsync(to, from.expose_provenance() as u64, bytes, self.bind()?)) }?;
        self.synchronize()
    }

    /// Copies to the host, and waits.
    ///
    /// # Safety
    /// Both sides must be valid for `bytes`.
    pub unsafe fn download(&self, from: u64, to: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise, which lasts through the wait.
        unsafe { call!(cuMemcpyAsync(to.expose_provenance() as u64, from, bytes, self.bind()?)) }?;
        self.synchronize()
    }

    /// # Safety
    /// Both sides must be valid for `bytes` when the copy runs, and not overlap.
    pub unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyAsync(to, from, bytes, self.bind()?)) }
    }

    /// As [`Self::copy`], with both sides pinned. The driver would wait for the stream and copy on this thread, so the
    /// data takes a detour through the GPU if there is room for that.
    ///
    /// # Safety
    /// As [`Self::copy`].
    pub unsafe fn copy_pinned(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        const CHUNK: usize = 16 << 20;
        // SAFETY: the caller's promise. Only this stream uses the staging memory, which has room for a chunk.
        unsafe {
            let Some(staging) = self.try_allocate(bytes.min(CHUNK))? else { return self.copy(from, to, bytes) };
            let copied = (0..bytes).step_by(CHUNK).try_for_each(|offset| {
                let bytes = CHUNK.min(bytes - offset);
                self.copy(from + offset as u64, staging, bytes)?;
                self.copy(staging, to + offset as u64, bytes)
            });
            copied.and(self.free(staging))
        }
    }

    /// Sets `count` bytes.
    ///
    /// # Safety
    /// They must be valid when this runs.
    pub unsafe fn set_u8(&self, to: u64, value: u8, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD8Async(to, value, count, self.bind()?)) }
    }

    /// Sets `count` 16-bit words.
    ///
    /// # Safety
    /// They must be aligned, and valid when this runs.
    pub unsafe fn set_u16(&self, to: u64, value: u16, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD16Async(to, value, count, self.bind()?)) }
    }

    /// Sets `count` 32-bit words.
    ///
    /// # Safety
    /// They must be aligned, and valid when this runs.
    pub unsafe fn set_u32(&self, to: u64, value: u32, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD32Async(to, value, count, self.bind()?)) }
    }
}
