//! CUB's device-wide algorithms, from `cuda/cub.cu` built as a shared library.

use std::env;
use std::ffi::c_int;
use std::path::Path;

use cudarc::driver::{CudaSlice, sys};
use libloading::Library;

use crate::Result;
use crate::bench::Bench;
use crate::twin::Word;

/// Names a library that was built beforehand, since `nvcc` is slow on CUB.
const PREBUILT: &str = "TWINS_CUB";

/// The scratch memory and its size, the input, the output, the input's length, and the stream.
type Entry = unsafe extern "C" fn(u64, *mut usize, u64, u64, c_int, sys::CUstream) -> c_int;

pub struct Cub(Library);

impl Cub {
    pub fn load(bench: &Bench) -> Result<Self> {
        // SAFETY: the library's initialisers only register its kernels.
        let open = |path: &Path| unsafe { Library::new(path) }.map(Self);
        if let Some(path) = env::var_os(PREBUILT) {
            let explain =
                |error| format!("{PREBUILT} names {path:?}, which does not load ({error}). Unset it to build one.");
            return Ok(open(path.as_ref()).map_err(explain)?);
        }
        let folder = tempfile::tempdir()?;
        Ok(open(&bench.shared_library("cub", include_str!("../cuda/cub.cu"), folder.path())?)?)
    }

    /// Allocates the scratch memory for `name` over `input`. The result queues it on the twin's stream.
    ///
    /// # Safety
    /// `T` must be the entry's input type, and each output given to the result must have room for all that it writes.
    pub unsafe fn prepare<T>(
        &self,
        bench: &Bench,
        name: &str,
        input: &CudaSlice<T>,
    ) -> Result<impl Fn(&mut CudaSlice<u32>) -> Result<()>> {
        // SAFETY: every entry in `cub.cu` has this signature.
        let entry = unsafe { self.0.get::<Entry>(name) }?;
        let len = c_int::try_from(input.len())?;
        let call = move |scratch: u64, bytes: &mut usize, output: u64| -> Result<()> {
            // SAFETY: the caller's promise. `scratch` is null, or has `bytes` bytes.
            match unsafe { entry(scratch, bytes, input.word(), output, len, bench.twin.cu_stream()) } {
                0 => Ok(()),
                status => Err(format!("{name} failed with CUDA error {status}").into()),
            }
        };
        let mut bytes = 0;
        call(0, &mut bytes, 0)?;
        let scratch = bench.twin.alloc_zeros::<u8>(bytes.max(1))?;
        Ok(move |output: &mut CudaSlice<u32>| call(scratch.word(), &mut scratch.len(), output.word()))
    }
}
