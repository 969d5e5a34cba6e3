//! The driver's status codes, and the errors that they become.

use std::ffi::{CStr, c_char};
use std::{mem, ptr};

use cudarc::driver::sys::CUresult;

use super::api::api;
use crate::{Error, Result};

/// A `CUresult`, which may be one that the bindings do not know.
pub type Status = u32;

pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const STUB_LIBRARY: Status = 34;
pub const NO_DEVICE: Status = 100;
pub const NOT_FOUND: Status = 500;
const NOT_READY: Status = 600;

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
