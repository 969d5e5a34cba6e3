//! The functions that compile, in the copy of NVRTC that discovery chose: cudarc's if they lead to that copy, and
//! otherwise the library's own.
//!
//! cudarc's loader takes the first of its bare names that the system can open, keeps that library for the whole
//! process, and panics if there is none. A library that is already open answers to its bare name, so the loader usually
//! arrives at the chosen copy. It is let run only once it is known to, so it never panics and never keeps a copy that
//! we refused.

use std::ffi::{c_char, c_int};

use cudarc::nvrtc::sys::{self, nvrtcProgram};

#[allow(unused_imports, reason = "cudarc's own hide these, unless it is linked to NVRTC")]
use self::no_loader::*;
use crate::cuda::library::Library;

/// An `nvrtcResult`, which may be one that cudarc does not know.
pub type Status = u32;
type Strings = *const *const c_char;

macro_rules! functions {
    ($($field:ident = $name:ident($($argument:ident: $ty:ty),*);)*) => {
        pub struct Api {
            $(pub $field: unsafe extern "C" fn($($ty),*) -> Status,)*
        }

        const NAMES: &[&str] = &[$(stringify!($name)),*];

        impl Api {
            /// Fails if the library lacks a function, over which cudarc would panic.
            pub fn direct(library: &Library) -> Result<Self, String> {
                // SAFETY: each field has the type of cudarc's function, which is generated from NVIDIA's header.
                unsafe { Ok(Self { $($field: library.function(stringify!($name))?,)* }) }
            }

            fn cudarc() -> Self {
                $(unsafe extern "C" fn $field($($argument: $ty),*) -> Status {
                    // SAFETY: the caller's promise is the same. cudarc reads the status as an enum, and the codes that
                    // were added after CUDA 12.0 come only from options and functions that we do not use.
                    unsafe { sys::$name($($argument),*) as Status }
                })*
                Self { $($field,)* }
            }
        }
    };
}

functions! {
    create = nvrtcCreateProgram(
        program: *mut nvrtcProgram,
        source: *const c_char,
        name: *const c_char,
        header_count: c_int,
        headers: Strings,
        header_names: Strings
    );
    compile = nvrtcCompileProgram(program: nvrtcProgram, option_count: c_int, options: Strings);
    destroy = nvrtcDestroyProgram(program: *mut nvrtcProgram);
    log_size = nvrtcGetProgramLogSize(program: nvrtcProgram, size: *mut usize);
    log = nvrtcGetProgramLog(program: nvrtcProgram, to: *mut c_char);
    cubin_size = nvrtcGetCUBINSize(program: nvrtcProgram, size: *mut usize);
    cubin = nvrtcGetCUBIN(program: nvrtcProgram, to: *mut c_char);
    ptx_size = nvrtcGetPTXSize(program: nvrtcProgram, size: *mut usize);
    ptx = nvrtcGetPTX(program: nvrtcProgram, to: *mut c_char);
}

impl Api {
    /// cudarc's functions, if they are those of `chosen`. cudarc then keeps that copy, so it must have been accepted.
    #[allow(unreachable_code, unused_variables, reason = "if cudarc is linked to NVRTC, `culib` does not return")]
    pub fn through_cudarc(chosen: &Library) -> Option<Self> {
        #[allow(unused_imports, reason = "if cudarc is linked to NVRTC, it lacks the names that are used here")]
        use cudarc::{nvrtc::sys::*, *};

        // Every function is compared, since a wrapper may replace some and leave the rest to the copy behind it.
        let is_chosen = |find: &dyn Fn(&str) -> Option<usize>| {
            NAMES.iter().all(|name| address(chosen, name).is_some_and(|ours| find(name) == Some(ours)))
        };
        let first = get_lib_name_candidates("nvrtc").iter().find_map(|name| Library::open(name.as_ref()).ok())?;
        if !is_chosen(&|name| address(&first, name)) {
            // SAFETY: none of its functions was called or kept.
            unsafe { first.close() };
            return None;
        }
        // SAFETY: the loader finds `first`, which stays open, unless the program has had it keep another copy before.
        let kept = unsafe { culib() };
        // SAFETY: the functions are only compared.
        is_chosen(&|name| unsafe { kept.get::<usize>(name.as_bytes()) }.ok().map(|function| *function))
            .then(Self::cudarc)
    }
}

fn address(library: &Library, name: &str) -> Option<usize> {
    // SAFETY: the function is never called.
    unsafe { library.function::<unsafe extern "C" fn()>(name) }.ok().map(|function| function as usize)
}

/// What stands in for cudarc's loader when another crate has turned on its `dynamic-linking` or `static-linking`, which
/// remove it. No `cfg` can ask for a dependency's features, but a glob import hides only the names that it supplies.
#[allow(dead_code, reason = "cudarc's own hide these, unless it is linked to NVRTC")]
mod no_loader {
    /// Having no values, this makes the code that follows `culib` dead, so the program is not linked to NVRTC by us.
    pub enum NoLibrary {}

    impl NoLibrary {
        pub unsafe fn get<F>(&self, _name: &[u8]) -> Result<&F, ()> {
            match *self {}
        }
    }

    pub fn get_lib_name_candidates(_library: &str) -> Vec<String> {
        Vec::new()
    }

    pub unsafe fn culib() -> NoLibrary {
        unreachable!("there is no name to load")
    }
}
