//! Generated code draws no warning under strict lints, and the user's own code still does.
#![deny(warnings, missing_docs, unreachable_pub, unused, unused_qualifications, unused_results, unused_lifetimes)]
#![deny(rust_2018_idioms, clippy::pedantic)]
#![forbid(unsafe_code)]

use std::ops::Add;

use warpsmith::prelude::*;

/// A struct.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Pair<T>(pub T, pub T);

#[derive(Clone, Copy, PartialEq, DeviceType)]
enum Mode {
    Sum,
    First,
}

#[derive(DeviceType)]
struct Window<'a> {
    items: &'a [u32],
}

/// A trait.
#[device]
pub trait Total<T> {
    /// The sum of the parts.
    fn total(&self) -> T;
}

#[device]
impl<T: Copy + Add<Output = T>> Total<T> for Pair<T> {
    fn total(&self) -> T {
        self.0 + self.1
    }
}

#[device]
impl<T: Number> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[device]
impl Window<'_> {
    fn pair(&self, f: impl Fn(u32) -> u32) -> Pair<u32> {
        Pair(f(self.items[0]), f(self.items[1]))
    }
}

/// A function, with a warning of its own.
#[device]
#[must_use]
#[expect(unused_variables)]
pub fn triple(x: u32) -> u32 {
    let spare = x;
    x * 3
}

/// A public kernel.
#[kernel]
pub fn clear<T>(out: &mut [T], _unused: bool)
where
    T: Number,
{
    for i in grid_stride(out.len()) {
        out[i] = T::ZERO;
    }
}

#[kernel]
#[expect(unused_mut)]
fn reduce(items: &[u32], out: &mut u32, mode: Mode, (low, high): (u32, u32)) {
    let mut pair = Window { items }.pair(triple) + Pair(low, high);
    let local = shared![u32; 1];
    local[0] = if mode == Mode::First { pair.0 } else { pair.total() };
    assert!(local[0] > low, "{low} is too high");
    *out = local[0];
}

#[test]
fn the_kernels_run() -> warpsmith::Result<()> {
    let stream = warpsmith_tests::stream();
    let (mut items, mut out) = (stream.upload(&[1, 2])?, stream.zeros(1)?);
    stream.launch(1, 1, clear(&mut items.slice_mut(0..1), true))?;
    stream.launch(1, 1, reduce(&items, &mut out, Mode::Sum, (10, 20)))?;
    assert_eq!(stream.download(&out)?, [36]);
    Ok(())
}
