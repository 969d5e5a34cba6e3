//! Each use of a `const` would be another variable.

use warpsmith::prelude::*;

const COUNT: Global<i32> = Global::new(0);

#[kernel]
fn count() {
    *COUNT.get() += 1;
}

fn main() {
    let _ = Device::simulator().default_stream().read_global(&COUNT);
}
