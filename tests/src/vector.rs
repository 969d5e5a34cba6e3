//! Device items for tests to use from another crate.

use std::ops::Add;

use warpsmith::prelude::*;

#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Vector<T> {
    pub x: T,
    y: T,
}

#[device]
impl<T: Number> Vector<T> {
    pub const fn new(x: T, y: T) -> Self {
        Self { x, y }
    }
}

#[device]
impl<T: Number> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[device]
pub trait Norm<T> {
    fn norm(&self) -> T;
}

#[device]
impl<T: Number> Norm<T> for Vector<T> {
    fn norm(&self) -> T {
        private::square(self.x) + private::square(self.y)
    }
}

mod private {
    #[warpsmith::device]
    pub fn square<T: warpsmith::Number>(x: T) -> T {
        x * x
    }
}

pub use private::square as squared;

#[kernel]
pub fn fill<T: Number>(out: &mut [T], value: T) {
    out[thread_idx().x] = value;
}
