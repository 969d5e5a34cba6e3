//! Device macros and functions, for tests to call from another crate.

use warpsmith::device;

#[device]
#[macro_export]
macro_rules! clamped_sum {
    ($only:expr) => { $only };
    ($first:expr, $($rest:expr),+) => { $crate::exported::clamped($first + $crate::clamped_sum!($($rest),+)) };
}
pub use clamped_sum;

#[device]
pub fn clamped(x: i32) -> i32 {
    x.min(127)
}

/// It has the name of a crate.
#[device]
pub fn core(x: u32) -> u32 {
    x + 1
}
