//! Pinned and managed memory, which the host and the GPU reach at the same address.
//!
//! Freeing either makes the driver wait for the whole GPU.

use std::ptr;
use std::sync::atomic::Ordering;

use cudarc::driver::sys::{self, CUresult};

use super::Context;
use super::driver::call;
use super::memory::padded;
use crate::{Error, Result};

impl Context {
    /// Gives the address of `bytes` (not zero) of page-locked memory, aligned to 256.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        let mut memory = ptr::null_mut();
        // Not write-combined, which would make the host's reads very slow.
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the result goes to a live pointer.
        unsafe { call!(cuMemHostAlloc(&mut memory, padded(bytes), flags)) }
            .map_err(|error| full(error, bytes, "the host"))?;
        Ok(memory.expose_provenance() as u64)
    }

    /// # Safety
    /// `address` must come from [`Self::allocate_pinned`], and every use of it have finished.
    pub unsafe fn free_pinned(&self, address: u64) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeHost(ptr::with_exposed_provenance_mut(address as usize))) }
    }

    /// As [`Self::allocate_pinned`], which it is where a running kernel makes managed memory fatal to touch.
    pub fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        if !self.properties.concurrent_managed_access {
            return self.allocate_pinned(bytes);
        }
        self.bind()?;
        let (mut free, mut total, mut address) = (0, 0, 0);
        // SAFETY: the results go to live integers.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        // The driver counts only the pages that are on the GPU now, and all the others may yet move there.
        let reserve = |taken: usize| taken.checked_add(bytes).filter(|&sum| sum <= free);
        (self.managed_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve))
            .map_err(|_| Error::OutOfMemory { bytes, place: self.properties.name.clone() })?;
        let global = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the result goes to a live integer.
        unsafe { call!(cuMemAllocManaged(&mut address, padded(bytes), global)) }.map_err(|error| {
            self.managed_bytes.fetch_sub(bytes, Ordering::Relaxed);
            full(error, bytes, &self.properties.name)
        })?;
        Ok(address)
    }

    /// # Safety
    /// The arguments must be those of one [`Self::allocate_managed`], and every use of the memory have finished.
    pub unsafe fn free_managed(&self, address: u64, bytes: usize) -> Result<()> {
        if !self.properties.concurrent_managed_access {
            // SAFETY: the caller's promise.
            return unsafe { self.free_pinned(address) };
        }
        self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFree_v2(address)) }?;
        self.managed_bytes.fetch_sub(bytes, Ordering::Relaxed);
        Ok(())
    }
}

fn full(error: Error, bytes: usize, place: &str) -> Error {
    match error {
        Error::Driver { code, .. } if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32 => {
            Error::OutOfMemory { bytes, place: place.to_owned() }
        }
        error => error,
    }
}
