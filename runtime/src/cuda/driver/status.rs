//! What the driver's status codes mean, and what the user can do about them.

use std::ffi::{CStr, c_char};
use std::{mem, ptr};

use cudarc::driver::sys::CUresult;

use super::api::api;
use crate::{Error, Result};

/// A `CUresult`, which may be one that the bindings do not know.
pub type Status = u32;

pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
const NOT_INITIALIZED: Status = 3;
pub const STUB_LIBRARY: Status = 34;
pub const NO_DEVICE: Status = 100;
pub const NOT_FOUND: Status = 500;
const NOT_READY: Status = 600;
const LAUNCH_TIMEOUT: Status = 702;
const SYSTEM_DRIVER_MISMATCH: Status = 803;
const COMPAT_NOT_SUPPORTED_ON_DEVICE: Status = 804;
const MPS_CLIENT_TERMINATED: Status = 810;

/// The errors after which the driver's manual says that the process must restart.
const STICKY: &[Status] = &[214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

/// Turns what the driver's function `call` returned into a `Result`.
#[inline]
pub fn check(call: &'static str, status: Status) -> Result<()> {
    if status == SUCCESS { Ok(()) } else { Err(describe(call, status)) }
}

/// Whether the work that the query `call` asked about has finished.
#[inline]
pub fn is_ready(call: &'static str, status: Status) -> Result<bool> {
    if status == NOT_READY { Ok(false) } else { check(call, status).map(|()| true) }
}

#[cold]
fn describe(call: &'static str, code: Status) -> Error {
    type Lookup<Code> = unsafe extern "C" fn(Code, *mut *const c_char) -> Status;
    let text = |lookup: Lookup<CUresult>| {
        let mut text = ptr::null();
        // SAFETY: the enum is passed as the integer is. The driver gives a static C string, or leaves a null.
        unsafe {
            mem::transmute::<Lookup<CUresult>, Lookup<Status>>(lookup)(code, &mut text);
            if text.is_null() { "unknown".into() } else { CStr::from_ptr(text).to_string_lossy() }
        }
    };
    let message = format!("{}: {}", text(api().cuGetErrorName), text(api().cuGetErrorString));
    if STICKY.contains(&code) { Error::DeviceLost { code, message } } else { Error::Driver { call, code, message } }
}

/// The cause and the fix of an error whose description does not give them. `call` is absent if the context has ended.
pub fn advice(call: Option<&str>, code: Status) -> Option<&'static str> {
    Some(match (call, code) {
        (Some("cuGraphInstantiateWithFlags" | "cuGraphLaunch"), OUT_OF_MEMORY) => {
            "A kernel's local arrays take memory for every thread that the GPU can hold. Make them smaller, keep them \
             in a buffer, or drop some buffers."
        }
        (_, NOT_INITIALIZED) => {
            "CUDA does not work in a process that was forked after CUDA had started. Fork before anything opens a GPU, \
             or start a new program, as `std::process::Command` and Python's `spawn` method do."
        }
        (_, LAUNCH_TIMEOUT) => {
            "The watchdog of a GPU that drives a display stops any kernel that runs for more than a few seconds. Split \
             the work into shorter launches, use a GPU with no display, or raise the limit: `TdrDelay` in Windows's \
             registry, or the `Interactive` option of X."
        }
        (_, SYSTEM_DRIVER_MISMATCH) => {
            "The driver's library and its kernel module are of different versions. If the driver was just updated, \
             reboot. Otherwise take any other copy of the library, such as CUDA's `compat` folder, off the library \
             path."
        }
        (_, COMPAT_NOT_SUPPORTED_ON_DEVICE) => {
            "The driver's library is newer than its kernel module, which only data-centre GPUs allow. If the driver \
             was just updated, reboot. Otherwise take CUDA's `compat` folder off the library path, or update the \
             driver."
        }
        (_, MPS_CLIENT_TERMINATED) => "The MPS server ended this client; its log says why.",
        (None, _) => "Unsafe code, another library or the hardware can cause this.",
        (Some(_), _) => return None,
    })
}
