//! The probe that comes before any cudarc call, and the meaning of the driver's error codes.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};

use super::library::Library;
use crate::{Error, Result};

/// In the order that cudarc tries them, so that both open the same file.
const NAMES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// Every driver function that this module's siblings call through cudarc.
const FUNCTIONS: &[&str] = &[
    "cuCtxGetCurrent",
    "cuCtxSetCurrent",
    "cuCtxSynchronize",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDeviceGetCount",
    "cuDeviceGetName",
    "cuDevicePrimaryCtxRetain",
    "cuDeviceTotalMem_v2",
    "cuDriverGetVersion",
    "cuEventCreate",
    "cuEventDestroy_v2",
    "cuEventRecord",
    "cuEventSynchronize",
    "cuFuncGetAttribute",
    "cuFuncSetAttribute",
    "cuGetErrorName",
    "cuGetErrorString",
    "cuGraphDestroy",
    "cuGraphExecDestroy",
    "cuGraphInstantiateWithFlags",
    "cuGraphLaunch",
    "cuInit",
    "cuLaunchKernel",
    "cuMemAllocFromPoolAsync",
    "cuMemAllocManaged",
    "cuMemAlloc_v2",
    "cuMemFreeAsync",
    "cuMemFreeHost",
    "cuMemFree_v2",
    "cuMemGetInfo_v2",
    "cuMemHostAlloc",
    "cuMemPoolCreate",
    "cuMemPoolSetAttribute",
    "cuMemPoolTrimTo",
    "cuMemcpyAsync",
    "cuMemsetD16Async",
    "cuMemsetD32Async",
    "cuMemsetD8Async",
    "cuModuleGetFunction",
    "cuModuleLoadData",
    "cuOccupancyMaxActiveBlocksPerMultiprocessor",
    "cuStreamBeginCapture_v2",
    "cuStreamCreate",
    "cuStreamDestroy_v2",
    "cuStreamEndCapture",
    "cuStreamGetCtx",
    "cuStreamIsCapturing",
    "cuStreamQuery",
    "cuStreamSynchronize",
    "cuStreamWaitEvent",
    "cuThreadExchangeStreamCaptureMode",
];

/// The errors after which the driver's manual says that the process must restart.
const STICKY: &[u32] = &[214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 911];

/// Calls a driver function, giving a `Result<()>`. Needs an `unsafe` block and a [`Driver`] that has been found.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(super) use call;

type ElapsedTime = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;

/// An initialised driver that has every function we call.
pub struct Driver {
    /// The newest CUDA that it supports, as major and minor.
    pub version: (u32, u32),
    pub gpus: usize,
    /// cudarc's bindings for CUDA 13 have only a newer form of this, which drivers before 12.8 lack.
    pub elapsed_time: ElapsedTime,
}

impl Driver {
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER.get_or_init(|| Self::start(probe(NAMES)?)).as_ref().map_err(Error::clone)
    }

    fn start((name, elapsed_time): (&str, ElapsedTime)) -> Result<Self> {
        // SAFETY: the probe found the library and its functions.
        let status = unsafe { sys::cuInit(0) };
        if status == CUresult::CUDA_ERROR_STUB_LIBRARY {
            let tried = vec![format!("{name}: it is the toolkit's stub; take `stubs` off the library path")];
            return Err(Error::NoDriver { tried });
        }
        let (mut version, mut gpus) = (0, 0);
        // SAFETY: as above, and the result goes to a live integer.
        unsafe { call!(cuDriverGetVersion(&mut version)) }?;
        let version = (version as u32 / 1000, version as u32 % 1000 / 10);
        if status != CUresult::CUDA_ERROR_NO_DEVICE {
            check("cuInit", status)?;
            if version.0 < 12 {
                return Err(Error::OldDriver { version });
            }
            // SAFETY: as above.
            unsafe { call!(cuDeviceGetCount(&mut gpus)) }?;
        }
        Ok(Self { version, gpus: gpus as usize, elapsed_time })
    }
}

