//! CUB's device-wide algorithms as peers, each behind the same C signature in a shared library.

use std::env;
use std::ffi::{OsString, c_int};

use cudarc::driver::{CudaSlice, sys};
use libloading::Library;

use super::Gpu;
use super::driver::address;
use super::nvcc::Product;
use crate::Result;

const PREBUILT: &str = "BASELINE_CUB";

/// The scratch memory and its size, the input, the output, the input's length, and the stream.
type Entry = unsafe extern "C" fn(u64, *mut usize, u64, u64, c_int, sys::CUstream) -> c_int;

/// A library with all the entries that was built beforehand, since `nvcc` is slow on CUB.
pub fn prebuilt() -> Option<OsString> {
    env::var_os(PREBUILT)
}

/// Allocates the scratch memory for the entry `name` over `len` items. The result queues it on the baselines' stream.
///
/// # Safety
/// `input` must have `len` items of the entry's input type, and `output` room for all that it writes.
pub unsafe fn prepare<'a>(
    gpu: &'a Gpu,
    (source, name): (&str, &'static str),
    input: &'a CudaSlice<u8>,
    len: usize,
    output: &'a CudaSlice<u8>,
) -> Result<impl FnMut() -> Result<()> + use<'a>> {
    // SAFETY: the library's initialisers only register its kernels.
    let open = |path: &OsString| unsafe { Library::new(path) };
    let library = match prebuilt() {
        Some(path) => open(&path).map_err(|error| {
            format!("{PREBUILT} names {path:?}, which does not load ({error}). Unset it to build one.")
        })?,
        None => open(&gpu.nvcc.build(source, Product::Library)?.into())?,
    };
    // The library holds a CUDA runtime, which expects to stay until the process ends.
    // SAFETY: every entry has this signature.
    let entry = unsafe { Box::leak(Box::new(library)).get::<Entry>(name) }?;
    let (len, input, output) = (c_int::try_from(len)?, address(input), address(output));
    let call = move |scratch: u64, bytes: &mut usize| -> Result<()> {
        // SAFETY: the caller's promise. `scratch` is null, or has `bytes` bytes.
        match unsafe { entry(scratch, bytes, input, output, len, gpu.baseline.cu_stream()) } {
            0 => Ok(()),
            status => Err(format!("{name} failed with CUDA error {status}").into()),
        }
    };
    let mut bytes = 0;
    call(0, &mut bytes)?;
    let scratch = gpu.baseline.alloc_zeros::<u8>(bytes.max(1))?;
    Ok(move || call(address(&scratch), &mut scratch.len()))
}
