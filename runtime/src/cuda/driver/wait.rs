//! Waiting for the GPU: spinning at first, then asleep.
//!
//! The driver's own waits spin for as long as they last, unless a flag of the context says otherwise. Other libraries
//! share that flag, and it would slow every short wait.

use std::time::{Duration, Instant};
use std::{hint, thread};

use crate::Result;

/// About as long as a sleep overruns.
const MOMENT: Duration = Duration::from_micros(50);
/// How long a wait spins. From here on, an overrun is a small part of the wait.
const SPIN: Duration = Duration::from_millis(2);
/// A sleep lasts this part of the time waited so far, up to [`LONGEST_SLEEP`].
const SLEEP_SHARE: u32 = 64;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// Whether `is_done` comes true within a moment.
pub fn briefly(is_done: impl Fn() -> Result<bool>) -> Result<bool> {
    spin(MOMENT, &is_done)
}

pub fn until(is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    let mut done = spin(SPIN, &is_done)?;
    while !done {
        thread::sleep((began.elapsed() / SLEEP_SHARE).min(LONGEST_SLEEP));
        done = is_done()?;
    }
    Ok(())
}

fn spin(limit: Duration, is_done: &dyn Fn() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while !is_done()? {
        if began.elapsed() > limit {
            return Ok(false);
        }
        hint::spin_loop();
    }
    Ok(true)
}
