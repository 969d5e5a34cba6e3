//! The driver API with nothing on top, through which the baselines run.
//!
//! Each method is one driver call. None binds a context or tracks what is in use.

use std::ffi::{CString, c_void};
use std::time::Duration;
use std::{ptr, slice, thread};

use cudarc::driver::{CudaEvent, CudaSlice, CudaStream, DevicePtr, sys};
use warpsmith::Dim3;

use crate::Result;

pub struct Function {
    module: sys::CUmodule,
    function: sys::CUfunction,
}

impl Function {
    pub fn load(name: &str, cubin: &[u8]) -> Result<Self> {
        let (name, mut module, mut function) = (CString::new(name)?, ptr::null_mut(), ptr::null_mut());
        // SAFETY: the image is a whole cubin, and the results go to live pointers.
        unsafe {
            sys::cuModuleLoadData(&mut module, cubin.as_ptr().cast()).result()?;
            sys::cuModuleGetFunction(&mut function, module, name.as_ptr()).result()?;
        }
        Ok(Self { module, function })
    }

    /// Each argument is in the low bytes of its word. The driver reads only as many as the kernel has parameters.
    ///
    /// # Safety
    /// `arguments` must match the C signature, and the kernel must stay inside its arrays.
    pub unsafe fn launch<const N: usize>(
        &self,
        stream: &CudaStream,
        grid: impl Into<Dim3>,
        block: impl Into<Dim3>,
        mut arguments: [u64; N],
    ) -> Result<()> {
        let mut pointers = arguments.each_mut().map(|word| ptr::from_mut(word).cast::<c_void>());
        let [[gx, gy, gz], [bx, by, bz]] = [grid.into(), block.into()].map(|d| [d.x as u32, d.y as u32, d.z as u32]);
        let (stream, pointers) = (stream.cu_stream(), pointers.as_mut_ptr());
        // SAFETY: the caller's promise.
        let status =
            unsafe { sys::cuLaunchKernel(self.function, gx, gy, gz, bx, by, bz, 0, stream, pointers, ptr::null_mut()) };
        Ok(status.result()?)
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the module is live, and idle once the context is.
        unsafe {
            sys::cuCtxSynchronize();
            sys::cuModuleUnload(self.module);
        }
    }
}

/// Page-locked host words.
pub struct Pinned {
    start: *mut u32,
    len: usize,
}

impl Pinned {
    pub fn new(words: &[u32]) -> Result<Self> {
        let mut start = ptr::null_mut();
        // SAFETY: the allocation has room for `words`.
        unsafe {
            sys::cuMemHostAlloc(&mut start, size_of_val(words), 0).result()?;
            ptr::copy_nonoverlapping(words.as_ptr(), start.cast(), words.len());
        }
        Ok(Self { start: start.cast(), len: words.len() })
    }

    /// Waits for the whole GPU.
    pub fn to_vec(&self) -> Result<Vec<u32>> {
        // SAFETY: the words are initialised, and no copy is in flight after the wait.
        unsafe {
            sys::cuCtxSynchronize().result()?;
            Ok(slice::from_raw_parts(self.start, self.len).to_vec())
        }
    }

    /// Queues a copy of `len` words from `first` on to the address `to`.
    ///
    /// # Safety
    /// Both ranges must be valid when the copy runs.
    pub unsafe fn upload(&self, stream: &CudaStream, first: usize, len: usize, to: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { sys::cuMemcpyHtoDAsync_v2(to, self.start.add(first).cast(), 4 * len, stream.cu_stream()) }
            .result()?)
    }

    /// The reverse of [`upload`](Self::upload).
    ///
    /// # Safety
    /// The same.
    pub unsafe fn download(&self, stream: &CudaStream, first: usize, len: usize, from: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { sys::cuMemcpyDtoHAsync_v2(self.start.add(first).cast(), from, 4 * len, stream.cu_stream()) }
            .result()?)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the memory came from `cuMemHostAlloc`, and no copy is in flight after the wait.
        unsafe {
            sys::cuCtxSynchronize();
            sys::cuMemFreeHost(self.start.cast());
        }
    }
}

pub fn address<T>(memory: &CudaSlice<T>) -> u64 {
    memory.device_ptr(memory.stream()).0
}

/// Queues a copy between two allocations of one length, which must outlive it.
pub fn copy<T>(stream: &CudaStream, from: &CudaSlice<T>, to: &CudaSlice<T>) -> Result<()> {
    assert_eq!(from.len(), to.len());
    // SAFETY: both allocations have this many bytes.
    Ok(unsafe { sys::cuMemcpyDtoDAsync_v2(address(to), address(from), from.num_bytes(), stream.cu_stream()) }
        .result()?)
}

/// Makes later work on `to` wait for what is queued on `from`: two driver calls.
pub fn hand_over(from: &CudaStream, event: &CudaEvent, to: &CudaStream) -> Result<()> {
    // SAFETY: the handles are live.
    unsafe {
        sys::cuEventRecord(event.cu_event(), from.cu_stream()).result()?;
        Ok(sys::cuStreamWaitEvent(to.cu_stream(), event.cu_event(), 0).result()?)
    }
}

/// Queues a host function that sleeps.
pub fn pause(stream: &CudaStream, time: Duration) -> Result<()> {
    extern "C" fn sleep(microseconds: *mut c_void) {
        thread::sleep(Duration::from_micros(microseconds.addr() as u64));
    }
    let microseconds = ptr::without_provenance_mut(time.as_micros() as usize);
    // SAFETY: the handle is live, and the function neither follows its pointer nor calls CUDA.
    Ok(unsafe { sys::cuLaunchHostFunc(stream.cu_stream(), Some(sleep), microseconds) }.result()?)
}

pub fn synchronize(stream: &CudaStream) -> Result<()> {
    // SAFETY: the handle is live.
    Ok(unsafe { sys::cuStreamSynchronize(stream.cu_stream()) }.result()?)
}
