//! Sizes and positions in three dimensions, and the shorter ways to write a launch's.

/// A size or position along x, y and z.
///
/// A grid, block or extent may be written as a `usize` or a tuple of two or three. The sizes left out are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// Along x, which varies fastest.
    pub x: usize,
    /// Along y.
    pub y: usize,
    /// Along z.
    pub z: usize,
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Dim3 {
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

pub(super) fn axes(dims: impl Into<Dim3>) -> [usize; 3] {
    let Dim3 { x, y, z } = dims.into();
    [x, y, z]
}
