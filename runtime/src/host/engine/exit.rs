//! Showing the output and the faults of devices that are still alive when the process exits.

use std::ffi::c_int;
use std::mem;
use std::sync::{Mutex, Weak};

use crate::host::lock;

pub trait Flush: Send + Sync {
    /// Waits for all that prints or may fault, and shows what no wait has.
    fn flush(&self);
}

static WATCHED: Mutex<Vec<Weak<dyn Flush>>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Flushes `engine` at exit, if it lives that long.
pub fn watch(engine: Weak<dyn Flush>) {
    let mut watched = lock(&WATCHED);
    watched.retain(|engine| engine.strong_count() > 0);
    watched.push(engine);
    // Handlers run newest first. One for each engine, rather than one in all, therefore runs before any that its driver
    // registered to shut itself down, even if a simulator printed before the driver was loaded.
    atexit(flush_all);
}

extern "C" fn flush_all() {
    let watched = mem::take(&mut *lock(&WATCHED));
    watched.iter().filter_map(Weak::upgrade).for_each(|engine| engine.flush());
}
