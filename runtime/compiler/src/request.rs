//! A launch as the user asked for it.

use std::fmt;

/// What planning needs to know of a buffer argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewShape {
    /// In elements.
    pub len: u64,
    /// Of the first element, on the device.
    pub address: u64,
}

/// A launch as the user asked for it.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub words: &'a [u64],
    pub views: &'a [ViewShape],
}

/// Which thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadId {
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        write!(f, "block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz})")
    }
}
