//! Pinned and managed memory, which the host and the GPU reach at the same address.
//!
//! Freeing either makes the driver wait for the whole GPU.

use std::ptr;

use cudarc::driver::sys;

use super::api::call;
use super::memory::padded;
use super::pool::Pool;
use super::status::OUT_OF_MEMORY;
use crate::cuda::{Context, lock};
use crate::{Error, Result};

/// Keeps all our managed memory within what the GPU could hold at once.
///
/// The driver counts the pages that have been on the GPU as in use, and does not say how many those are. So whatever
/// has left the free memory since the last look, other than into our pool, is taken to be such pages, up to the size of
/// all.
#[derive(Default)]
pub struct ManagedRoom {
    /// The size of all our managed allocations.
    taken: usize,
    /// The GPU's memory that was free, in our pool or in our managed pages at the last look.
    ours: usize,
}

impl ManagedRoom {
    /// How many more bytes fit, where the driver has `free` and our pool holds `pooled`.
    fn left(&mut self, free: usize, pooled: usize) -> usize {
        self.ours = self.ours.clamp(free + pooled, free + pooled + self.taken);
        (self.ours - pooled).saturating_sub(self.taken)
    }
}

impl Context {
    /// Gives the address of `bytes` (not zero) of page-locked memory, aligned to 256.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let _bound = self.bind()?;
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
        let _bound = self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeHost(ptr::with_exposed_provenance_mut(address as usize))) }
    }

    /// As [`Self::allocate_pinned`], which it is where a running kernel makes managed memory fatal to touch.
    pub fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        if !self.properties.concurrent_managed_access {
            return self.allocate_pinned(bytes);
        }
        let _bound = self.bind()?;
        let mut room = lock(&self.managed);
        let (mut free, mut total, mut address) = (0, 0, 0);
        // SAFETY: the results go to live integers.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        if bytes > room.left(free, self.pool.as_ref().map_or(Ok(0), Pool::reserved)?) {
            return Err(Error::OutOfMemory { bytes, place: self.properties.name.clone() });
        }
        let global = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the result goes to a live integer.
        unsafe { call!(cuMemAllocManaged(&mut address, padded(bytes), global)) }
            .map_err(|error| full(error, bytes, &self.properties.name))?;
        room.taken += bytes;
        Ok(address)
    }

    /// # Safety
    /// The arguments must be those of one [`Self::allocate_managed`], and every use of the memory have finished.
    pub unsafe fn free_managed(&self, address: u64, bytes: usize) -> Result<()> {
        if !self.properties.concurrent_managed_access {
            // SAFETY: the caller's promise.
            return unsafe { self.free_pinned(address) };
        }
        let _bound = self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFree_v2(address)) }?;
        lock(&self.managed).taken -= bytes;
        Ok(())
    }
}

fn full(error: Error, bytes: usize, place: &str) -> Error {
    match error {
        Error::Driver { code: OUT_OF_MEMORY, .. } => Error::OutOfMemory { bytes, place: place.to_owned() },
        error => error,
    }
}
