//! Opening shared libraries, with failures as text for the user.

use std::error::Error;
use std::ffi::{OsStr, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

/// A library that stays loaded when dropped, so its functions stay valid. NVIDIA's start threads and register exit
/// handlers.
pub struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    /// Opens one of NVIDIA's libraries by path, or by bare name through the system's loader.
    pub fn open(name: &OsStr) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers, and NVIDIA's ask nothing of the caller. Which file has
        // that name is up to whoever set up the machine, as with any linked library.
        match unsafe { libloading::Library::new(name) } {
            Ok(library) => Ok(Self(ManuallyDrop::new(library))),
            Err(error) => {
                let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                // The loader starts with the name, which callers print themselves.
                Err(reason.strip_prefix(&format!("{}: ", name.display())).unwrap_or(&reason).to_owned())
            }
        }
    }

    /// # Safety
    /// None of the library's code may run afterwards, unless something else keeps it open.
    pub unsafe fn close(self) {
        drop(ManuallyDrop::into_inner(self.0));
    }

    /// # Safety
    /// `F` must be a pointer to a function of the symbol's type, or never be called.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        const { assert!(size_of::<F>() == size_of::<fn()>()) };
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&self.find(name)?) })
    }

    /// Gives a function of an unknown type, which must not be called as it is.
    fn find(&self, name: &str) -> Result<unsafe extern "C" fn(), String> {
        // SAFETY: every function's pointer is a valid value of this type.
        unsafe { self.0.get(name) }.map(|symbol| *symbol).map_err(|_| format!("it has no function {name}"))
    }
}

/// The file of the [`Library`] that holds `function`. Only the loader knows where it found a bare name.
#[cfg(unix)]
pub fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::ffi::{CStr, c_char, c_int};
    use std::os::unix::ffi::OsStrExt;

    unsafe extern "C" {
        /// `Dl_info` is four pointers, the first to the file's name.
        fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
    }
    let mut info = [std::ptr::null(); 4];
    // SAFETY: the address is only compared, and the name lives as long as its library, which is never unloaded.
    let name = unsafe { (dladdr(function, &mut info) != 0 && !info[0].is_null()).then(|| CStr::from_ptr(info[0])) }?;
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// The file of the [`Library`] that holds `function`. Only the loader knows where it found a bare name.
#[cfg(windows)]
pub fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::os::windows::ffi::OsStringExt;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, capacity: u32) -> u32;
    }
    const FROM_ADDRESS: u32 = 4;
    let (mut module, mut name) = (std::ptr::null_mut(), vec![0; 1 << 15]);
    // SAFETY: the address is only compared, and the name has the room that is stated.
    let length = unsafe {
        (GetModuleHandleExW(FROM_ADDRESS, function, &mut module) != 0)
            .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))
    }?;
    Some(std::ffi::OsString::from_wide(&name[..length as usize]).into())
}
