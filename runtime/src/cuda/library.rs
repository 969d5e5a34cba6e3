//! Opening shared libraries, with failures as text for the user.

use std::error::Error;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;

/// A library that is never unloaded, so its functions stay valid. NVIDIA's start threads and register exit handlers.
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
    /// `F` must be a pointer to a function of the symbol's type, or never be called.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.0.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| format!("it has no function {name}"))
    }
}
