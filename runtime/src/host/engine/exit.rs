//! Showing the output and the faults of devices that are still alive when the process exits.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::Fault;
use crate::host::{atexit, lock};

/// How long an exit waits for launches that may fault. A program may be exiting because one of them hangs.
const PATIENCE: Duration = Duration::from_secs(5);

pub trait Flush: Send + Sync {
    /// Waits for all that prints, and shows the output that no wait has.
    fn show_output(&self);

    /// Waits for all that may fault, and takes the faults that no thread has had.
    fn take_unseen_faults(&self) -> Vec<Fault>;
}

static WATCHED: Mutex<Vec<Weak<dyn Flush>>> = Mutex::new(Vec::new());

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
    let engines: Vec<_> = mem::take(&mut *lock(&WATCHED)).iter().filter_map(Weak::upgrade).collect();
    engines.iter().for_each(|engine| engine.show_output());
    // Each wait gets a thread that can be left behind, since even the engine's lock may be held up by a kernel.
    let search = |engine: &Arc<dyn Flush>| {
        let engine = Arc::clone(engine);
        thread::Builder::new().spawn(move || engine.take_unseen_faults()).ok()
    };
    let (searches, began) = (engines.iter().map(search).collect::<Vec<_>>(), Instant::now());
    for search in searches {
        while search.as_ref().is_some_and(|search| !search.is_finished()) && began.elapsed() < PATIENCE {
            thread::sleep(Duration::from_micros(200));
        }
        match search.filter(|search| search.is_finished()).and_then(|search| search.join().ok()) {
            Some(faults) => print_unseen(&faults),
            None => warn("exiting before a device's launches were checked for faults; synchronize it first"),
        }
    }
}

pub fn print_unseen(faults: &[Fault]) {
    faults.iter().for_each(|fault| warn(&format!("nothing waited for this fault: {fault}")));
}

fn warn(text: &str) {
    // `eprintln!` would panic on a closed pipe, and a test that passes would hide it.
    let _ = io::stderr().write_all(format!("warpsmith: {text}\n").as_bytes());
}
