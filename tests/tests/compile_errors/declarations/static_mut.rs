//! Alone in its file, since rustc runs lints only on a crate without other errors.

use warpsmith::prelude::*;

static mut TOTAL: u32 = 0;

#[kernel]
fn count(out: &mut u32) {
    unsafe { TOTAL += 1 };
    *out = unsafe { TOTAL };
}

fn main() {}