/// Checks that the first of `names` that opens is a whole driver.
fn probe<'a>(names: &[&'a str]) -> Result<(&'a str, ElapsedTime)> {
    let mut tried = Vec::new();
    for &name in names {
        let library = match Library::open(name.as_ref()) {
            Ok(library) => library,
            Err(reason) => {
                tried.push(format!("{name}: {reason}"));
                continue;
            }
        };
        // SAFETY: only `cuEventElapsedTime` is called through these pointers, and it has that type.
        let found = unsafe {
            let whole = FUNCTIONS.iter().try_for_each(|name| library.function::<extern "C" fn()>(name).map(drop));
            whole.and_then(|()| library.function("cuEventElapsedTime"))
        };
        match found {
            Ok(elapsed_time) => return Ok((name, elapsed_time)),
            Err(reason) => tried.push(format!("{name}: {reason}, so it is not a driver for CUDA 12 or later")),
        }
        // cudarc would settle for this library, whatever comes after it.
        break;
    }
    Err(Error::NoDriver { tried })
}

/// Turns what the driver's function `call` returned into a `Result`.
#[inline]
pub fn check(call: &'static str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(describe(call, status)) }
}

#[cold]
fn describe(call: &'static str, status: CUresult) -> Error {
    let text = |lookup: unsafe fn(CUresult, *mut *const c_char) -> CUresult| {
        let mut text = ptr::null();
        // SAFETY: a status comes only from a probed driver, which gives a static C string or leaves a null.
        unsafe {
            lookup(status, &mut text);
            if text.is_null() { "unknown".into() } else { CStr::from_ptr(text).to_string_lossy() }
        }
    };
    classify(call, status as u32, format!("{}: {}", text(sys::cuGetErrorName), text(sys::cuGetErrorString)))
}

fn classify(call: &'static str, code: u32, message: String) -> Error {
    if STICKY.contains(&code) { Error::DeviceLost { code, message } } else { Error::Driver { call, code, message } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_driver_names_what_was_tried_and_the_fix() {
        let text = probe(&["libabsent-a.so", "libabsent-b.so"]).unwrap_err().to_string();
        for part in ["\n  libabsent-a.so: ", "\n  libabsent-b.so: ", "WARPSMITH_DEVICE=sim"] {
            assert!(text.contains(part), "{text}");
        }
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn a_library_without_the_functions_is_not_a_driver() {
        let text = probe(&["libm.so.6"]).unwrap_err().to_string();
        assert!(text.contains("libm.so.6: it has no function cuCtxGetCurrent"), "{text}");
    }

    #[test]
    fn only_errors_that_end_the_context_lose_the_device() {
        let lost = |status| matches!(classify("f", status as u32, String::new()), Error::DeviceLost { .. });
        assert!(lost(CUresult::CUDA_ERROR_ILLEGAL_ADDRESS) && lost(CUresult::CUDA_ERROR_LAUNCH_FAILED));
        assert!(!lost(CUresult::CUDA_ERROR_OUT_OF_MEMORY) && !lost(CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES));
    }

    /// A function missing from the list would make cudarc panic on a driver that lacks it.
    #[test]
    fn the_probe_covers_every_function_called() {
        let sources = [
            include_str!("context.rs"),
            include_str!("driver.rs"),
            include_str!("foreign.rs"),
            include_str!("function.rs"),
            include_str!("graph.rs"),
            include_str!("host_memory.rs"),
            include_str!("memory.rs"),
            include_str!("relay.rs"),
            include_str!("stream.rs"),
        ];
        let mut called: Vec<_> = (sources.iter())
            .flat_map(|source| source.split("call!(").skip(1).chain(source.split("sys::").skip(1)))
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            .filter(|name| name.starts_with("cu"))
            .collect();
        called.sort_unstable();
        called.dedup();
        assert_eq!(called, FUNCTIONS);
    }
}
